"""The snapshot file: JSON with one row, precedent or question to a line. docs/snapshots.md describes it."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from memtest._commands.rehearse.row_pool import RowPool, fill_outline, rows_numbered
from memtest._commands.rehearse.snapshot import (
    AnswerFacts,
    ListedPrecedent,
    SavedQuestion,
    SavedState,
    Snapshot,
    WriteCheck,
)
from memtest._core.agents import Precedent
from memtest._core.codec import decode, encode
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._core.stored_memory import StoredMemory
from memtest._core.values import Json, Records
from memtest._spec.json_files import SNAPSHOT, format_of, read_json, require_version
from memtest._spec.saved_memory import row_data, row_from

_VERSIONS = (1, 2)
"""The second is written only for a case with a list of records, which the first cannot hold."""
_FACT_KEYS = ("gives", "withholds", "reworded")
_RETAKE = "Restore it, or run `memtest snapshot` again on the old release."


@dataclass(frozen=True)
class _JsonLine:
    """JSON that stays on one line."""

    text: str

    @classmethod
    def of(cls, value: Json) -> "_JsonLine":
        return cls(json.dumps(value, ensure_ascii=False))


def write_snapshots(path: Path, snapshots: Sequence[Snapshot]) -> None:
    body = "".join(_lay_out([_snapshot_data(snapshot) for snapshot in snapshots], " "))
    cases = (question.case for snapshot in snapshots for state in snapshot.states for question in state.questions)
    version = 2 if any(isinstance(value, Records) for case in cases for value in case.values()) else 1
    with replacing(path) as stream:
        stream.write(f'{{\n "format": "{SNAPSHOT}",\n "version": {version},\n')
        stream.write(f' "sha256": "{_checksum(json.loads(body))}",\n "workflows": ')
        stream.writelines([body, "\n}\n"])


def read_snapshots(path: Path) -> list[Snapshot]:
    """Raises SpecError unless the file is whole, and as it was written."""
    document = read_json(path, _RETAKE)
    if format_of(document) != SNAPSHOT:
        fix = (
            "Make one on the old release with `memtest snapshot`, which takes a memory export with --from and --cases."
        )
        raise SpecError("This file is not a snapshot.", fix, path=path, line=1)
    version = document.get("version")
    is_newer = isinstance(version, int) and version >= _VERSIONS[-1]
    require_version(document, _VERSIONS[-1] if is_newer else _VERSIONS[0], path)
    try:
        if _checksum(document["workflows"]) != document["sha256"]:
            raise ValueError("it has been changed since it was written")
        snapshots = [_snapshot(data) for data in document["workflows"]]
        if not snapshots or not all(map(_has_questions, snapshots)):
            raise ValueError("it has no questions")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SpecError(f"The snapshot is damaged: {cause}.", _RETAKE, path=path, line=1) from None
    return snapshots


def _has_questions(snapshot: Snapshot) -> bool:
    return bool(snapshot.states) and all(state.questions for state in snapshot.states)


def _checksum(workflows: Json) -> str:
    """Ignores line ends and indentation, but not the order of keys, which may be part of an agent's data."""
    return hashlib.sha256(json.dumps(workflows).encode()).hexdigest()


def _lay_out(value: Json, indent: str) -> Iterator[str]:
    if not isinstance(value, dict | list) or not value:
        yield (value if isinstance(value, _JsonLine) else _JsonLine.of(value)).text
        return
    keyed = isinstance(value, dict)
    yield "{" if keyed else "["
    for place, item in enumerate(value):
        yield f"{',' if place else ''}\n{indent} " + (f'"{item}": ' if keyed else "")
        yield from _lay_out(value[item] if keyed else item, indent + " ")
    yield f"\n{indent}{'}' if keyed else ']'}"


def _snapshot_data(snapshot: Snapshot) -> Json:
    rows, precedents = RowPool(), RowPool()
    memories = [_state_data(state, rows, precedents) for state in snapshot.states]
    return {
        "folder": snapshot.folder,
        "agent": snapshot.agent,
        "embedder": snapshot.embedder,
        "restarts": snapshot.restarts,
        "notes": list(snapshot.notes),
        "rows": [*map(_JsonLine, rows.lines)],
        "precedents": [*map(_JsonLine, precedents.lines)],
        "memories": memories,
    }


def _snapshot(data: Json) -> Snapshot:
    embedder = data["embedder"]
    rows = data["rows"] if embedder is None else [row_from(row) for row in data["rows"]]
    precedents = [
        ListedPrecedent(entry["name"], decode(entry["fields"]), decode(entry.get("taught", {})))
        for entry in data["precedents"]
    ]
    states = tuple(_state(state, embedder, rows, precedents) for state in data["memories"])
    return Snapshot(data["folder"], embedder, states, data["restarts"], tuple(data["notes"]), data.get("agent"))


def _state_data(state: SavedState, rows: RowPool, precedents: RowPool) -> Json:
    stored = state.stored
    if stored.rows is None:
        data = {"export": _JsonLine.of(rows.outline(encode(stored.export)))}
    else:
        numbers = rows.refer(map(row_data, stored.rows))
        data = {"rows": _JsonLine.of(numbers), "origins": _JsonLine.of(dict(stored.origins))}
    # The listing goes into the pool first, which fixes the rows' numbers.
    held = None if state.held is None else precedents.refer(map(_listed_data, state.held))
    checks = []
    for check in state.write_checks:
        taught = ListedPrecedent(check.precedent.name, {"by": check.precedent.by, **check.precedent.fields})
        row = precedents.refer([_listed_data(taught)])
        question = state.questions.index(check.question) + 1
        afterwards = check.afterwards and _question_data(check.afterwards)
        checks.append({"precedent": row, "question": question, "afterwards": afterwards})
    further = {"in_order": state.in_order, "takes_changes": state.takes_changes, "owners": dict(state.owners)}
    return {
        **data,
        "precedents": held,
        "withdrawn": _JsonLine.of(state.withdrawn),
        "lessons": _JsonLine.of(checks),
        **{key: _JsonLine.of(value) for key, value in further.items() if value},
        "questions": [_JsonLine.of(_question_data(question)) for question in state.questions],
    }


def _state(data: Json, embedder: str | None, rows: Sequence[Json], precedents: Sequence[ListedPrecedent]) -> SavedState:
    if embedder is None:
        stored = StoredMemory(export=decode(fill_outline(data["export"], rows)))
    else:
        stored = StoredMemory(rows=tuple(rows_numbered(data["rows"], rows)), embedder=embedder, origins=data["origins"])
    owners = dict(data.get("owners", {}))
    questions = tuple(_question(question, owners) for question in data["questions"])
    checks = []
    for check in data["lessons"]:
        (listed,) = rows_numbered(check["precedent"], precedents)
        fields = dict(listed.fields)
        precedent, afterwards = Precedent(listed.name, fields.pop("by"), fields), check["afterwards"]
        checks.append(WriteCheck(precedent, questions[check["question"] - 1], afterwards and _question(afterwards, {})))
    held = None if data["precedents"] is None else tuple(rows_numbered(data["precedents"], precedents))
    flags = data.get("in_order", False), data.get("takes_changes", False)
    return SavedState(stored, held, tuple(data["withdrawn"]), questions, tuple(checks), *flags)


def _listed_data(listed: ListedPrecedent) -> Json:
    taught = {"taught": encode(listed.taught)} if listed.taught else {}
    return {"name": listed.name, "fields": encode(dict(sorted(listed.fields.items()))), **taught}


def _question_data(question: SavedQuestion) -> Json:
    return {
        "source": question.source,
        "at": question.at.isoformat(),
        "zone": str(question.at.tzinfo),
        "case": encode(question.case),
        "answer": encode(question.answer),
        "relied_on": question.relied_on,
        "recalled": question.recalled,
        **{key: getattr(question.facts, key) for key in _FACT_KEYS if getattr(question.facts, key)},
    }


def _question(data: Json, owners: Mapping[str, str]) -> SavedQuestion:
    gives, withholds, reworded = (tuple(data.get(key, ())) for key in _FACT_KEYS)
    return SavedQuestion(
        data["source"],
        datetime.fromisoformat(data["at"]).astimezone(ZoneInfo(data["zone"])),
        decode(data["case"]),
        decode(data["answer"]),
        None if data["relied_on"] is None else tuple(data["relied_on"]),
        None if data["recalled"] is None else tuple((name, similarity) for name, similarity in data["recalled"]),
        AnswerFacts(gives, withholds, reworded, owners),
    )
