"""Carrying out the fix that the spec check suggests, where it suggests exactly one."""

import re

from memtest._commands.authoring.draft_check import Remark
from memtest._spec.text import tidy

_ROW_NOTE = re.compile(r" \(For the row at .*\.\)$")
_WHOLE_STEP = re.compile(r"(?:Start it with \w+|Did you mean): ((?:Given|When|Then|And|But) .+)")
_SENTENCE = re.compile(r"Did you mean: (.+)")
_SECOND_STEP = re.compile(r"Start a new line with: (And .+)")
_KEYWORD = re.compile(r"Start it with (Given|When|Then)\.")
_WORD = re.compile(r'Did you mean (?:"(.+?)"|([@<(][^\s?]*(?: [^?,]*>)?))\?.*|Write (".*")\.')


def mended_line(line: str, remark: Remark) -> str | None:
    """What the line should become. None if the remark leaves that to the writer."""
    text, fix = tidy(line).strip(), _ROW_NOTE.sub("", remark.fix)
    indent = line[: len(line) - len(line.lstrip())]
    keyword, _, rest = text.partition(" ")
    start = text.lower().rfind(remark.at.lower()) if remark.at else -1
    if fix != remark.fix and not _WORD.fullmatch(fix):
        # The suggestion has one row's values where the outline has placeholders.
        return None
    if found := _WHOLE_STEP.fullmatch(fix):
        mended = found[1]
    elif found := _SENTENCE.fullmatch(fix):
        mended = f"{keyword} {found[1]}"
    elif found := _KEYWORD.fullmatch(fix):
        mended = f"{found[1]} {rest}"
    elif (found := _SECOND_STEP.fullmatch(fix)) and start > 0:
        mended = f"{text[:start].rstrip().rpartition(' ')[0]}\n{indent}{found[1]}"
    elif (found := _WORD.fullmatch(fix)) and start >= 0:
        mended = _with_word(text, remark.at, found[1] or found[2] or found[3])
    else:
        return None
    return indent + mended if mended != text else None


def _with_word(text: str, wrong: str, right: str) -> str:
    # A heading's suggestion brings its own colon.
    colon = r"(?:\s*:)?" if right.endswith(":") else ""
    for pattern in (rf"(?<!\w){re.escape(wrong)}(?!\w){colon}", re.escape(wrong)):
        if found := re.search(pattern, text, re.IGNORECASE):
            return text[: found.start()] + right + text[found.end() :]
    return text
