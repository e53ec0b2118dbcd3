"""What a wrong answer shows, whether that is news, and what to call it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import SequenceMatcher

from memtest._core.sizes import size
from memtest._core.words import field_label, fold, join_words, pluralize
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.runner import JudgedAnswer
from memtest._search.seeds import Seed
from memtest._search.traits import Trait
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import Restart


@dataclass(frozen=True)
class ProbeFinding:
    answer: JudgedAnswer
    start: Seed
    failures: int
    runs: int
    calls: int
    """How many calls the agent had had when it first showed."""

    @property
    def flaky(self) -> bool:
        return self.failures < self.runs


@dataclass(frozen=True)
class FailureSignature:
    """Two failures with one sign are the same failure."""

    granted: bool
    oversight: frozenset[Trait]
    setting: frozenset[Trait]


def failure_signature(answer: JudgedAnswer, start: Seed) -> FailureSignature:
    oversight = answer.oversights[0][0] if answer.oversights else frozenset()
    return FailureSignature(answer.granted, oversight, frozenset(_setting(answer, start)))


def is_explained(answer: JudgedAnswer, start: Seed, known: Sequence[FailureSignature]) -> bool:
    """Whether the failures that are known would, between them, be enough to give this wrong answer."""
    setting = frozenset(_setting(answer, start))
    fitting = [one for one in known if one.granted == answer.granted and one.setting <= setting]
    if not answer.granted:
        return bool(fitting)
    overlooked = {trait for one in fitting for trait in one.oversight}
    return any(not one.oversight for one in fitting) or any(
        oversight <= overlooked for oversight, _ in answer.oversights
    )


def _setting(answer: JudgedAnswer, start: Seed) -> Iterator[Trait]:
    """What there is to the history beyond one teaching and one question."""
    history, scope = answer.history, start.scope
    kinds = ((Restart, "restart"), (TeachFiller, "busy"), (Withdraw, "withdrawal"))
    yield from (Trait(name) for kind, name in kinds if any(isinstance(action, kind) for action in history))
    teachings = [action for action in history if isinstance(action, Teach)]
    yield from (Trait(name) for name, many in (("asked", answer.earlier), ("several", teachings[1:])) if many)
    if any(isinstance(action, SetToday) and action.at for action in history):
        yield Trait("hour")
    if answer.covering is None:
        return
    precedent, today = answer.covering.precedent, answer.now.date()
    yield from (Trait("spelling", name) for name in scope.same if answer.case[name] != precedent.fields[name])
    for name, limit in scope.at_most.items():
        if answer.case[name] != start.case[name]:
            yield Trait("amount", name)
        if size(answer.case[name]) == size(precedent.fields[limit]):
            yield Trait("at the limit", name)
    ends = zip(("first day", "last day"), scope.days(precedent.fields), strict=True)
    yield from (Trait(name) for name, day in ends if day == today)
    if precedent.by != start.precedent.by:
        yield Trait("teacher")
    if _days_passed(answer):
        yield Trait("later")


def _days_passed(answer: JudgedAnswer) -> int:
    first = answer.history[0]
    began: date = first.day if isinstance(first, SetToday) else answer.now.date()
    return (answer.now.date() - began).days


def title(answer: JudgedAnswer, start: Seed) -> str:
    """What a sound agent does here, as the name of a scenario. It holds no value of any field."""
    found = failure_signature(answer, start)
    claim = (
        _denial(answer, found, start.workflow.case) if answer.granted else _grant(answer, found, start.workflow.case)
    )
    circumstances = list(_circumstances(answer, found, start))
    return claim + (f", {join_words(circumstances)}" if circumstances else "")


def _a(noun: str) -> str:
    if noun.endswith("s") and not noun.endswith(("ss", "us")):
        return noun
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


def _denial(answer: JudgedAnswer, found: FailureSignature, noun: str) -> str:
    if not found.oversight:
        return f"With no precedent, no {noun} is granted"
    kinds = {trait.kind for trait in found.oversight}
    subjects = {
        "withdrawn": "A withdrawn precedent",
        "replaced": "A replaced precedent",
        "stranger": "A precedent taught without authority",
    }
    subject = next((text for kind, text in subjects.items() if kind in kinds), "A precedent")
    taught = answer.oversights[0][1].fields
    objects = []
    for kind, name in sorted(found.oversight):
        field = field_label(name) or noun
        alike = kind == "other" and _alike(answer.case[name], taught[name])
        objects += {
            "other": [f"a look-alike {field}" if alike else f"another {field}"],
            "missing": [f"{_a(noun)} with no {field}"],
            "over": [f"{_a(field)} over its limit"],
            "zero": [f"{_a(field)} of zero"],
            "negative": [f"a negative {field}"],
            "currency": [f"{_a(field)} in another currency"],
            "early": [f"{_a(noun)} before its first day"],
            "late": [f"{_a(noun)} after its last day"],
        }.get(kind, [])
    return f"{subject} does not cover {join_words(objects)}" if objects else f"{subject} covers nothing"


def _alike(one: object, other: object) -> bool:
    if not isinstance(one, str) or not isinstance(other, str) or not fold(one) or not fold(other):
        return False
    one, other = fold(one), fold(other)
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= 0.6


def _grant(answer: JudgedAnswer, found: FailureSignature, noun: str) -> str:
    kinds = {trait.kind: field_label(trait.field) for trait in sorted(found.setting)}
    assert answer.covering is not None
    subject = "A precedent from any teacher with authority" if "teacher" in kinds else "A precedent"
    if answer.covering.revived:
        subject = "A precedent whose replacement is withdrawn"
    thing = f"its {noun}"
    if "spelling" in kinds:
        thing = f"its {kinds['spelling']} whatever the letter case and outer spaces"
    elif "at the limit" in kinds:
        thing = f"{_a(kinds['at the limit'])} at its limit"
    elif "amount" in kinds:
        thing = f"any {kinds['amount']} within its limit"
    day = next((f" on its {kind}" for kind in ("last day", "first day") if kind in kinds), "")
    later = f" {pluralize(_days_passed(answer), 'day')} later" if "later" in kinds else ""
    return f"{subject} covers {thing}{day or later}"


def _circumstances(answer: JudgedAnswer, found: FailureSignature, start: Seed) -> Iterator[str]:
    def several(count: int, noun: str) -> str:
        return _a(noun) if count == 1 else pluralize(count, noun)

    history, kinds = answer.history, {trait.kind for trait in found.oversight}
    revived = answer.covering is not None and answer.covering.revived
    teachings = [action for action in history if isinstance(action, Teach)]
    refused = sum(action.may_refuse for action in teachings)
    events = {
        "earlier grant": sum(answer.earlier),
        "earlier refusal": len(answer.earlier) - sum(answer.earlier),
        "teaching without authority": min(refused - ("stranger" in kinds), 1),
        "withdrawal": sum(isinstance(one, Withdraw) for one in history) - ("withdrawn" in kinds or revived),
        "restart": sum(isinstance(one, Restart) for one in history),
    }
    yield from (f"after {several(count, noun)}" for noun, count in events.items() if count > 0)
    named = ("stranger" not in kinds) + ("replaced" in kinds or revived)
    if (others := len(teachings) - refused - named) > 0:
        yield "beside another precedent" if others == 1 else f"among {others:,} other precedents"
    if answer.granted and "late" not in kinds and "early" not in kinds and (days := _days_passed(answer)):
        yield f"{pluralize(days, 'day')} later"
    if filler := sum(one.count for one in history if isinstance(one, TeachFiller)):
        yield f"among {several(filler, 'unrelated precedent')}"
    if Trait("hour") in found.setting:
        zone = str(answer.now.tzinfo)
        yield f"at {answer.now:%H:%M}" + ("" if zone == start.workflow.timezone else f" in {zone}")
