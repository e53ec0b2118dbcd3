"""The people's turns of a saved conversation, from CSV, XLSX or JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.values import Json
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow
from memtest._spec.text import decode_text, read_bytes

MOST_TURNS = 10_000

_OTHER_ROLES = frozenset(
    ["assistant", "agent", "ai", "bot", "chatbot", "model", "system", "developer", "tool", "function"]
)
"""Turns under these are not a person's."""
_HEADINGS = {
    "role": ("role", ""),
    "speaker": ("speaker", "name", "who", "from", "author", "sender", ""),
    "content": ("content", "message", "text", ""),
}
_EXAMPLE = 'Write one turn to a line, as in {"role": "user", "content": "Hello."}'
_ZIP_OR_OLD_EXCEL = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_transcript(path: Path, workflow: BaseWorkflow) -> list[tuple[str, str]]:
    """Each speaker and message. A turn's speaker is its `speaker` or `name`, or else its `role`."""
    data = read_bytes(path, limits.DATA_BYTES)
    text = "" if data.startswith(_ZIP_OR_OLD_EXCEL) else decode_text(data, path)
    is_json = text.lstrip().startswith(("{", "[")) or (text and path.suffix.lower() in (".jsonl", ".ndjson", ".json"))
    turns = []
    for line, role, speaker, content in _json_turns(text, path) if is_json else _sheet_turns(path, workflow):
        if fold(role or speaker) in _OTHER_ROLES:
            continue
        if not fold(speaker or role):
            raise SpecError("Nothing says who speaks in this turn.", 'Give its "role".', path=path, line=line)
        if not fold(content):
            raise SpecError("This turn has no text.", 'Give its "content", or remove it.', path=path, line=line)
        turns.append(((speaker or role).strip(), content))
    if not turns:
        fix = 'Turns whose role is "assistant", "system" or "tool" are left out. Add those of the people.'
        raise SpecError("No person says anything in this transcript.", fix, path=path, line=1)
    if len(turns) > MOST_TURNS:
        raise SpecError(f"The transcript has more than {MOST_TURNS:,} turns.", "Shorten it.", path=path, line=1)
    return turns


def _sheet_turns(path: Path, workflow: BaseWorkflow) -> Iterator[tuple[int, str, str, str]]:
    from memtest._spec.sheets import read_rows

    for row in read_rows(path, dict.fromkeys(_HEADINGS, "text"), _HEADINGS, workflow.locale, optional=_HEADINGS):
        role, speaker, content = (str(row.fields.get(name, "")) for name in _HEADINGS)
        yield row.number, role, speaker, content


def _json_turns(text: str, path: Path) -> Iterator[tuple[int, str, str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            turn = json.loads(line)
        except (ValueError, RecursionError):
            turn = None
        if not isinstance(turn, dict):
            raise SpecError("This line is not a JSON object.", _EXAMPLE, path=path, line=number, source=line[:200])
        role, speaker = turn.get("role") or "", turn.get("speaker") or turn.get("name") or ""
        content = _text_of(turn.get("content"))
        if not isinstance(role, str) or not isinstance(speaker, str):
            raise SpecError("The role or the speaker is not text.", _EXAMPLE, path=path, line=number)
        if content is None and fold(role or speaker) not in _OTHER_ROLES:
            raise SpecError('The "content" is missing, or is not all text.', _EXAMPLE, path=path, line=number)
        yield number, role, speaker, content or ""


def _text_of(content: Json) -> str | None:
    """Chat APIs give either a text or a list of parts."""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        texts = [part.get("text") for part in content]
        return "\n".join(texts) if all(isinstance(text, str) for text in texts) else None
    return content if isinstance(content, str) else None
