"""Each distinct wrong grant as a scenario: the few earlier rows that bring it about, and then the case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from memtest._commands.backtest.outcomes import ReplayedCase, scope_fields, scope_key
from memtest._commands.backtest.replay import NO_BUDGET, CaseReplay, Replayer
from memtest._commands.stand_ins import NoStandIn, StandIns
from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import latest_answer
from memtest._core.io.atomic import replacing
from memtest._core.redaction import Redactor
from memtest._core.steps import Action, ParsedStep
from memtest._core.trial import TrialRun
from memtest._core.words import join_words, pluralize
from memtest._precedents.examples import as_checks
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import BudgetSpent
from memtest._search.shrinker import shrink_list
from memtest._spec.problems import near_path
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._workflows.writer import scenario_lines

MARK = "# Written by memtest backtest"
_MOST_CALLS = 20_000
"""For all the shrinking together, if there is no --budget."""
_MOST_NAMED = 10

Earlier: TypeAlias = Precedent | ReplayedCase


def write_wrong_grants(
    replayer: Replayer, precedents: Sequence[Precedent], replay: CaseReplay, redactor: Redactor, output: Path
) -> list[str]:
    """Returns what to tell the user."""
    workflow, budget, name = replayer.runtime.workflow, replayer.budget, near_path(output)
    if not (positions := _distinct_wrong_grants(replay.rows, scope_fields(workflow))):
        return [f"There is no wrong grant to write to {name}."]
    last_call = budget.used + _MOST_CALLS if budget.calls == NO_BUDGET else budget.calls
    shrinker = _GrantShrinker(replayer, precedents, replay, StandIns(workflow, redactor), last_call)
    scenarios: list[list[str]] = []
    left_out: dict[str, list[str]] = {}
    for done, position in enumerate(positions):
        replayer.progress.show("Shrinking the wrong grants", f"{done:,} of {len(positions):,}")
        try:
            scenarios.append(shrinker.scenario(position))
        except _NotWritten as reason:
            left_out.setdefault(str(reason), []).append(str(replay.rows[position].past.row))
    notes = []
    if scenarios:
        with replacing(output) as file:
            file.write(f"{MARK}\nFeature: Wrong grants in a backtest\n")
            file.writelines("\n" + "\n".join(lines) + "\n" for lines in scenarios)
        notes.append(f"Wrote {pluralize(len(scenarios), 'scenario')} to {name}.")
    for why, rows in left_out.items():
        named = rows[:_MOST_NAMED] + ([f"{len(rows) - _MOST_NAMED:,} more"] if rows[_MOST_NAMED:] else [])
        notes.append(f"No scenario for {'rows' if rows[1:] else 'row'} {join_words(named)}: {why}.")
    return notes


def _distinct_wrong_grants(rows: Sequence[ReplayedCase], names: tuple[str, ...]) -> list[int]:
    """The position of the first for each cause and scope. Every cause has its turn before any has a second."""
    first: dict[object, tuple[int, int]] = {}
    turns = Counter[str]()
    for position, row in enumerate(rows):
        if row.outcome == "wrong grant" and (key := (row.cause, scope_key(row.past.case, names))) not in first:
            turns[row.cause] += 1
            first[key] = turns[row.cause], position
    return [position for _, position in sorted(first.values())]


class _NotWritten(Exception):
    """Its message says why."""


@dataclass(frozen=True)
class _GrantShrinker:
    """Each try runs the very steps that would be written, on a fresh agent."""

    replayer: Replayer
    precedents: Sequence[Precedent]
    replay: CaseReplay
    stand_ins: StandIns
    last_call: int

    def scenario(self, position: int) -> list[str]:
        row, workflow = self.replay.rows[position], self.replayer.runtime.workflow
        assert workflow.scope is not None
        try:
            earlier = next((guess for guess in self._guesses(position) if self._is_granted(guess, row)), None)
            if earlier is None:
                hidden = " with stand-ins for the redacted values" if workflow.redact else ""
                raise _NotWritten(f"the agent did not grant it again{hidden}")
            earlier = shrink_list(earlier, lambda fewer: self._is_granted(fewer, row))
        except BudgetSpent:
            raise _NotWritten("the calls ran out. Allow more with --budget") from None
        except NoStandIn:
            raise _NotWritten("it would show a redacted amount, date or listed word") from None
        scope, expected = workflow.scope, workflow.scope.when_not_covered()
        assert expected is not None
        telling = next(name for name in scope.grants if not scope.is_granting(name, row.past.right.get(name)))
        rows = [str(one.past.row) for one in earlier if isinstance(one, ReplayedCase)]
        after = f", after {'rows' if rows[1:] else 'row'} {join_words(rows)}" if 0 < len(rows) <= _MOST_NAMED else ""
        title = f"Row {row.past.row} is not granted{after} ({row.cause})"
        steps: list[ParsedStep] = [*self._actions(earlier, row), *as_checks(expected, telling)]
        return list(scenario_lines(title, ["hostile", "critical"], steps, workflow))

    def _guesses(self, position: int) -> Iterator[list[Earlier]]:
        """Histories that may be enough, shortest first: none, its own scope, and ever more of the latest rows."""
        names, rows = scope_fields(self.replayer.runtime.workflow), self.replay.rows
        key = scope_key(rows[position].past.case, names)
        answered = [row for row in rows[:position] if row.outcome != "could not test"]
        own: list[Earlier] = [one for one in self.precedents if scope_key(one.fields, names) == key]
        own += [row for row in answered if scope_key(row.past.case, names) == key]
        everything: list[Earlier] = [*self.precedents, *answered]
        yield []
        for history in (own, everything):
            count = 1
            while count < len(history):
                yield history[-count:]
                count *= 4
            yield history

    def _actions(self, earlier: Sequence[Earlier], row: ReplayedCase) -> list[Action]:
        precedents = [one for one in earlier if isinstance(one, Precedent)]
        today = self.replay.rows[0].past.day if precedents else None
        actions: list[Action] = [SetToday(today)] if today else []
        actions += [Teach((precedent,)) for precedent in precedents]
        for one in [*(one for one in earlier if isinstance(one, ReplayedCase)), row]:
            if one.past.day != today:
                actions.append(SetToday(today := one.past.day))
            actions.append(Ask(one.past.case))
            if self.replay.reviews and one is not row:
                # Never "confirms", whose meaning would change with the agent's answer.
                actions.append(Review(one.past.by, one.past.right, may_refuse=one.refused))
        return [self.stand_ins.action(action) for action in actions]

    def _is_granted(self, earlier: Sequence[Earlier], row: ReplayedCase) -> bool:
        runtime, budget = self.replayer.runtime, self.replayer.budget
        actions = self._actions(earlier, row)
        if budget.used + len(actions) > self.last_call:
            raise BudgetSpent
        try:
            with TrialRun(runtime, "backtest: shrinking", wrap=budget.wrap, watch=False) as trial:
                for action in actions:
                    trial.do(action)
                return runtime.workflow.is_grant(latest_answer(trial.trace).answer)
        except BudgetSpent:
            raise
        except (CheckFailed, CouldNotTest):
            return False
