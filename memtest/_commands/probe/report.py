"""What probe found, for the terminal and as Gherkin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from memtest._core.steps import Action, ParsedStep
from memtest._core.values import Fields, format_fields, format_value
from memtest._core.words import join_words, one_line, pluralize
from memtest._precedents.examples import as_checks
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach
from memtest._search.runner import JudgedAnswer
from memtest._search.search import SearchLog
from memtest._search.seeds import Seed
from memtest._search.traits import History
from memtest._spec.grammar import pairs_text
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask, AskUsual, DefineUsual
from memtest._workflows.config import Workflow
from memtest._workflows.writer import scenario_lines, sentence

MARK = "# Written by memtest probe"
_MOST_LINES = 14


@dataclass(frozen=True)
class ProbeScenario:
    """A scenario to be told of or written. `answer` has its history."""

    title: str
    answer: JudgedAnswer
    owed: bool
    failures: int = 0
    runs: int = 1
    start: Seed | None = None

    @property
    def flaky(self) -> bool:
        return 0 < self.failures < self.runs


@dataclass(frozen=True)
class ProbeReporter:
    workflow: Workflow
    scope: Scope
    telling: str
    """The field of `grants` by which a refusal shows."""
    secret: bool

    def start(self, start: Seed) -> Iterator[str]:
        if not self.secret:
            precedent = start.precedent
            yield one_line(f'Starting from "{start.question.title}", on {format_value(start.day)}')
            yield one_line(f'  Precedent  "{precedent.name}" by {precedent.by}: {format_fields(precedent.fields)}')
            yield one_line(f"  Usual {self.workflow.case}  {format_fields(start.case)}")
            yield ""

    def failure(self, number: int, case: ProbeScenario) -> Iterator[str]:
        verdict = "refused though covered" if case.owed else "granted though not covered"
        flaky = f"; flaky: wrong in {case.failures} of {case.runs} runs" if case.flaky else ""
        yield one_line(f"{number}. {case.title}  [{verdict}{flaky}]")
        if not self.secret:
            yield from self._steps(case.answer.history, case.start)
            yield from (one_line(f"     note      {remark}") for remark in case.answer.remarks[:3])
        wanted = self.scope.when_covered({}).describe()
        yield one_line(f"     expected  {wanted if case.owed else f'anything but {wanted}'}")
        yield one_line(f"     got       {join_words(map(format_value, case.answer.given.values()))}")
        if case.owed and case.answer.covering and case.answer.covering.revived:
            yield "     note      If a replaced precedent must stay replaced, say so in a scenario: probe follows it."
        yield ""

    def gaps(self, log: SearchLog, start: Seed | None) -> Iterator[str]:
        for reason, run in list(log.obstacles.items())[:5]:
            assert run.obstacle is not None
            histories = "1 history" if log.blocked[reason] == 1 else f"{log.blocked[reason]:,} histories"
            yield f"Could not test {histories}. " + ("The agent crashed or timed out." if self.secret else reason)
            if not self.secret:
                yield from self._steps(run.reached, start)
                yield from (f"     {line}" for line in run.obstacle.traceback.splitlines())
            yield ""
        if (more := len(log.obstacles) - 5) > 0:
            yield f"Could not test for {pluralize(more, 'other reason')}."
        for why, missed in log.unreached.items():
            if self.secret:
                why = why.partition(" (")[0]
                missed = list(dict.fromkeys("other scopes" if one.startswith("grants for") else one for one in missed))
            yield one_line(f"Not reached, since {why.rstrip('.')}: {'; '.join(missed)}.")

    def feature(self, cases: Sequence[ProbeScenario], heading: str, command: str) -> Iterator[str]:
        yield one_line(f"{MARK} {command}").rstrip()
        yield f"Feature: {heading}"
        names: dict[str, int] = {}
        for case in cases:
            name = one_line(case.title).replace("<", "‹").replace(">", "›")
            names[name] = names.get(name, 0) + 1
            yield ""
            title = name if names[name] == 1 else f"{name} ({names[name]})"
            yield from scenario_lines(title, _tags(case), self._meanings(case), self.workflow)

    def _meanings(self, case: ProbeScenario) -> list[ParsedStep]:
        usual = _usual(case.answer.history)
        meanings: list[ParsedStep] = [_as_change(action, usual) for action in case.answer.history]
        if case.owed:
            return meanings + [*as_checks(self.scope.when_covered({}))]
        return [*meanings, *(Compare(self.telling, "is not", (value,)) for value in self.scope.grants[self.telling])]

    def _steps(self, history: History, start: Seed | None) -> Iterator[str]:
        """In brief: only what differs from the starting point."""
        usual = _usual(history)
        if start and list(history[: len(opening := start.opening(start.day))]) == opening:
            history = history[len(opening) :]
        told = (self._brief(one, usual, start) for one in history if not isinstance(one, DefineUsual) or not start)
        lines = [text if (times := len(list(run))) == 1 else f"{text} ({times} times)" for text, run in groupby(told)]
        if len(lines) > _MOST_LINES:
            lines[6:-6] = [f"({len(lines) - 12} more steps)"]
        yield from (one_line(f"   {line}") for line in lines)

    def _brief(self, action: Action, usual: Fields, start: Seed | None) -> str:
        written = sentence(_as_change(action, usual), self.workflow)
        if isinstance(action, Teach) and start:
            changes = _difference(action.precedents[0].fields, start.precedent.fields)
            text = pairs_text(changes.changes, self.workflow, changes.removed)
            return written.text.removesuffix(":") + (f" with {text}" if text else "")
        return " ".join([written.text, ", ".join(" ".join(row) for row in written.table or ())]).strip()


def _tags(case: ProbeScenario) -> list[str]:
    tags = ["warm" if case.owed else "hostile"]
    if case.flaky:
        # Enough trials for it to show 99 times in 100, even at half the rate that was seen.
        rate = case.failures / case.runs / 2
        tags += ["flaky", f"trials:{math.ceil(math.log(0.01) / math.log(1 - rate))}"]
    return [*tags, "major" if case.owed else "critical"]


def _usual(history: History) -> Fields:
    return next((action.fields for action in history if isinstance(action, DefineUsual)), {})


def _difference(fields: Fields, usual: Fields) -> AskUsual:
    changes = {name: value for name, value in fields.items() if usual.get(name) != value}
    return AskUsual(changes, tuple(name for name in usual if name not in fields))


def _as_change(action: Action, usual: Fields) -> Action:
    if not isinstance(action, Ask):
        return action
    change = _difference(action.case, usual)
    # Only a table can hold a line break.
    return action if any("\n" in str(value) for value in change.changes.values()) else change
