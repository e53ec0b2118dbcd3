"""Cutting a text into the statements that are judged one by one. No word of the text is lost."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from memtest._model.words import fold

_BULLET = re.compile(r"\s*(?:[-*•‣▪–—+>]|\(?\d{1,2}[.)]|\(?[a-z]\))\s+")
_MARKUP = re.compile(r"^\s*#{1,6}\s+|\*\*|__|`")
_LABEL = re.compile(r"(?P<label>[^\W\d][^:.;!?]{0,60}):(?:\s+|$)")
_END = re.compile(r"""[.!?]["'”’)\]]*\s+(?=[^a-z\s])|[。！？]\s*|;\s+""")
_LEADS_ON = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|St|Rs|vs|approx|cf|incl|e\.g|i\.e|U\.S|U\.K)|(?<![\w'’.])[A-Z]|\b[A-Z]\.[A-Z])\.\s+$"
)
_LEADS_TO_NUMBER = re.compile(
    r"(?i)\b(?:no|nos|ref|art|sec|para|p|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.\s+$"
)
_WRAPPED_AT = 60


@dataclass(frozen=True)
class Piece:
    wording: str
    """As it stands in the text, with its bullet or label."""
    body: str
    """What it states. Empty for what is allowed, and for a label that only introduces a list."""
    label: str = ""
    """What it stands under, as in "Verified: identity"."""
    section: str = ""
    starts_line: bool = False

    @property
    def claim(self) -> str:
        return f"{self.label}: {self.body}" if self.label else self.body


def key(text: str) -> str:
    """The text without what does not change its sense: bullet, emphasis, letter case and closing stop."""
    return fold(_bare(text)).rstrip(" .:;")


def pieces(text: str, allow: Collection[str] = ()) -> list[Piece]:
    allowed = {key(one) for one in allow}
    lines = list(_lines(text))
    found: list[Piece] = []
    heading = lead = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        bare = _bare(line)
        lead = lead if _BULLET.match(line) else ""
        introduces = bare.endswith(":") and bool(_BULLET.match(following)) and len(_sentences(bare)) == 1
        if key(line) in allowed or introduces or _is_heading(line):
            heading = heading if bare.endswith((".", "!", "?")) else bare.rstrip(":")
            lead = heading if introduces and key(line) not in allowed else ""
            found.append(Piece(line, "" if lead or key(line) in allowed else bare, "", heading, True))
            continue
        label, section = lead, heading
        for position, sentence in enumerate(_sentences(line)):
            body = _bare(sentence) if position == 0 else _MARKUP.sub("", sentence).strip()
            if (own := _LABEL.match(body)) and body[own.end() :] and len(own["label"].split()) <= 6:
                body, section = body[own.end() :], heading or own["label"]
                label = lead if key(own["label"]) in allowed else f"{lead}: {own['label']}".removeprefix(": ")
            # Boilerplate may follow a field's name, but does not excuse a label that states something.
            excused = key(sentence) in allowed or (key(body) in allowed and label == label.lower())
            stated = any(map(str.isalnum, body)) and not excused
            found.append(Piece(sentence, body.rstrip("; ") if stated else "", label, section, position == 0))
            # A label covers the items of its list, and not the sentences that follow.
            label = label if sentence.endswith(";") else lead
    return found


def _bare(line: str) -> str:
    text = _MARKUP.sub("", line)
    return text[bullet.end() if (bullet := _BULLET.match(text)) else 0 :].strip()


def _is_heading(line: str) -> bool:
    """A heading names a section. It is judged all the same unless it is allowed, since it can state something."""
    bare = _bare(line)
    marked = line.startswith("#") or bool(re.fullmatch(r"(?:\d+[.)] )?\*\*[^*]+\*\*:?", line))
    shouted = bare.isupper() and bool(re.fullmatch(r"(?:\d+[.)] )?[^\W\d]+(?: [^\W\d]+)+:?", line))
    return (marked or shouted) and not bare.endswith(".")


def _lines(text: str) -> Iterator[str]:
    """The lines, with those that were wrapped joined again."""
    line = last = ""
    for raw in text.splitlines():
        tidy = " ".join(raw.split())
        unfinished = not last.endswith((".", "!", "?", ":")) and not _is_heading(line)
        runs_on = unfinished and ((tidy[:1].islower() and len(last) > 30) or len(last) >= _WRAPPED_AT)
        if line and tidy and not _BULLET.match(raw) and (raw[0].isspace() or runs_on) and not _LABEL.match(tidy):
            line = f"{line} {tidy}"
        else:
            yield from filter(None, [line])
            line = tidy
        last = tidy
    yield from filter(None, [line])


def _sentences(line: str) -> list[str]:
    found, start = [], 0
    for end in _END.finditer(line, bullet.end() if (bullet := _BULLET.match(line)) else 0):
        tail = line[max(start, end.end() - 16) : end.end()]
        if _LEADS_ON.search(tail) or (_LEADS_TO_NUMBER.search(tail) and line[end.end() :][:1].isdigit()):
            continue
        if end[0][0] == ";" and line.count("(", start, end.end()) > line.count(")", start, end.end()):
            continue
        found.append(line[start : end.end()].strip())
        start = end.end()
    return list(filter(None, [*found, line[start:].strip()]))
