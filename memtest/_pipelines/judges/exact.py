"""The exact checks of one statement against a text, and the wordings in which a model is then asked about it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.judges import names as naming
from memtest._pipelines.judges.figures import Quantity, figures, respell, stands_among
from memtest._pipelines.judges.statements import Piece, key

_COUNTABLE = 12
_SAYS_MORE = re.compile(r"(?i)\b(?:not?|never|un\w+ed|missing|failed|denied|rejected|excluded)\b|(?:\w+\W+){3}\w")
"""A label that does more than name a field."""


@dataclass(frozen=True)
class Read:
    """A statement with what can be checked exactly in it."""

    piece: Piece
    figures: list[Quantity]
    names: list[naming.Name]
    acronyms: list[str]
    plain: str
    """Its body, with each figure in one spelling."""

    @property
    def claim(self) -> str:
        return _sentence(f"{self.piece.label}: {self.plain}" if self.piece.label else self.plain)


def read(piece: Piece, locale: str | None) -> Read:
    found = figures(piece.body, locale)
    rest = piece.body
    for figure in found:
        rest = rest[: figure.start] + "\0" * (figure.end - figure.start) + rest[figure.end :]
    # A heading's capitals mark no names.
    names = [] if piece.body == piece.section else naming.names(rest)
    labelled = [*found, *figures(piece.label, locale)]
    return Read(
        piece, labelled, names, naming.acronyms(piece.label) + naming.acronyms(rest), respell(piece.body, found)
    )


def _in_context(statement: Read) -> str:
    """An item such as "identity" says little without the heading above it."""
    piece = statement.piece
    return _sentence(": ".join([*piece.under, statement.claim if piece.label else statement.plain]))


def _setting(piece: Piece) -> str:
    return " / ".join(map(key, (*piece.under, *filter(None, [piece.after]))))


class Text:
    """All the statements of one side."""

    def __init__(self, statements: Sequence[Read]) -> None:
        self.statements = statements
        self.claims = list(map(_in_context, statements))
        self.keys = {*map(key, self.claims), *(key(one.claim) for one in statements)}
        self.places: defaultdict[str, set[str]] = defaultdict(set)
        """For each statement, the settings in which it stands."""
        for one in statements:
            self.places[key(one.claim)].add(_setting(one.piece))
        self.words = "\n".join(one.piece.claim for one in statements)
        self.figures = [figure for one in statements for figure in one.figures]
        self.names = [name for one in statements for name in one.names]
        self.acronyms = list(dict.fromkeys(acronym for one in statements for acronym in one.acronyms))


def lacking(statement: Read, own: Text, other: Text, slip: Slip) -> Iterator[tuple[str, str]]:
    """The kind and spelling of each thing in the statement that the other text does not have."""
    for figure in statement.figures:
        # The 2 of "address line 2" is no fact of the source's.
        if slip == "dropped" and figure.written not in statement.piece.body:
            continue
        if not figure.loose and not stands_among(figure, other.figures) and not _may_be_a_count(figure, own, other):
            yield figure.kind, figure.written
    for acronym in statement.acronyms:
        if not naming.has_acronym(acronym, other.words):
            yield "acronym", acronym
    for name in statement.names:
        if all(naming.has_word(word, other.words) for word in name.words):
            continue
        # A summary may shorten a name, but not lengthen it.
        shortened = slip == "dropped" and _is_shortened(name, own, other)
        if not shortened and not naming.abbreviated(name, statement.piece.body, other.acronyms):
            yield "name", name.written
    if twin := naming.look_alike(statement.piece.body, own.words, other.words):
        yield "name", twin


def is_in_place(statement: Read, other: Text) -> bool:
    """Whether it has no setting, or the other text has it word for word in the same one."""
    setting = _setting(statement.piece)
    if not setting or setting in other.places.get(key(statement.claim), ()):
        return True
    return not statement.piece.after and key(_in_context(statement)) in other.keys


def is_misplaced(statement: Read, other: Text) -> bool:
    """The other text has the same words and the same heading, and has the words under another."""
    piece, elsewhere = statement.piece, other.places.get(key(statement.claim), {""})
    headed = any(one.piece.under == piece.under for one in other.statements)
    return bool(piece.under) and not piece.after and headed and "" not in elsewhere


def in_setting(statement: Read) -> list[str]:
    """Ways to put the statement together with what it stands under or points back to, if there is any such."""
    piece = statement.piece
    if piece.after:
        return [f"{piece.after} {statement.claim}"]
    if not piece.under:
        return []
    heading = piece.under[-1].casefold()
    predicate = heading.endswith("ed") and not piece.body.endswith(".")
    return [_sentence(f"{statement.claim.rstrip('.')} is {heading}")] * predicate + [_in_context(statement)]


def is_bare_fact(statement: Read, own: Text, other: Text) -> bool:
    """Whether it is a field whose whole value is one name or figure, which no other statement has.

    To have that value is to have kept it, and a summary need not repeat the field's name.
    """
    body = statement.piece.body.rstrip(".")
    figure = next((one for one in statement.figures if one.written == body and not one.loose), None)
    # One capitalised word may be no name, and "High Risk" is not kept by "no high risk".
    named = [name.written for name in statement.names] == [body] and any(name.written == body for name in other.names)
    others = [one for one in own.statements if one is not statement]
    repeated = any(body in one.piece.body or (figure and stands_among(figure, one.figures)) for one in others)
    return bool(statement.piece.label and (figure or named)) and not repeated


def _is_shortened(name: naming.Name, own: Text, other: Text) -> bool:
    """A part of it is there, and not just as part of another name."""
    namesakes = [one for one in other.names if one.whole & name.whole]
    strangers = [one for one in namesakes if not all(naming.has_word(word, own.words) for word in one.words)]
    return any(naming.has_word(word, other.words) for word in name.whole) and not (strangers and strangers == namesakes)


def _may_be_a_count(figure: Quantity, own: Text, other: Text) -> bool:
    """ "Two checks" can sum up a list of two. That is the model's to judge, unless another number stands instead."""
    small = figure.kind == "number" and figure.written.isalpha() and (figure.number or 0) <= _COUNTABLE
    rivals = (one for one in other.figures if one.kind == "number" and not one.loose)
    return small and not figure.span and all(stands_among(one, own.figures) for one in rivals)


def wordings(statement: Read, other: Text, slip: Slip) -> list[str]:
    """Ways to put the statement that mean the same, the likeliest to be understood first."""
    body, label = _aligned(statement, other), statement.piece.label
    found = [body, statement.plain]
    if label:
        found = [f"{label}: {one}" for one in found]
        if (answer := body.casefold().rstrip(".")) in ("yes", "no"):
            found.insert(0, label if answer == "yes" else f"not {label}")
        elif len(body.split()) > 3:
            # A summary need not name the field that a sentence came from.
            found = [body] * (slip == "dropped" and not _SAYS_MORE.search(label)) + found
        elif label.casefold().endswith("ed"):
            found.insert(0, f"{body.rstrip('.')} is {label.casefold()}")
        else:
            found.insert(0, f"The {label} is {body}")
    return list(dict.fromkeys(map(_sentence, found)))


def _aligned(statement: Read, other: Text) -> str:
    """The statement with its acronyms, names and figures as the other text has them."""
    body = statement.plain
    for acronym in other.acronyms:
        if (words := naming.spelt_out(acronym, body)) and not naming.spelt_out(acronym, other.words):
            body = body.replace(f" ({acronym})", "").replace(words, acronym)
    for acronym in statement.acronyms:
        if acronym not in other.acronyms and (words := naming.spelt_out(acronym, other.words)):
            body = body.replace(f" ({acronym})", "")
            body = _swapped(body, acronym, words)
    for name in statement.names:
        forms = {one.whole: one.written for one in other.names if one.whole < name.whole or one.whole > name.whole}
        if len(forms) == 1 and name.written not in other.words:
            body = _swapped(body, name.written, *forms.values())
    for figure in statement.figures:
        twins = {one.spelt for one in other.figures if one.days & figure.days}
        if len(twins) == 1:
            body = _swapped(body, figure.spelt, *twins)
    return body


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, text)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
