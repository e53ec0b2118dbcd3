"""Cutting a text into the statements that are judged one by one. No word of the text is lost."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from memtest._core.words import fold

_BULLET = re.compile(r"^\s*(?:[-*•‣▪–—+>]|\(?\d{1,2}[.)]|\(?[a-z]\))\s+")
_MARKUP = re.compile(r"^\s*#{1,6}\s+|\*\*|__|`")
_LABEL = re.compile(r"(?P<label>[^\W\d][^:.;!?]{0,60}):(?:\s+|$)")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]*\s+(?=[^a-z\s])|[。！？]\s*|;\s+""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|St|Rs|vs|approx|cf|incl|e\.g|i\.e|U\.S|U\.K)|(?<![\w'’.])[A-Z]|\b[A-Z]\.[A-Z])\.\s+$"
)
_NUMBER_PREFIX = re.compile(r"(?i)\b(?:no|nos|ref|art|sec|para|p|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.\s+$")
_PRONOUN = re.compile(r"(?:It|Its|He|His|She|Her|They|Their)\b")
_WRAPPED_AT = 60
_SHORT_ITEM_WORDS = 3


@dataclass(frozen=True)
class Segment:
    wording: str
    """As it stands in the text, with its bullet or label."""
    body: str
    """What it states. Empty for what is allowed, and for a label that only introduces a list."""
    label: str = ""
    """What it stands under, as in "Verified: identity"."""
    section: str = ""
    starts_line: bool = False
    headings: tuple[str, ...] = ()
    """The heading, and the items of a nested list, that say what it is about."""
    antecedent: str = ""
    """The sentence that its opening pronoun points back to."""

    @property
    def claim(self) -> str:
        return f"{self.label}: {self.body}" if self.label else self.body


@dataclass(frozen=True)
class _TextLine:
    text: str
    indent: int = 0
    after_blank: bool = False


class _Outline:
    """What each line stands under. A heading reaches to the end of its list or, with a colon, of its paragraph."""

    def __init__(self) -> None:
        self._heading, self._listed, self._begun = "", False, False
        self._items: list[_TextLine] = []

    def head(self, text: str) -> None:
        self._heading, self._listed, self._begun, self._items = text, False, False, []

    def above(self, line: _TextLine) -> tuple[str, ...]:
        bullet = bool(_BULLET.match(line.text))
        if not bullet and (self._listed or (self._begun and line.after_blank and self._heading.endswith(":"))):
            self.head("")
        self._listed, self._begun = self._listed or bullet, True
        parents = [item for item in self._items if bullet and item.indent < line.indent]
        self._items = [*parents, line] if bullet else []
        texts = (self._heading, *(item.text for item in parents))
        return tuple(_strip_markup(text).rstrip(".:") for text in texts if text)


def normalize(text: str) -> str:
    """The text without what does not change its sense: bullet, emphasis, letter case and closing stop."""
    return fold(_strip_markup(text)).rstrip(" .:;")


def split_text(text: str, allow: Collection[str] = ()) -> list[Segment]:
    """A line is a heading, an introduction to a list, or sentences. Each segment notes what gives it its sense."""
    allowed = set(map(normalize, allow))
    found: list[Segment] = []
    heading = intro = subject = ""
    outline = _Outline()
    for whole, following in pairwise([*_lines(text), _TextLine("")]):
        line, bare = whole.text, _strip_markup(whole.text)
        intro = intro if _BULLET.match(line) else ""
        introduces = bare.endswith(":") and bool(_BULLET.match(following.text)) and len(_sentences(bare)) == 1
        if normalize(line) in allowed or introduces or _is_heading(line):
            heading = heading if bare.endswith((".", "!", "?")) else bare.rstrip(":")
            intro = heading if introduces and normalize(line) not in allowed else ""
            found.append(Segment(line, "" if intro or normalize(line) in allowed else bare, "", heading, True))
            if introduces and not _is_heading(line, colon=False):
                outline.above(whole)
            else:
                outline.head("" if intro or bare.endswith((".", "!", "?")) else bare)
            subject = ""
            continue
        label, section = intro, heading
        under = tuple(above for above in outline.above(whole) if above != intro)
        for position, sentence in enumerate(_sentences(line)):
            body = _strip_markup(sentence) if position == 0 else _MARKUP.sub("", sentence).strip()
            if (own := _LABEL.match(body)) and body[own.end() :] and len(own["label"].split()) <= 6:
                body, section = body[own.end() :], heading or own["label"]
                label = intro if normalize(own["label"]) in allowed else f"{intro}: {own['label']}".removeprefix(": ")
            # Boilerplate may follow a field's name, but does not excuse a label that states something.
            excused = normalize(sentence) in allowed or (normalize(body) in allowed and label == label.lower())
            stated = any(map(str.isalnum, body)) and not excused
            antecedent = subject if _PRONOUN.match(body) else ""
            subject = antecedent or (body if stated and body.endswith(".") else "")
            # An allowed heading says nothing, unless the item would mean nothing without it.
            mere_item = len(body.split()) <= _SHORT_ITEM_WORDS and not body.endswith(".")
            kept = tuple(above for above in under if mere_item or normalize(above) not in allowed)
            body = body.rstrip("; ") if stated else ""
            found.append(Segment(sentence, body, label, section, position == 0, kept, antecedent))
            # A label covers the items of its list, and not the sentences that follow.
            label = label if sentence.endswith(";") else intro
    return found


def _strip_markup(line: str) -> str:
    return _BULLET.sub("", _MARKUP.sub("", line)).strip()


def _is_heading(line: str, colon: bool = True) -> bool:
    """A heading names a section. It is judged all the same unless it is allowed, since it can state something."""
    bare = _strip_markup(line)
    marked = line.startswith("#") or bool(re.fullmatch(r"(?:\d+[.)] )?\*\*[^*]+\*\*:?", line))
    shouted = bare.isupper() and bool(re.fullmatch(r"(?:\d+[.)] )?[^\W\d]+(?: [^\W\d]+)+:?", line))
    labelled = colon and bool(_LABEL.fullmatch(bare)) and len(bare.split()) <= _SHORT_ITEM_WORDS
    return (marked or shouted or labelled) and not bare.endswith(".")


def _lines(text: str) -> Iterator[_TextLine]:
    """The lines, with those that were wrapped joined again."""
    line = last = ""
    indent, after_blank = 0, False
    for raw in text.splitlines():
        tidy = " ".join(raw.split())
        unfinished = not last.endswith((".", "!", "?", ":")) and not _is_heading(line)
        runs_on = unfinished and ((tidy[:1].islower() and len(last) > 30) or len(last) >= _WRAPPED_AT)
        if line and tidy and not _BULLET.match(raw) and (raw[0].isspace() or runs_on) and not _LABEL.match(tidy):
            line = f"{line} {tidy}"
        else:
            if line:
                yield _TextLine(line, indent, after_blank)
            line, indent, after_blank = tidy, len(raw.expandtabs()) - len(raw.expandtabs().lstrip()), not last
        last = tidy
    if line:
        yield _TextLine(line, indent, after_blank)


def _sentences(line: str) -> list[str]:
    found, start, bullet = [], 0, _BULLET.match(line)
    for end in _SENTENCE_END.finditer(line, bullet.end() if bullet else 0):
        tail = line[max(start, end.end() - 16) : end.end()]
        if _ABBREVIATION.search(tail) or (_NUMBER_PREFIX.search(tail) and line[end.end() :][:1].isdigit()):
            continue
        if end[0][0] == ";" and line.count("(", start, end.end()) > line.count(")", start, end.end()):
            continue
        found.append(line[start : end.end()].strip())
        start = end.end()
    return list(filter(None, [*found, line[start:].strip()]))
