"""The exact checks of one statement against a text, and the wordings in which a model is then asked about it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.judges import names
from memtest._pipelines.judges.figures import Quantity, find_figures, mask, occurs_in
from memtest._pipelines.judges.statements import Segment, normalize

_LONGEST_COUNTED_LIST = 12
# A label that does more than name a field.
_SAYS_MORE = re.compile(r"(?i)\b(?:not?|never|un\w+ed|missing|failed|denied|rejected|excluded)\b|(?:\w+\W+){3}\w")


class ParsedStatement:
    """A segment with the figures, names and acronyms in it. Its context is its headings and its antecedent."""

    def __init__(self, segment: Segment, locale: str | None) -> None:
        self.segment = segment
        found = find_figures(segment.body, locale)
        rest = self.plain = segment.body  # `plain` gets each figure in its standard spelling.
        for figure in reversed(found):
            rest = mask(rest, figure)
            self.plain = self.plain[: figure.start] + figure.spelt + self.plain[figure.end :]
        self.figures = found + find_figures(segment.label, locale)
        # A heading's capitals mark no names.
        self.names = [] if segment.body == segment.section else names.find_names(rest)
        self.acronyms = names.find_acronyms(segment.label) + names.find_acronyms(rest)
        self.claim = _sentence(f"{segment.label}: {self.plain}" if segment.label else self.plain)
        # An item such as "identity" says little without the heading above it.
        self.with_headings = _sentence(": ".join([*segment.headings, self.claim if segment.label else self.plain]))
        self.context = " / ".join(map(normalize, (*segment.headings, *filter(None, [segment.antecedent]))))


class ParsedText:
    """All the statements of the source, or of the summary."""

    def __init__(self, segments: Sequence[Segment], locale: str | None) -> None:
        self.statements = [ParsedStatement(segment, locale) for segment in segments if segment.body]
        self.claims = [statement.with_headings for statement in self.statements]
        self.contexts: defaultdict[str, set[str]] = defaultdict(set)  # Where each normalized claim stands.
        for statement in self.statements:
            self.contexts[normalize(statement.claim)].add(statement.context)
        self.verbatim = {*map(normalize, self.claims), *self.contexts}
        self.words = "\n".join(statement.segment.claim for statement in self.statements)
        self.figures = [figure for statement in self.statements for figure in statement.figures]
        self.names = [name for statement in self.statements for name in statement.names]
        self.acronyms = list(dict.fromkeys(word for statement in self.statements for word in statement.acronyms))


def missing_terms(
    statement: ParsedStatement, own: ParsedText, other: ParsedText, slip: Slip
) -> Iterator[tuple[str, str]]:
    """The kind and spelling of each thing in the statement that the other text does not have."""
    for figure in statement.figures:
        # The 2 of "address line 2" is no fact of the source's.
        if slip == "dropped" and figure.written not in statement.segment.body:
            continue
        if not figure.loose and not occurs_in(figure, other.figures) and not _may_be_a_count(figure, own, other):
            yield figure.kind, figure.written
    for acronym in statement.acronyms:
        if not names.has_acronym(acronym, other.words):
            yield "acronym", acronym
    for name in statement.names:
        # A summary may shorten a name, but not lengthen it.
        present = _has_name(other, name) or (slip == "dropped" and _is_shortened(name, own, other))
        if not present and not names.is_abbreviated(name, statement.segment.body, other.acronyms):
            yield "name", name.written
    if twin := names.look_alike(statement.segment.body, own.words, other.words):
        yield "name", twin


def has_same_context(statement: ParsedStatement, other: ParsedText) -> bool:
    """Whether it has no context, or the other text has it word for word in the same one."""
    if not statement.context or statement.context in other.contexts.get(normalize(statement.claim), ()):
        return True
    return not statement.segment.antecedent and normalize(statement.with_headings) in other.verbatim


def wordings_in_context(statement: ParsedStatement, other: ParsedText) -> list[str]:
    """Ways to put the statement together with its antecedent or headings, if it has any."""
    segment = statement.segment
    if segment.antecedent:
        return [f"{segment.antecedent} {statement.claim}"]
    # If the other text has this heading too, and these words under another one, no model is asked to excuse that.
    shares_heading = any(peer.segment.headings == segment.headings for peer in other.statements)
    if not segment.headings or (shares_heading and "" not in other.contexts.get(normalize(statement.claim), {""})):
        return []
    heading = segment.headings[-1].casefold()
    if heading.endswith("ed") and not segment.body.endswith("."):
        return [_sentence(f"{statement.claim.rstrip('.')} is {heading}"), statement.with_headings]
    return [statement.with_headings]


def is_bare_fact(statement: ParsedStatement, own: ParsedText, other: ParsedText) -> bool:
    """Whether it is a field whose whole value is one name or figure, which no other statement has.

    To have that value is to have kept it, and a summary need not repeat the field's name.
    """
    body = statement.segment.body.rstrip(".")
    figure = next((found for found in statement.figures if found.written == body and not found.loose), None)
    # One capitalised word may be no name, and "High Risk" is not kept by "no high risk".
    named = [name.written for name in statement.names] == [body] and any(name.written == body for name in other.names)
    others = [peer for peer in own.statements if peer is not statement]
    repeated = any(body in peer.segment.body or (figure and occurs_in(figure, peer.figures)) for peer in others)
    return bool(statement.segment.label and (figure or named)) and not repeated


def _is_shortened(name: names.ProperName, own: ParsedText, other: ParsedText) -> bool:
    """A part of it is there, and not just as part of another name."""
    namesakes = [peer for peer in other.names if peer.whole & name.whole]
    has_part = any(names.has_word(word, other.words) for word in name.whole)
    return has_part and (not namesakes or any(_has_name(own, peer) for peer in namesakes))


def _has_name(text: ParsedText, name: names.ProperName) -> bool:
    return all(names.has_word(word, text.words) for word in name.words)


def _may_be_a_count(figure: Quantity, own: ParsedText, other: ParsedText) -> bool:
    """ "Two checks" can sum up a list of two. That is the model's to judge, unless another number stands instead."""
    small = figure.kind == "number" and figure.written.isalpha() and (figure.number or 0) <= _LONGEST_COUNTED_LIST
    rivals = [rival for rival in other.figures if rival.kind == "number" and not rival.loose]
    return small and not figure.span and all(occurs_in(rival, own.figures) for rival in rivals)


def wordings(statement: ParsedStatement, other: ParsedText, slip: Slip) -> list[str]:
    """Ways to put the statement that mean the same, the likeliest to be understood first."""
    body, label = _in_terms_of(statement, other), statement.segment.label
    found = [f"{label}: {body}", f"{label}: {statement.plain}"] if label else [body, statement.plain]
    if label:
        if (answer := body.casefold().rstrip(".")) in ("yes", "no"):
            found.insert(0, label if answer == "yes" else f"not {label}")
        elif len(body.split()) > 3:
            # A summary need not name the field that a sentence came from.
            if slip == "dropped" and not _SAYS_MORE.search(label):
                found.insert(0, body)
        elif label.casefold().endswith("ed"):
            found.insert(0, f"{body.rstrip('.')} is {label.casefold()}")
        else:
            found.insert(0, f"The {label} is {body}")
    return list(dict.fromkeys(map(_sentence, found)))


def _in_terms_of(statement: ParsedStatement, other: ParsedText) -> str:
    """The statement with its acronyms, names and figures as the other text has them."""
    body = statement.plain
    for acronym in other.acronyms:
        if (words := names.spelt_out(acronym, body)) and not names.spelt_out(acronym, other.words):
            body = body.replace(f" ({acronym})", "").replace(words, acronym)
    for acronym in statement.acronyms:
        if acronym not in other.acronyms and (words := names.spelt_out(acronym, other.words)):
            body = _replace_words(body.replace(f" ({acronym})", ""), acronym, words)
    for name in statement.names:
        forms = {peer.whole: peer.written for peer in other.names if peer.whole < name.whole or peer.whole > name.whole}
        if len(forms) == 1 and name.written not in other.words:
            body = _replace_words(body, name.written, *forms.values())
    for figure in statement.figures:
        twins = {peer.spelt for peer in other.figures if peer.days & figure.days}
        if len(twins) == 1:
            body = _replace_words(body, figure.spelt, *twins)
    return body


def _replace_words(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, text)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
