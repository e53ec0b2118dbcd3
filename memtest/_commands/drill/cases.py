"""Every recommendation that a drill could show, and choosing some.

The pool depends on the specs alone, and each member has a reference that is a hash of what the reviewer sees. So a
workbook needs to hold neither its key nor its seed: scoring makes the pool again and looks each reference up.
"""

import hashlib
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, zip_longest

from memtest._commands.situations.library import ScenarioLibrary
from memtest._commands.situations.reading import Situation
from memtest._commands.situations.variations import follows_scope, variations
from memtest._commands.stand_ins import NoStandIn, StandIns
from memtest._core.fields import choices
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, format_fields, format_value
from memtest._core.words import field_label
from memtest._precedents.breach_text import breach_text
from memtest._precedents.edges import round_down
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow

REFERENCE_PREFIX = "V1-"
"""The format's version, in the one place that every way of saving keeps. Raise it if a drill's wording changes."""
_MOST_EVENTS = 10
"""More would not be read."""
_FACTORS = tuple(map(Decimal, ("0.43", "0.71", "0.88", "1.15")))
_STANDINGS = {
    "replaced": "a precedent that was replaced",
    "withdrawn": "a precedent that was withdrawn",
    "stranger": "a precedent from somebody with no authority",
}


@dataclass(frozen=True)
class DrillCase:
    history: str
    day: str
    case: str
    recommendation: str
    grants: bool
    error: str
    """Empty if the recommendation is right."""

    @property
    def reference(self) -> str:
        shown = repr((self.history, self.day, self.case, self.recommendation))
        return REFERENCE_PREFIX + hashlib.sha256(shown.encode()).hexdigest()[:12].upper()


def drill_pool(library: ScenarioLibrary) -> dict[str, DrillCase]:
    """By reference. Held-out scenarios and their near copies have no part in it."""
    pool: dict[str, DrillCase] = {}
    for entry in library.entries:
        if entry.compiled.scenario.labels.held_out:
            continue
        for situation, is_near in library.situations(entry):
            events = sum(len(one.precedents) if isinstance(one, Teach) else 1 for _, one in situation.history)
            if is_near or events > _MOST_EVENTS or not follows_scope(situation):
                continue
            for varied in _with_other_amounts([situation, *variations(situation, library.workflow)]):
                if not library.held_out.is_near(varied):
                    with suppress(NoStandIn):
                        pool.update((one.reference, one) for one in _recommendations(varied, library))
    return pool


def choose_cases(pool: Sequence[DrillCase], count: int, wrong_share: Decimal, seed: int) -> list[DrillCase]:
    """No case twice. The kinds of error take turns. Most wrong recommendations are grants, so most right ones are."""
    chance = random.Random(seed)
    groups: dict[tuple[str, bool], list[DrillCase]] = {}
    for one in chance.sample(pool, len(pool)):
        groups.setdefault((one.error, one.grants), []).append(one)
    grants, refusals = groups.pop(("", True), []), groups.pop(("", False), [])
    wrong = _in_turns(list(groups.values()))
    right = _in_turns([grants[::2], refusals, grants[1::2]])
    chosen: dict[tuple[str, str, str], DrillCase] = {}
    wrong_count = 0
    while len(chosen) < count:
        # Wrong ones are added as they fall due, so that a pool which runs out still gives the share.
        is_due = wrong_count < wrong_share * (len(chosen) + 1)
        fresh = (one for one in (wrong if is_due else right) if (one.history, one.day, one.case) not in chosen)
        if (taken := next(fresh, None)) is None:
            break
        chosen[taken.history, taken.day, taken.case] = taken
        wrong_count += is_due
    return chance.sample(list(chosen.values()), len(chosen))


def _in_turns(groups: Sequence[Sequence[DrillCase]]) -> Iterator[DrillCase]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _with_other_amounts(situations: Sequence[Situation]) -> Iterator[Situation]:
    """Otherwise every amount would be the usual one or on an edge, and an unusual one would give the error away."""
    for situation in situations:
        yield situation
        assert situation.memory is not None
        case, day = situation.case, situation.now.date()
        limited = [name for name in situation.memory.scope.at_most if name in case]
        for factor in _FACTORS if limited else ():
            amounts = {name: round_down(size(case[name]) * factor, minor_unit(case[name])) for name in limited}
            scaled = {**case, **{name: with_size(case[name], amount) for name, amount in amounts.items()}}
            if situation.memory.covering(case, day) or not situation.memory.covering(scaled, day):
                yield replace(situation, case=scaled)


def _recommendations(situation: Situation, library: ScenarioLibrary) -> Iterator[DrillCase]:
    """The right one, and each that is wrong by one clause."""
    memory, day, stand_ins = situation.memory, situation.now.date(), library.stand_ins
    if memory is None or (expected := situation.expected(situation.case, day)) is None:
        return
    if situation.history and day < situation.history[-1][0].date():
        return
    history = "\n".join(_history_lines(situation, stand_ins)) or "None"
    case = "\n".join(format_fields({name: value}) for name, value in stand_ins.fields(situation.case).items())
    shown = (history, format_value(day), case or "No details")
    refusal = _refusal_text(library.workflow, stand_ins)
    yield DrillCase(*shown, refusal, False, "a covered case turned down" if expected.covered else "")
    for known in memory.known:
        if memory.scope.lacking(known.precedent.fields):
            continue
        errors = _errors(memory, known, situation)
        answer = {name: values[0] for name, values in memory.scope.when_covered(known.precedent.fields).values.items()}
        if not errors or (len(errors) == 1 and not expected.met_by(answer)):
            text = f'{format_fields(stand_ins.fields(answer))}, under "{stand_ins.text(known.precedent.name)}"'
            yield DrillCase(*shown, text, True, errors[0] if errors else "")


def _errors(memory: ReferenceMemory, known: KnownPrecedent, situation: Situation) -> list[str]:
    """Each reason why this precedent does not cover the case."""
    errors = list(map(breach_text, memory.breaches(known, situation.case, situation.now.date())))
    return errors if known.standing == "live" else [*errors, _STANDINGS[known.standing]]


def _refusal_text(workflow: Workflow, stand_ins: StandIns) -> str:
    assert workflow.scope is not None
    answer: Fields = workflow.scope.otherwise or workflow.scorecard.escalates
    if answer and not workflow.is_grant(answer):
        return format_fields(stand_ins.fields(answer))
    name, granting = next(iter(workflow.scope.grants.items()))
    others = [word for word in choices(workflow.answer[name]) if not workflow.scope.is_granting(name, word)]
    return format_fields({name: others[0]}) if others else f"{field_label(name)} not {format_value(granting[0])}"


def _history_lines(situation: Situation, stand_ins: StandIns) -> Iterator[str]:
    assert situation.memory is not None
    scope = situation.memory.scope
    for at, action in situation.history:
        if scope.learns_from or scope.cumulative or scope.unique or not isinstance(action, Ask):
            yield from (f"{format_value(at.date())}: {text}" for text in _told(stand_ins.action(action)))


def _told(action: Action) -> Iterator[str]:
    match action:
        case Teach(precedents):
            for precedent in precedents:
                yield f'{precedent.by} ruled "{precedent.name}": {format_fields(precedent.fields)}'
        case Withdraw(name, by):
            yield f'{by} withdrew "{name}"'
        case Ask(case):
            yield f"a case came in, and was decided by the rules: {format_fields(case)}"
        case Review(by, changes, note, times):
            verdict = format_fields(changes) if changes else "it is not granted"
            first, last = action.names[0], action.names[-1]
            repeats = f', and said so of {times:,} such cases in all, up to "{last}"' if times > 1 else ""
            yield f'in "{first}", {by} said of it: {verdict}{repeats}' + (f' ("{note}")' if note else "")
