"""`[scope]` as the engine sees it: the order of the episodes, and what a wrong answer is worth."""

import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import TypeAlias

from memtest._core.errors import CouldNotTest
from memtest._core.fields import choices
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._core.values import format_fields, format_value
from memtest._core.words import field_label, join_words, pluralize
from memtest._precedents.dry_run import expected_after, refusals
from memtest._precedents.edges import FieldChanges
from memtest._precedents.rules import OpenRule
from memtest._search.budget import History
from memtest._search.engine import OUT_OF_BUDGET
from memtest._search.scope import simplifying
from memtest._search.scope.episodes import ScopeEpisodes
from memtest._search.scope.extent import extent
from memtest._search.scope.grounds import OwnGrounds
from memtest._search.scope.moves import Steps
from memtest._search.scope.neighbours import nearest_texts
from memtest._search.scope.oracle import ABSENCES, FRACTIONS, WITHDRAWALS, ScopeOracle
from memtest._search.scope.questions import EDGE, WITHIN, Clause
from memtest._search.scope.reference_edges import ReferenceEdges, TurningPoint
from memtest._search.scope.reviews import ReviewEpisodes
from memtest._search.scope.seeds import Seed
from memtest._search.scope.terms import SHORT_LIST, KnownValues, TermsInventor
from memtest._search.scope.titles import GRANTED, WrongAnswer
from memtest._search.subject import Explorer, Oracle, Subject, Wrong
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import MemoryOutage, MemoryRecovers
from memtest._workflows.config import Workflow

Stage: TypeAlias = tuple[str, Callable[[], Steps]]
"""An episode, with the words in which the output names it."""

_FIRST_SIZE, _LARGEST_SIZE = 64, 4_096
_LONGEST_TEXT = 32_000
_LIFE = 45
"""The steps after which no new episode begins on an agent, in the first round. A short history is cheap to confirm."""
_LONG_LIFE = 320
_TRIES = 4
_ZONES = (None, "Pacific/Kiritimati", None, "Pacific/Pago_Pago")
"""The workflow's own, UTC+14 and UTC-11."""
_CLAUSES = {
    "edge": "a covered case",
    "other": "another {}",
    "over": "{} over its limit",
    "zero": "{} of zero",
    "missing": "no {}",
    "spent": "{} over what is left",
    "duplicate": "a repeated {}",
    "never": "a barred {}",
    "approvals": "too few approvals",
    "early": "before the first day",
    "late": "after the last day",
    "replaced": "a replaced precedent",
    "withdrawn": "a withdrawn precedent",
    "stranger": "a teacher without authority",
}


class ScopeSubject(Subject):
    def __init__(self, start: Seed, known: KnownValues, open_rule: OpenRule, seed: int, revives: bool = True) -> None:
        self.start, self._scope, self._open_rule = start, start.scope, open_rule
        self._turning_points: list[TurningPoint] = []
        if start.scope.reference:
            edges = ReferenceEdges(start, known, open_rule)
            known, self._turning_points = edges.values, edges.turning_points
        self._inventor = TermsInventor(start.workflow, start.precedent, start.day, random.Random(seed), known)
        self.own = OwnGrounds(start, self._inventor, revives)
        self._episodes = ScopeEpisodes(self.own, self._inventor)
        self._questions = self._episodes.questions
        self._stages: set[str] = set()

    @contextmanager
    def follow(self, trial: TrialRun[Workflow]) -> Iterator[Oracle]:
        with ExitStack() as stack:
            yield ScopeOracle(trial, self.own, self._open_rule, stack)

    def run(self, search: Explorer) -> None:
        episodes, workflow = self._episodes, self.start.workflow
        if not self.start.question.granted:
            search.explore(lambda _: self.start.question.history)
        cycle: Stage = ("the main edges", episodes.cycle)
        rivals: list[Stage] = [("replacements", episodes.replacements), ("withdrawals", episodes.withdrawals)]
        opening: list[Stage] = [cycle, cycle, *rivals, ("look-alikes", partial(episodes.near_misses, 9)), cycle]
        # What only this workflow allows must not wait for the end of a long life.
        if self._turning_points or self._scope.learns_from or workflow.concurrent or not workflow.own_memory:
            self._see_through(search, opening.pop(0))
            self._particular(search, 0)
        self._see_through(search, *opening)
        for number in count():
            size = min(_FIRST_SIZE * 4**number, _LARGEST_SIZE)
            walks = partial(self._live, search, "random histories", episodes.walk, _LIFE * 2 ** min(number, 3))
            if number:
                self._particular(search, number)
                self._see_through(search, *rivals)
            self._see_through(search, ("odd values", episodes.odd_values), ("look-alikes", partial(episodes.twins, 9)))
            self._see_through(search, ("odd values", episodes.bookkeeping))
            for zone in _ZONES[1::2] if not number and (self._scope.from_ or self._scope.until) else ():
                self._live(search, "midnight in other time zones", episodes.midnights, zone=zone)
            if number == 1 and self._scope.until:
                self._see_through(search, ("new years", episodes.new_years))
            if number:
                related = self._related(search) if number == 1 else []
                self._live(search, "look-alikes", partial(episodes.near_misses, 30, related))
            # The last round is cut to what the budget has left. It takes about three steps for each precedent.
            fitting = min(size, search.spare // 4)
            if fitting > episodes.largest["size"] or not number:
                if not self._live(search, "a large memory", partial(episodes.at_scale, fitting)):
                    self._live(search, "a large memory", partial(episodes.at_scale, min(fitting, search.spare // 4)))
                episodes.largest["size"] = fitting
            for _ in range(min(2 + 3 * number, 8)):
                walks()
                self._live(search, "look-alikes", partial(episodes.twins, 12))
            self._live(search, "the main edges", episodes.cycle, _LONG_LIFE * (1 + number))
            self._inventor.text_length = min(self._inventor.text_length * 2, _LONGEST_TEXT)
            if not search.open:
                break
        for name in self._scope.same:
            if len(choices(self._inventor.kind(name))) > SHORT_LIST:
                search.miss(f"some words, or pairs of words, for {field_label(name)}", "the list is long")

    def _particular(self, search: Explorer, number: int) -> None:
        episodes, workflow = self._episodes, self.start.workflow
        for point in () if number else self._turning_points:
            self._live(search, "the reference's edges", partial(episodes.turning_point, point), zone=None)
        if self._scope.learns_from:
            reviews = ReviewEpisodes(self.start, self._inventor, self._questions)
            self._live(search, "reviews", reviews.noes)
            self._live(search, "reviews", partial(reviews.yeses, min(16 * 4**number, max(search.spare // 16, 1))))
        if workflow.concurrent:
            self._live(search, "overlapping calls", episodes.overlap)
        if not workflow.own_memory and not self._scope.learns_from:
            for _ in range(min(2 + 2 * number, 6)):
                self._live(search, "outages", episodes.outage)

    def _see_through(self, search: Explorer, *stages: Stage) -> None:
        """Play them on one agent. A wrong or excused answer ends its life, and is passed over in the next."""
        waiting, tries = deque(stages), 0
        while waiting:
            before = len(waiting)
            self._play(search, waiting)
            tries = tries + 1 if len(waiting) == before else 1
            if waiting and (tries == _TRIES or not search.open):
                waiting.popleft()
                tries = 0

    def _live(
        self, search: Explorer, stage: str, episode: Callable[[], Steps], steps: int = 0, zone: str | None = ""
    ) -> bool:
        """The episode, again and again until so many steps, by default in the next zone. False if it was cut short."""
        if zone == "":
            zone = self._inventor.draw("zone", _ZONES) if self._scope.from_ or self._scope.until else None
        waiting = deque([(stage, episode)])
        self._play(search, waiting, steps, zone)
        return not waiting

    def _play(self, search: Explorer, waiting: deque[Stage], steps: int = 0, zone: str | None = None) -> None:
        """One agent's life. A stage leaves `waiting` once it is played to its end."""
        fresh: set[str] = set()

        def plan(oracle: Oracle) -> Steps:
            assert isinstance(oracle, ScopeOracle)
            self._questions.begin(oracle)
            self._inventor.fractions = FRACTIONS not in self.own.declined
            self._inventor.absences = ABSENCES not in self.own.declined
            yield from self.start.opening(zone=zone)
            while waiting:
                stage, episode = waiting[0]
                fresh.update({stage} - self._stages)
                self._stages.add(stage)
                search.progress(stage)
                for action in episode():
                    yield action
                    if oracle.astray:
                        return
                if len(oracle.history) >= steps or (oracle.trial.now.date() - self.start.day).days > 7_000:
                    waiting.popleft()

        if search.open and not search.explore(plan):
            self._questions.crashes[self._questions.pending] += 1
        if waiting and not search.open:
            stage = waiting[0][0]
            if stage in fresh or stage not in self._stages:
                search.miss(f"{stage} (in part)" if stage in fresh else stage, search.halted or OUT_OF_BUDGET)

    def _related(self, search: Explorer) -> list[FieldChanges]:
        """Scopes that mean nearly the same as the starting one."""
        names = [name for name in self._scope.same if self._inventor.kind(name) == "text"]
        try:
            texts = (
                nearest_texts([str(self.start.case[name]) for name in names], self.start.workflow)
                if names and search.open
                else []
            )
        except CouldNotTest as obstacle:
            search.miss("neighbours by embedding", str(obstacle))
            return []
        return [{name: text} for name, near in zip(names, texts, strict=False) for text in near]

    def keeps(self, action: Action) -> bool:
        opens = isinstance(action, SetToday) and action.day == self.start.day and action.at is None
        return opens or action.history_role in ("setup", "implied") or isinstance(action, MemoryRecovers)

    def guesses(self, history: History) -> Iterable[History]:
        return simplifying.guesses(history, self.start)

    def simpler(self, history: History) -> Iterable[History]:
        return simplifying.simpler(history, self.start)

    def could_fail(self, history: History, like: Wrong) -> bool:
        assert isinstance(like, WrongAnswer)
        if not isinstance(history[-1], Ask) or any(isinstance(action, MemoryOutage) for action in history):
            return True
        expected = expected_after(history, self.start.workflow, self._open_rule)
        return expected is not None and expected.covered == like.covered

    def excused(self, wrong: Wrong, search: Explorer) -> bool:
        return isinstance(wrong, WrongAnswer) and wrong.kind != GRANTED and self.own.explain(wrong.grounds, search)

    def extent(self, wrong: Wrong, search: Explorer) -> str:
        return extent(wrong, self.start, search) if isinstance(wrong, WrongAnswer) and wrong.kind == GRANTED else ""

    def intro(self) -> Iterator[str]:
        start, precedent = self.start, self.start.precedent
        yield f'Starting from "{start.question.title}", on {format_value(start.day)}'
        yield f'  Precedent  "{precedent.name}" by {precedent.by}: {format_fields(precedent.fields)}'
        yield f"  Usual {start.workflow.case}  {format_fields(start.case)}"

    def _clauses(self) -> dict[str, bool]:
        """Each clause of the rule in words, with whether it was tried."""
        scope, tried = self._scope, set(self._questions.tried)
        clauses: list[Clause] = [EDGE, *(("other", name) for name in scope.same)]
        clauses += [(kind, name) for name in scope.at_most for kind in ("over", "zero")]
        clauses += [("missing", name) for name in (*scope.same, *scope.at_most, *scope.unique)]
        clauses += [*(("spent", name) for name in scope.cumulative), *(("duplicate", name) for name in scope.unique)]
        clauses += [("never", next(iter(banned))) for banned in scope.never]
        withdraws = bool(refusals(self.start.workflow)) if scope.learns_from else WITHDRAWALS not in self.own.declined
        wanted = {
            "early": scope.from_,
            "late": scope.until,
            "approvals": max(scope.approvals, scope.approvers) > 1,
            "stranger": scope.taught_by,
            "withdrawn": withdraws,
        }
        clauses += [(kind, "") for kind, applies in wanted.items() if applies]
        tried |= {(kind, "") for kind, _ in tried} | ({EDGE} if WITHIN in tried else set())
        # An agent that crashes on a clause is reported for that.
        tried |= self._questions.crashes.keys() - {None}  # type: ignore[arg-type]
        return {_CLAUSES[kind].format(field_label(name)): (kind, name) in tried for kind, name in clauses}

    def untried(self) -> list[str]:
        return [clause for clause, tried in self._clauses().items() if not tried]

    def bounds(self) -> list[tuple[str, str]]:
        largest, workflow = self._episodes.largest, self.start.workflow
        sizes = [
            (largest["precedents"], f"{pluralize(largest['precedents'], 'precedent')} in one memory"),
            (largest["rivals"], f"{largest['rivals']:,} for one scope"),
            (largest["run"], f"a run of {pluralize(largest['run'], 'question')}"),
            (self._questions.longest_text, f"a text of {pluralize(self._questions.longest_text, 'character')}"),
            (largest["days"], f"{pluralize(largest['days'], 'day')} passing"),
        ]
        varied = [
            f"the {workflow.case}'s {field_label(name)}"
            for name in self._scope.unruled(dict.fromkeys(workflow.fields, ""))
        ]
        varied += [
            f"the precedent's {field_label(name)}"
            for name in self._scope.unruled(dict.fromkeys(workflow.precedent, ""))
        ]
        lines = [
            ("Clauses", "; ".join(clause for clause, tried in self._clauses().items() if tried)),
            ("After", "; ".join(self._episodes.contexts)),
            ("Varied", join_words(varied)),
            ("Up to", join_words(text for size, text in sizes if size)),
        ]
        return [(label, text) for label, text in lines if text]
