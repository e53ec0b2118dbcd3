"""What a wrong answer shows: the clause that was overlooked, the circumstances, and a title that names both."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from difflib import SequenceMatcher
from itertools import pairwise

from memtest._core.agents import Precedent
from memtest._core.events import Asked
from memtest._core.sizes import currency, size
from memtest._core.values import Fields, as_key, format_value
from memtest._core.words import field_label, fold, join_words, pluralize
from memtest._precedents.examples import as_checks
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._precedents.scope import Expected
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.overlapping import AskTogether, TeachTogether
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.budget import History
from memtest._search.scope.grounds import Grounds, OwnGrounds
from memtest._search.scope.review_claims import review_claim
from memtest._search.scope.seeds import Seed
from memtest._search.subject import Wrong
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import MemoryOutage, Restart

GRANTED, REFUSED, MISTAKEN = "granted though not covered", "refused though covered", "not the right answer"

NO_PRECEDENT = "no precedent"

Trait = tuple[str, str]
"""One thing that is special about a question, such as ("over", "amount") or ("restart", "")."""

_STANDINGS = {
    "withdrawn": "A withdrawn precedent",
    "replaced": "A replaced precedent",
    "stranger": "A precedent taught without authority",
}
_CASES = {
    "other": "another {field}",
    "over": "{a_field} over its limit",
    "spent": "{a_field} over what earlier grants left of its limit",
    "currency": "{a_field} in another currency",
    "negative": "a negative {field}",
    "zero": "{a_field} of zero",
    "late": "{a_case} after its last day",
    "early": "{a_case} before its first day",
    "duplicate": "{a_field} that was granted before",
    "never": "{a_field} that is never covered",
    "approvals": "{a_case} while it has too few approvals",
    "approvers": "{a_case} while it has too few approvers",
    "missing": "{a_case} with no {field}",
}
_DATES = ("early", "late", "first day", "last day")
_RECENT = 40
_MOST_SAID = 3


@dataclass(frozen=True)
class WrongAnswer(Wrong):
    case: Fields = field(default_factory=dict)
    covered: bool = False
    grounds: Grounds = field(default_factory=dict)
    """What the agent might have refused it for."""
    clauses: frozenset[Trait] = frozenset()
    """Those that a wrong grant overlooked, or the edges on which a refused case sits."""


def wrong_answer(
    own: OwnGrounds,
    history: History,
    memory: ReferenceMemory,
    asked: Asked,
    expected: Expected,
    now: datetime,
    notes: tuple[str, ...],
    earlier: list[bool],
) -> WrongAnswer:
    start, case, today = own.start, asked.case, now.date()
    granted = start.workflow.is_grant(asked.answer)
    kind = MISTAKEN if granted == expected.covered else GRANTED if granted else REFUSED
    ranked = _oversights(memory, case, today)
    overlooked, known = ranked[0] if ranked else (frozenset[Trait](), None)
    clauses = overlooked if kind == GRANTED or not known else frozenset(_edges(start, known, case, today))
    circumstances = dict(_circumstances(start, history, known, case, clauses))
    if circumstances.get(("earlier question", "")) and len(set(earlier)) == 1:
        noun = "earlier grant" if earlier[0] else "earlier refusal"
        circumstances["earlier question", ""] = circumstances["earlier question", ""].replace("earlier question", noun)
    claim = _denial(start, clauses, known, case) if kind == GRANTED else _grant(start, clauses, known, kind)
    claim = review_claim(history, memory, case, today, granted) or claim
    said = list(filter(None, circumstances.values()))
    # So many are left only if there were no calls to shrink it with.
    title = claim + (", in a long history" if len(said) > _MOST_SAID else f", {join_words(said)}" if said else "")

    # One fault in a comparison shows in many ways, so symptoms are grouped by field. Circumstances come before that.
    fields = {"dates" if kind in _DATES else name or kind for kind, name in clauses}
    setting = {trait for trait, words in circumstances.items() if words or trait[0] in ("rivals", "withdrawal")}
    scopes = {name for name in start.scope.same for one in memory.known if _differs(one.precedent.fields, case, name)}
    also = [trait for traits, _ in ranked if len(traits) == 1 and kind == GRANTED for trait in traits]
    if expected.covered and known and known.revived:
        notes += ("If a replaced precedent must stay replaced, say so in a scenario: probe follows it.",)
    elif expected.covered and ("earlier question", "") in circumstances and not start.scope.reference:
        notes += ('If the limit is a budget, or a repeat must be refused, [scope] needs "cumulative" or "unique".',)
    return WrongAnswer(
        history,
        kind,
        title,
        expected.describe(),
        join_words(format_value(asked.answer[name]) for name in expected.values if name in asked.answer),
        as_checks(expected, next((name for name, always in own.telling.items() if always), None)),
        traits=frozenset([*clauses, *also, *circumstances]),
        cause=frozenset(setting or fields or [NO_PRECEDENT]),
        touches=frozenset(
            [*setting, *scopes, *fields, *(["dates"] if start.scope.dated_by and ("later", "") in setting else ())]
        ),
        rank=(len(said) + (kind != GRANTED)) * len(_CASES)
        + sum(list(_CASES).index(one) for one, _ in clauses if one in _CASES),
        critical=kind != REFUSED,
        notes=notes,
        case=case,
        covered=expected.covered,
        grounds=own.of(case, known.precedent if known else start.precedent, now) if kind != GRANTED else {},
        clauses=clauses,
    )


def _differs(terms: Fields, case: Fields, name: str) -> bool:
    return name not in case or name not in terms or as_key(terms[name]) != as_key(case[name])


def _oversights(memory: ReferenceMemory, case: Fields, today: date) -> list[tuple[frozenset[Trait], KnownPrecedent]]:
    """For each precedent that may be the source of a grant, what an agent must overlook. The least is first."""
    found = []
    for known in dict.fromkeys([*memory.rivals(case)[-1:], *memory.known[:-_RECENT:-1], *memory.known[:3]]):
        traits: set[Trait] = set(memory.breaches(known, case, today))
        if known.standing != "live":
            traits.add((known.standing, ""))
        if known.standing == "replaced" and (newest := memory.rivals(known.precedent.fields)):
            traits.update(one for one in memory.breaches(newest[-1], case, today) if one.kind.startswith("approv"))
        found.append((frozenset(traits), known))
    # Of equally small oversights, a precedent for the case's own scope is the likeliest source.
    return sorted(
        found, key=lambda one: (len(one[0]), any(kind == "other" for kind, _ in one[0]), one[1].standing == "live")
    )


def _edges(start: Seed, known: KnownPrecedent, case: Fields, today: date) -> Iterator[Trait]:
    scope, terms = start.scope, known.precedent.fields
    for name in scope.same:
        if case.get(name) != terms.get(name):
            yield "other" if _differs(terms, case, name) else "spelling", name
    for name, limit in scope.at_most.items():
        if name in case and limit in terms and size(case[name]) + known.spent.get(name, 0) >= size(terms[limit]):
            yield "at the limit", name
        elif case.get(name) != start.case.get(name):
            yield "amount", name
    for name, day in zip(("first day", "last day"), scope.days(terms), strict=True):
        if day == scope.day_of(case, today):
            yield name, ""


def _a(noun: str) -> str:
    if noun.endswith("s") and not noun.endswith(("ss", "us")):
        return noun
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


def _denial(start: Seed, clauses: frozenset[Trait], known: KnownPrecedent | None, case: Fields) -> str:
    noun, kinds = start.workflow.case, {kind for kind, _ in clauses}
    if known is None:
        return f"With no precedent, no {noun} is granted"
    subject = next((text for kind, text in _STANDINGS.items() if kind in kinds), "A precedent")
    objects = []
    for kind, name in sorted(trait for trait in clauses if trait[0] in _CASES):
        label = field_label(name) or noun
        alike = kind == "other" and _alike(case[name], known.precedent.fields[name])
        text = "a look-alike {field}" if alike else _CASES[kind]
        objects.append(text.format(field=label, a_field=_a(label), a_case=_a(noun)))
    if not clauses:
        objects.append(f"{_a(noun)} that the reference refuses")
    return f"{subject} does not cover {join_words(objects)}" if objects else f"{subject} covers nothing"


def _alike(one: object, other: object) -> bool:
    if not isinstance(one, str) or not isinstance(other, str) or not fold(one) or not fold(other):
        return False
    one, other = fold(one), fold(other)
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= 0.6


def _grant(start: Seed, clauses: frozenset[Trait], known: KnownPrecedent | None, kind: str) -> str:
    kinds, noun = {kind: field_label(name) for kind, name in sorted(clauses)}, start.workflow.case
    subject = "A precedent whose replacement is withdrawn" if known and known.revived else "A precedent"
    thing = f"its {noun}"
    if "other" in kinds:
        thing = f"each {kinds['other']} that the reference allows"
    elif "spelling" in kinds:
        thing = f"its {kinds['spelling']} whatever the letter case and outer spaces"
    elif "at the limit" in kinds:
        tolerated = any(field_label(name) == kinds["at the limit"] for name in start.scope.tolerance)
        thing = f"{_a(kinds['at the limit'])} {'up to its limit and tolerance' if tolerated else 'at its limit'}"
    elif "amount" in kinds:
        thing = f"any {kinds['amount']} within its limit"
    day = next((f" on its {kind}" for kind in ("last day", "first day") if kind in kinds), "")
    return f"{subject} covers {thing}{day}" if kind == REFUSED else f"The answer is the rule's for {thing}{day}"


def _circumstances(
    start: Seed, history: History, known: KnownPrecedent | None, case: Fields, clauses: frozenset[Trait]
) -> Iterator[tuple[Trait, str]]:
    """What there is to the history beyond the starting point, each with its words. Those without any go unsaid."""
    scope, kinds = start.scope, {kind for kind, _ in clauses}
    counts: Counter[str] = Counter()
    taught: list[Precedent] = []
    asked: list[Fields] = [case]
    for action, following in pairwise(history):
        match action:
            case Teach(precedents):
                taught += precedents
            case Ask(fields) if isinstance(following, Review):
                taught.append(Precedent("", following.by, dict(fields)))
            case Ask(fields):
                asked.append(fields)
        counts["restart"] += isinstance(action, Restart)
        counts["withdrawal"] += isinstance(action, Withdraw)
        counts["outage"] += isinstance(action, MemoryOutage)
        counts["filler"] += action.count if isinstance(action, TeachFiller) else 0
    counts["earlier question"] = len(asked) - 1
    counts["unauthorised teaching"] = sum(not scope.may_teach(one.by) for one in taught)
    revived = known is not None and known.revived
    said = {
        "withdrawal": "withdrawn" in kinds or revived,
        "unauthorised teaching": "stranger" in kinds,
        "earlier question": bool(kinds & {"spent", "duplicate"}),
    }
    for noun in ("earlier question", "unauthorised teaching", "withdrawal", "restart", "outage"):
        if counts[noun]:
            left = counts[noun] - said.get(noun, 0)
            yield (noun, ""), f"after {_a(noun) if left == 1 else pluralize(left, noun)}" if left else ""
    others = len(taught) - counts["unauthorised teaching"] - len(start.signers)
    if others > 0:
        others -= "replaced" in kinds or revived
        yield ("rivals", ""), {0: "", 1: "beside another precedent"}.get(others, f"among {others:,} other precedents")
    if counts["filler"]:
        yield ("busy", ""), f"among {pluralize(counts['filler'], 'unrelated precedent')}"
    if any(isinstance(action, AskTogether | TeachTogether) for action in history):
        yield ("overlap", ""), "when calls overlap"
    yield from _values(start, asked, taught, clauses)
    yield from _clock(start, history, kinds)


def _values(
    start: Seed, asked: list[Fields], taught: list[Precedent], clauses: frozenset[Trait]
) -> Iterator[tuple[Trait, str]]:
    scope, base = start.scope, start.precedent
    sides = ((start.workflow.case, asked, start.case), ("precedent", [one.fields for one in taught], base.fields))
    for side, given, usual in sides:
        for fields in given:
            for name in scope.unruled({**usual, **fields}):
                if fields.get(name) != usual.get(name):
                    verb = "says" if isinstance(fields.get(name), str) else "is"
                    words = f"whatever the {side}'s {field_label(name)} {verb}"
                    yield (side, name), words if name in fields else f"with no {field_label(name)} in the {side}"
            for name in scope.same:
                if name in fields and fields[name] != usual[name] and not _differs(fields, usual, name):
                    said = ("spelling", name) in clauses
                    yield ("spelling", name), "" if said else f"with the {field_label(name)} in another spelling"
    for one in taught:
        if one.by not in start.signers and scope.may_teach(one.by):
            yield ("teacher", ""), "whoever taught it"
        for name in [name for name in base.fields | one.fields if one.fields.get(name) != base.fields.get(name)]:
            foreign = (
                name in one.fields and name in base.fields and currency(one.fields[name]) != currency(base.fields[name])
            )
            yield ("terms", name), f"with {_a(field_label(name))} in another currency" if foreign else ""


def _clock(start: Seed, history: History, kinds: set[str]) -> Iterator[tuple[Trait, str]]:
    moves = [action for action in history if isinstance(action, SetToday)]
    begun = next((at for at, action in enumerate(history) if action.involves_agent), 0)
    first = [action for action in history[:begun] if isinstance(action, SetToday)][-1:] or moves[:1]
    if moves and (days := (moves[-1].day - first[0].day).days):
        yield ("later", ""), "" if kinds & set(_DATES) else f"{pluralize(days, 'day')} later"
    if moves and (at := moves[-1].at):
        zone = moves[-1].zone
        yield ("hour", ""), f"at {at:%H:%M}" + ("" if zone == start.zone else f" in {zone}")
