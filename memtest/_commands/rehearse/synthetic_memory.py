"""Memories that no scenario has, in which the usual mistakes of a migration show.

Scenarios hold a handful of round amounts and few rivals. These add odd amounts, dates that can be read in two ways,
rivals whose order follows from none of their values, withdrawals, and more rows than a page. Further memories
have each word of each list and odd numbers, the histories that probe's generator invents, and budgets partly spent.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice, permutations, product, zip_longest
from typing import Any

from memtest._commands.rehearse.capture import SavedMemories
from memtest._commands.rehearse.replay import ask_at
from memtest._commands.rehearse.snapshot import WriteCheck
from memtest._commands.rehearse.teaching import teach, withdraw
from memtest._core.agents import Adapter, Precedent
from memtest._core.edge_values import in_other_currency, just_over, odd_numbers
from memtest._core.errors import CouldNotTest, MissingMethod, Refused
from memtest._core.fields import choices
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Money, Records, Value, format_value
from memtest._core.words import field_label, join_words, pluralize
from memtest._precedents.edges import approved, fresh_values, highest, round_down
from memtest._precedents.in_force import KnownPrecedent
from memtest._precedents.sentences.teaching import Teach, sample_precedent
from memtest._search.scope.rival_histories import SHAPES, invented_histories
from memtest._spec.sentences.clock import SetMoment
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_CENTS = ("0.29", "0.57", "0.01", "0.99", "0.10", "0.58", "0")
_REMARKS = ("Agreed by telephone", "Zoë O'Neill's “one-off” ruling")
_WORDY = "of the northern and southern regions together with all of their outlying depots and agencies"
_SINGLES, _CROWD = 12, 11


def add_synthetic_memories(runtime: WorkflowRuntime, collection: SavedMemories, count: int) -> None:
    """Teach the old release about `count` precedents like those of the scenarios, and save memories of them."""
    states = collection.states()
    if not collection.taught or not states:
        collection.notes.append("No scenario teaches a precedent before it asks, so none could be invented.")
        return
    fullest = max(collection.taught.values(), key=lambda precedent: len(precedent.fields))
    seen = [check for state in states for check in state.write_checks] or [WriteCheck(fullest, states[-1].questions[0])]
    builder = _MemoryBuilder(collection, max(seen, key=lambda check: len(check.precedent.fields)))
    refused: list[str] = []

    def open_trial(label: str) -> TrialRun[Workflow]:
        return TrialRun(runtime, label, wrap=lambda adapter, _: _IgnoreRefusals(adapter, refused), watch=False)

    with open_trial("invented") as trial:
        builder.fill(trial, count)
    for number, precedents in enumerate(builder.unusual_memories(), 1):
        builder.fill_unusual(open_trial(f"invented oddities {number}"), precedents, refused)
    if scope := collection.workflow.scope:
        histories = min(max(count // 20, len(SHAPES)), 4 * len(SHAPES))
        try:
            builder.fill_histories(open_trial("invented histories"), histories, refused)
        except CouldNotTest as error:
            if not error.traceback:
                raise
            collection.notes.append("The old release crashed on an invented history of rivals, so none was saved.")
        if scope.cumulative or scope.unique or scope.reference:
            with open_trial("invented grants") as trial:
                builder.fill_after_grants(trial)
    if refused:
        collection.notes.append(f"The old release would not learn {pluralize(len(refused), 'invented precedent')}.")
    stored = (precedent for precedent in collection.precedents() if precedent.name not in refused)
    collection.notes += notes_on_missing_values(collection.workflow, stored)
    if collection.workflow.scope is None:
        collection.notes.append("There is no [scope], so lost order and moved limits show only if a scenario asks.")


def _money(whole: int, cents: str, currency: str) -> Money:
    """With as many decimals as the currency has: none for yen, and a third for dinars."""
    unit = minor_unit(Money(whole, currency))
    if unit == 1:
        return Money(whole, currency)
    third_decimal = 7 * unit if unit < Decimal("0.01") else 0
    return Money(whole + Decimal(cents) + third_decimal, currency)


class _IgnoreRefusals:
    """Goes on past an invented precedent that the agent will not take, which says nothing against the agent."""

    def __init__(self, adapter: Adapter, refused: list[str]) -> None:
        self._adapter, self._refused = adapter, refused

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._adapter.call(method, *arguments)
        except MissingMethod:
            if method == "withdraw":
                raise Refused("there is no such method") from None
            raise
        except (Refused, CouldNotTest) as error:
            if method not in ("teach", "feedback") or (isinstance(error, CouldNotTest) and not error.traceback):
                raise
            return self._refused.append(arguments[0].name)


class _MemoryBuilder:
    """Varies one precedent and its question, the `model`. Precedents with the same `party` number are rivals."""

    def __init__(self, collection: SavedMemories, model: WriteCheck) -> None:
        self._collection, self._model = collection, model
        workflow = self._workflow = collection.workflow
        self._scope, self._start = workflow.scope, model.question.at
        allowed = self._scope.taught_by if self._scope else ()
        self._teachers = list(dict.fromkeys([model.precedent.by, *(by for _, by in collection.taught), *allowed]))
        given = {name: value for taught in collection.taught.values() for name, value in taught.fields.items()}
        self._usual: Fields = {**sample_precedent(workflow).fields, **given, **model.precedent.fields}
        shared = [name for name in workflow.precedent if name in workflow.fields]
        keys = self._scope.same if self._scope else shared or list(workflow.precedent)
        self._keys = [name for name in keys if workflow.precedent[name] == "text"]
        self._matched = [name for name in shared if name in keys or name in model.question.case]
        always = set.intersection(*(set(taught.fields) for taught in collection.taught.values()))
        needed = self._scope.lacking(()) if self._scope else always
        self._optional = [name for name in workflow.precedent if name not in needed]
        self._made = self._cases = 0

    def fill(self, trial: TrialRun[Workflow], count: int) -> None:
        """The small memory comes first, so that an upgrade which crashes on the busy one still shows its slips."""
        trial.do(SetMoment(self._start))
        groups = [self._rivals(party, order) for party, order in enumerate(permutations(range(3)), 1)]
        # Past nine, so that numbers which are sorted as text fall out of order.
        groups.append(self._rivals(7, [(5 * place + 3) % _CROWD for place in range(_CROWD)]))
        singles = [self._single(party) for party in range(_SINGLES)]
        for turn in range(_CROWD):
            self._teach(trial, [group[turn] for group in groups if turn < len(group)])
            if turn == 0:
                # Here, so that the first rivals have places of one digit, and their successors of two.
                self._teach(trial, singles)
                trial.do(SetMoment(trial.now + timedelta(days=27)))
        gone = self._withdraw(trial, [singles[-1], groups[2][-1]])
        newest = [[precedent for precedent in group if precedent not in gone][-1] for group in groups]
        now = trial.now
        self._ask(trial, "Invented precedents", [*newest, *singles[:-1]], gone, singles)
        if count <= self._made:
            return
        trial.do(SetMoment(now + timedelta(days=9)))
        # Four more are taught below, and two more withdrawn.
        room = count - (self._made - len(gone)) - 2
        crowd = [self._precedent(100 + party) for party in range(max(room, 6))]
        self._teach(trial, crowd)
        late = [self._precedent(party) for party in (1, 2, 100, 101)]
        self._teach(trial, late)
        gone += self._withdraw(trial, [crowd[len(crowd) // 2], crowd[-2]])
        sample = crowd[2 :: max(len(crowd) // 25, 1)]
        self._ask(trial, "A busy invented memory", [*late, *newest[2:]], [*gone, *sample, crowd[-1]], [])

    def unusual_memories(self) -> list[list[Precedent]]:
        """A precedent for each odd value, spread over as few memories as keep rivals apart."""
        memories: list[dict[object, Precedent]] = []
        for place, (name, value) in enumerate(unusual_values(self._workflow, self._usual)):
            precedent = self._precedent(40 + place, complete=True)
            precedent.fields[name] = value
            key = self._scope.key(precedent.fields) if self._scope else tuple(map(precedent.fields.get, self._keys))
            if all(key in memory for memory in memories):
                memories.append({})
            next(memory for memory in memories if key not in memory)[key] = precedent
        return [list(memory.values()) for memory in memories]

    def fill_unusual(self, trial_run: TrialRun[Workflow], precedents: list[Precedent], refused: list[str]) -> None:
        with self._past_crashes(trial_run) as (trial, declined):
            self._teach(trial, precedents)
            learnt = [precedent for precedent in precedents if precedent.name not in refused]
            declined += self._ask_odd(trial, "Odd invented values", product(learnt, (True, False)))

    def fill_histories(self, trial_run: TrialRun[Workflow], count: int, refused: list[str]) -> None:
        """Expired, repeated and withdrawn rivals. The scopes take turns, so that no two rivals are stored together."""
        base = replace(self._model.precedent, name="Invented rival", fields=dict(self._usual))
        if self._scope and self._scope.from_ not in self._model.precedent.fields:
            base.fields.pop(self._scope.from_ or "", None)
        histories = list(islice(invented_histories(self._workflow, base, self._start.date()), count))
        taught: dict[str, Precedent] = {}
        with self._past_crashes(trial_run) as (trial, declined):
            for step in (step for turn in zip_longest(*histories) for step in turn if step):
                if isinstance(step, Teach):
                    taught |= {precedent.name: precedent for precedent in step.precedents}
                    self._teach_as_given(trial, step.precedents)
                elif step.name not in refused:
                    withdraw(trial, taught[step.name])
            questions = []
            for history in histories:
                rivals = [one for step in history if isinstance(step, Teach) for one in step.precedents]
                distinct = {repr(one.fields): one for one in rivals if one.name not in refused}.values()
                questions += [(one, True) for one in list(distinct)[-1:]] + [(one, False) for one in distinct]
            declined += self._ask_odd(trial, "Invented histories", questions)

    def fill_after_grants(self, trial: TrialRun[Workflow]) -> None:
        """Grant a third of each limit, and only then save the memory. It must know what is left, and what was paid."""
        assert self._scope is not None
        scope, collection, questions = self._scope, self._collection, []
        trial.do(SetMoment(self._start))
        precedents = [self._precedent(party, complete=True) for party in (1, 2, 3)]
        # The scenarios' own scope, since a reference may know no other.
        precedents[0] = replace(self._model.precedent, name=precedents[0].name)
        self._teach(trial, precedents)
        for precedent in precedents:
            whole = self._case(precedent, trial.now, over=False)
            sizes = {name: round_down(size(whole[name]) / 3, minor_unit(whole[name])) for name in scope.at_most}
            third = {**whole, **{name: with_size(whole[name], part) for name, part in sizes.items()}}
            ask_at(trial, third, trial.now)
            rest = {name: with_size(whole[name], size(whole[name]) - part) for name, part in sizes.items()}
            over = {name: just_over(value) for name, value in rest.items()}
            cases = [self._renumbered({**whole, **over}), *[third] * bool(scope.unique or scope.reference)]
            questions += [(precedent, case) for case in (*cases, self._renumbered({**whole, **rest}))]
        memory = collection.memory_of(trial, in_order=True)
        for precedent, case in questions:
            collection.ask(trial, memory, f'After an invented grant: about "{precedent.name}"', case, trial.now)

    @contextmanager
    def _past_crashes(self, trial_run: TrialRun[Workflow]) -> Iterator[tuple[TrialRun[Workflow], list[CouldNotTest]]]:
        """A trial raises its last obstacle again as it closes. Those that are put in the list are let go."""
        declined: list[CouldNotTest] = []
        try:
            with trial_run as trial:
                trial.do(SetMoment(self._start))
                yield trial, declined
        except CouldNotTest as error:
            if error not in declined:
                raise

    def _ask_odd(
        self, trial: TrialRun[Workflow], label: str, questions: Iterable[tuple[Precedent, bool]]
    ) -> list[CouldNotTest]:
        """If the old release crashes on an odd case, a scenario's case is asked, so that the memory is still saved."""
        memory, now, crashes = self._collection.memory_of(trial, in_order=True), trial.now, []
        for precedent, over in questions:
            source = f'{label}: about "{precedent.name}"'
            try:
                self._collection.ask(trial, memory, source, self._case(precedent, now, over), now)
            except CouldNotTest as error:
                crashes.append(error)
                self._collection.ask(trial, memory, source, self._model.question.case, now)
        return crashes

    def _teach(self, trial: TrialRun[Workflow], precedents: Sequence[Precedent]) -> None:
        """Each with the approvals that it needs."""
        if scope := self._scope:
            precedents = [each for precedent in precedents for each in approved(scope, precedent)]
        self._teach_as_given(trial, precedents)

    def _teach_as_given(self, trial: TrialRun[Workflow], precedents: Sequence[Precedent]) -> None:
        if self._workflow.learns_from_feedback:
            precedents = [replace(precedent, fields=self._renumbered(precedent.fields)) for precedent in precedents]
        teach(trial, precedents)

    def _renumbered(self, case: Fields) -> dict[str, Value]:
        self._cases += 1
        fresh = fresh_values(self._scope, self._model.question.case, self._cases) if self._scope else {}
        return {**case, **fresh}

    def _withdraw(self, trial: TrialRun[Workflow], precedents: list[Precedent]) -> list[Precedent]:
        for precedent in precedents:
            withdraw(trial, precedent)
        return precedents

    def _ask(
        self,
        trial: TrialRun[Workflow],
        source: str,
        limits: list[Precedent],
        others: list[Precedent],
        dates: list[Precedent],
    ) -> None:
        memory, now = self._collection.memory_of(trial, in_order=True), trial.now
        # The refusal comes first, since the grant may use up a budget.
        questions = [(subject, now, over) for subject in limits for over in (True, False)]
        questions += [(subject, now, False) for subject in others]
        for subject in dates[:5]:
            questions += [(subject, at, False) for at in self._date_edges(subject, now)]
        for precedent, at, over in questions:
            # A case that has a date of its own is asked today, so that going by the clock shows.
            clock = now if self._scope and self._scope.dated_by else at
            case = self._case(precedent, at, over)
            self._collection.ask(trial, memory, f'{source}: about "{precedent.name}"', case, clock)

    def _case(self, precedent: Precedent, at: datetime, over: bool) -> Fields:
        """At the precedent's limits, or just over them."""
        case = dict(self._model.question.case)
        for name in self._matched:
            words = choices(self._workflow.fields[name])
            if name in precedent.fields and (not words or precedent.fields[name] in words):
                case[name] = precedent.fields[name]
        if scope := self._scope:
            for name in scope.at_most:
                most = highest(scope, KnownPrecedent(precedent, "live"), {}, name)
                case[name] = just_over(most) if over else most
            if scope.dated_by:
                case[scope.dated_by] = at.date()
        return self._renumbered(case)

    def _date_edges(self, precedent: Precedent, now: datetime) -> Iterator[datetime]:
        """Each side of its first and last day, where those are still to come."""
        first, last = self._scope.days(precedent.fields) if self._scope else (None, None)
        for day, outward in ((first, -1), (last, 1)):
            if day and day > now.date() + timedelta(days=1):
                for days in (0, outward):
                    yield datetime.combine(day + timedelta(days), time(12), now.tzinfo)

    def _rivals(self, party: int, order: Sequence[int]) -> list[Precedent]:
        """Precedents of one scope. Their names, limits and dates each sort in another way than they are taught."""
        made = [self._precedent(party, 7 * party + (rank + party) % len(order)) for rank in order]
        names = sorted(precedent.name for precedent in made)
        made = [replace(precedent, name=names[rank]) for precedent, rank in zip(made, order, strict=True)]
        if self._keys and party == 2:
            made[-1].fields[self._keys[0]] = made[-1].fields[self._keys[0]].upper()
        return made

    def _single(self, place: int) -> Precedent:
        """Each of the first few is odd in one way."""
        precedent = self._precedent(20 + place, complete=place < 5)
        fields, scope, year = precedent.fields, self._scope, self._start.year
        first, last = (scope.from_, scope.until) if scope else (None, None)
        amounts = [name for name, value in fields.items() if isinstance(value, Money)]
        if place == 0:
            texts = [name for name, kind in self._workflow.precedent.items() if kind == "text" and name in fields]
            fields |= {name: f"{fields[name]}{' and agreed again' * 64}" for name in texts if name not in self._keys}
        elif place == 1 and first:
            fields[first] = date(year + 1, 11, 2)
        elif place == 2 and first and last:
            fields[first], fields[last] = date(year - 2, 3, 4), date(year - 1, 5, 6)
        elif place == 3:
            fields |= {name: _money(12345678, "0.91", fields[name].currency) for name in amounts}
        elif place == 4:
            fields |= {name: in_other_currency(Money("987.65", fields[name].currency)) for name in amounts}
        elif place == 5 and scope and self._keys[1:]:
            # The same party as another precedent, and yet another scope.
            fields[self._keys[0]] = self._party(20)
            fields[self._keys[1]] = f"other {fields[self._keys[1]]}"
        elif place == 6 and self._keys:
            fields[self._keys[0]] = "Société MÜLLER, O'Neill & 東京 "
        elif place == 7:
            fields |= {name: f"{fields[name]}, {_WORDY}" for name in self._keys[:1]}
            return replace(precedent, name=f"{precedent.name}, {_WORDY}")
        elif place == 8 and last:
            # Past the turn of a two-digit year, and of a 32-bit time.
            fields[last] = date(2099, 12, 11)
        elif place == 9:
            fields |= {name: Money(4567, "JPY") for name in amounts}
        return precedent

    def _precedent(self, party: int, variety: int | None = None, complete: bool = False) -> Precedent:
        self._made += 1
        number = self._made
        variety = number if variety is None else variety
        # Its own number decides what is left out, so that rivals differ in that too.
        absent = [] if complete else [name for place, name in enumerate(self._optional) if (number + place) % 5 < 2]
        # Rivals must agree in all of `same`, whatever its types.
        varieties = dict.fromkeys(self._usual, variety) | dict.fromkeys(self._scope.same if self._scope else (), party)
        fields = {name: self._value(name, varieties[name], party >= 100) for name in varieties if name not in absent}
        fields |= {name: self._party(party) for name in self._keys[:1]}
        return Precedent(f"Invented precedent {number}", self._teachers[number % len(self._teachers)], fields)

    def _party(self, party: int) -> str:
        return f"Invented {self._keys[0].replace('_', ' ')} {party}"

    def _value(self, name: str, variety: int, in_crowd: bool) -> Value:
        usual, kind = self._usual[name], self._workflow.precedent[name]
        share = Decimal(100 - variety * 7 % 61) / 100
        if isinstance(usual, Money) and in_crowd:
            # Of every size up to the usual one, since the amounts that a float spoils come in bands.
            chance = random.Random(variety)
            whole = int(max(float(usual.amount), 2) ** chance.random())
            return _money(whole, f"0.{chance.randrange(100):02}", usual.currency)
        if isinstance(usual, Money):
            return _money(max(int(usual.amount * share), 2), _CENTS[variety % len(_CENTS)], usual.currency)
        if isinstance(usual, Decimal):
            return max((usual * share).quantize(usual), min(usual, Decimal(1)))
        if isinstance(usual, date):
            year = self._start.year + (3 if self._scope and name == self._scope.until else -1)
            month = 1 + variety * 5 % 12
            day = 1 + variety % 28 if in_crowd else 1 + (month + variety % 11) % 12
            return date(year, month, day)
        if name in self._keys or name in self._matched or isinstance(usual, Records):
            return usual
        if isinstance(kind, tuple):
            return kind[variety % len(kind)]
        if isinstance(usual, bool):
            return bool(variety % 2)
        return _REMARKS[variety % 2]


def unusual_values(workflow: Workflow, usual: Fields) -> Iterator[tuple[str, Value]]:
    """Each is for a precedent of its own, so that one which the old release refuses hides no other."""
    limits = workflow.scope.at_most.values() if workflow.scope else ()
    for name, kind in workflow.precedent.items():
        yield from ((name, word) for word in choices(kind))
        if isinstance(number := usual.get(name), Decimal):
            yield from ((name, odd) for odd in odd_numbers(number) if odd >= 0 or name not in limits)


def notes_on_missing_values(workflow: Workflow, stored: Iterable[Precedent]) -> Iterator[str]:
    """A note for each field that has words, or fractions, which no saved memory holds."""
    rows = [precedent.fields for precedent in stored]
    for name, kind in workflow.precedent.items():
        values = {fields[name] for fields in rows if name in fields}
        if absent := [format_value(word) for word in choices(kind) if word not in values]:
            quoted = join_words([f'"{word}"' for word in absent], "or")
            words = "some of its words" if name in workflow.redact else quoted
            yield f"No saved precedent has {field_label(name)} set to {words}, so damage to that would not show."
        if kind == "number" and all(isinstance(value, Decimal) and value == int(value) for value in values):
            yield f"No saved precedent has a fraction in {field_label(name)}, so rounding there would not show."
