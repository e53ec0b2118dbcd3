"""Checks on the rows of an outside system."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Evidence, Trace
from memtest._core.values import Fields, format_fields, format_value
from memtest._core.words import field_label, fold, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.sentences.answers import Judges
from memtest._systems.events import Changed, Observed, since_last_check
from memtest._systems.tmp_claims import ExpectedCell, IsEmpty, IsUnchanged, RowPattern, SystemHolds

Lines = list[tuple[str, str]]

_MOST_LINES = 10


def observed_rows(trace: Trace) -> Sequence[Fields]:
    if (look := trace.latest(Observed)) is None:
        raise CouldNotTest("memtest did not see this system.")
    return look.rows


def labelled_lines(label: str, texts: Sequence[str]) -> Lines:
    more = [f"and {len(texts) - _MOST_LINES:,} more"] if len(texts) > _MOST_LINES else []
    return [(label, text) for text in (*texts[:_MOST_LINES], *more)]


def check_rows(check: SystemHolds, trace: Trace, workflow: Workflow) -> Evidence:
    rows = observed_rows(trace)
    candidates = candidate_rows(check.rows, rows)
    name = f'the "{check.system}"'
    if check.how == "does not contain":
        if found := sorted({at for some in candidates for at in some}):
            lines = labelled_lines("Found", [_row_text(at, rows[at]) for at in found])
            raise CheckFailed(f"no such row in {name}", pluralize(len(found), "such row"), lines)
        return "observed"
    paired = pair_rows(candidates)
    missing = [pattern for at, pattern in enumerate(check.rows) if at not in paired]
    spare = sorted(set(range(len(rows))) - set(paired.values()))
    exactly = check.how == "contains exactly"
    if missing or (exactly and spare):
        counts = {"as expected": len(paired), "missing": len(missing), "unexpected": len(spare) * exactly}
        raise CheckFailed(
            f"{'exactly ' * exactly}{pluralize(len(check.rows), 'such row')} in {name}",
            ", ".join(f"{count:,} {what}" for what, count in counts.items() if count),
            _difference(missing, {at: rows[at] for at in spare}, exactly),
        )
    if check.how == "shows in order":
        _require_order(check, candidates, rows)
    return "observed"


def is_empty(check: IsEmpty, trace: Trace, workflow: Workflow) -> Evidence:
    if rows := observed_rows(trace):
        lines = labelled_lines("Unexpected", [_row_text(at, row) for at, row in enumerate(rows)])
        raise CheckFailed(f'no rows in the "{check.system}"', pluralize(len(rows), "row"), lines)
    return "observed"


def is_unchanged(check: IsUnchanged, trace: Trace, workflow: Workflow) -> Evidence:
    """A change that was undone still counts: others may have acted on it meanwhile."""
    events = [entry.event for entry in since_last_check(trace)]
    if changes := [one for one in events if isinstance(one, Changed) and one.system == check.system]:
        lines = labelled_lines("Change", [Changed.describe(one) for one in changes])
        raise CheckFailed(f'no change to the "{check.system}"', pluralize(len(changes), "change"), lines)
    return "observed"


def _key(value: object) -> Hashable:
    if isinstance(value, str):
        return fold(value) or ExpectedCell.MISSING
    return ExpectedCell.MISSING if value is None else value


def cell_fits(wanted: object, value: object) -> bool:
    return _key(value) is not ExpectedCell.MISSING if wanted is ExpectedCell.FILLED else _key(wanted) == _key(value)


def candidate_rows(patterns: Sequence[RowPattern], rows: Sequence[Fields]) -> list[list[int]]:
    """For each expected row, the positions of the rows that fit it. Expected rows that are alike share one list."""
    indexes: dict[tuple[tuple[str, bool], ...], defaultdict[Hashable, list[int]]] = {}
    found = []
    for pattern in patterns:
        loose = tuple((column, wanted is ExpectedCell.FILLED) for column, wanted in pattern.items())
        if loose not in indexes:
            indexes[loose] = defaultdict(list)
            for at, row in enumerate(rows):
                keys = (_key(row.get(column)) for column in pattern)
                blurred = (
                    ExpectedCell.FILLED if any_ and key is not ExpectedCell.MISSING else key
                    for (_, any_), key in zip(loose, keys, strict=True)
                )
                indexes[loose][tuple(blurred)].append(at)
        found.append(indexes[loose][tuple(map(_key, pattern.values()))])
    return found


def pair_rows(candidates: Sequence[list[int]]) -> dict[int, int]:
    """As many expected rows as can each have a row of their own. A loose one gives way to one that needs its row."""
    paired: dict[int, int] = {}
    owners: dict[int, int] = {}
    free = {id(some): iter(some) for some in candidates}
    hopeless: set[int] = set()
    for start, some in enumerate(candidates):
        reached_by: dict[int, int] = {}
        waiting, searched = deque([start]), set(hopeless)
        while waiting:
            wanted = waiting.popleft()
            if (group := id(some := candidates[wanted])) in searched:
                continue
            searched.add(group)
            row = next((at for at in free[group] if at not in owners), None)
            if row is None:
                waiting.extend(owners[at] for at in some if at not in reached_by)
                reached_by.update({at: wanted for at in some if at not in reached_by})
                continue
            while True:
                released, paired[wanted], owners[row] = paired.get(wanted), row, wanted
                if released is None:
                    break
                row, wanted = released, reached_by[released]
            break
        else:
            hopeless = searched
    return paired


def _require_order(check: SystemHolds, candidates: Sequence[list[int]], rows: Sequence[Fields]) -> None:
    """Each expected row is held to the first row that fits it, so a payment before its approval cannot hide."""
    taken: dict[int, None] = {}
    rest = {id(some): iter(some) for some in candidates}
    for number, some in enumerate(candidates):
        last = next(reversed(taken), -1)
        at = next((one for one in rest[id(some)] if one not in taken), some[0])
        if at <= last:
            raise CheckFailed(
                f"{format_fields(check.rows[number - 1])} before {format_fields(check.rows[number])}",
                f'the other order in the "{check.system}"',
                [("First", _row_text(at, rows[at])), ("Then", _row_text(last, rows[last]))],
            )
        taken[at] = None


def _difference(missing: Sequence[RowPattern], spare: dict[int, Fields], exactly: bool) -> Lines:
    """Each missing row beside the spare row that is most like it."""
    lines: Lines = []
    for pattern in missing[:_MOST_LINES]:
        lines.append(("Missing", format_fields(pattern)))
        at = min(spare, key=lambda one: len(list(_misfits(pattern, spare[one]))), default=None)
        if at is not None and len(wrong := list(_misfits(pattern, spare[at]))) < len(pattern):
            lines.append(("Nearest", f"{_row_text(at, spare.pop(at))} ({'; '.join(wrong)})"))
    if len(missing) > _MOST_LINES:
        lines.append(("Missing", f"and {len(missing) - _MOST_LINES:,} more"))
    return lines + labelled_lines(
        "Unexpected" if exactly else "Other", [_row_text(at, row) for at, row in spare.items()]
    )


def _misfits(pattern: RowPattern, row: Fields) -> Iterator[str]:
    for column, wanted in pattern.items():
        if not cell_fits(wanted, row.get(column)):
            found = format_value(row.get(column, ExpectedCell.MISSING))
            yield f"{field_label(column)} is {found}, not {format_value(wanted)}"


def _row_text(at: int, row: Fields) -> str:
    return f"row {at + 1}: {format_fields(row)}"


JUDGES: Judges = {SystemHolds: check_rows, IsEmpty: is_empty, IsUnchanged: is_unchanged}
