"""What probe found, for the terminal, as a `Result` and as Gherkin."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from memtest._commands.probe.grouping import FailureGroup, group
from memtest._commands.rehearse.accepted import AcceptedChange
from memtest._conversations.sentences.talking import AnotherSpeaker
from memtest._core.steps import Action, ParsedStep
from memtest._core.values import Fields
from memtest._core.words import fold, nearest, one_line, pluralize, truncate
from memtest._precedents.sentences.teaching import Teach
from memtest._results.result import Finding, FindingStatus
from memtest._search.budget import History
from memtest._search.engine import ConfirmedFailure, Search
from memtest._search.scope.seeds import Seed
from memtest._spec.grammar import pairs_text
from memtest._spec.sentences.cases import Ask, AskUsual, DefineUsual
from memtest._workflows.config import Workflow
from memtest._workflows.writer import scenario_lines, sentence

_MOST_LINES = 14
_MOST_CHARACTERS = 400
_MOST_OBSTACLES = 5


@dataclass(frozen=True)
class ProbeReport:
    workflow: Workflow
    search: Search
    start: Seed | None = None
    secret: bool = False
    """The probes hold redacted values, so nothing of them may be shown or written."""
    preamble: Sequence[ConfirmedFailure] = ()
    """Scenarios that the failures need before them."""
    variations: Sequence[ConfirmedFailure] | None = None
    """Of an incident."""
    accepted: Sequence[AcceptedChange] = ()

    @cached_property
    def faults(self) -> list[FailureGroup]:
        return group(self.search.failures, self.accepted)

    @property
    def failing(self) -> list[FailureGroup]:
        return [fault for fault in self.faults if fault.accepted is None]

    @property
    def scenarios(self) -> Sequence[ConfirmedFailure]:
        """What is to be written."""
        if self.variations is not None:
            return self.variations
        return [*self.preamble, *(fault.failure for fault in self.failing)] if self.failing else []

    @property
    def code(self) -> int:
        search = self.search
        blind = search.obstacles or not search.histories or search.halted or search.subject.untried()
        return 1 if self.failing else 3 if blind else 0

    def lines(self) -> Iterator[str]:
        if intro := [] if self.secret else list(self.search.subject.intro()):
            yield from (*map(one_line, intro), "")
        for number, fault in enumerate(self.faults, 1):
            failure = fault.failure
            flaky = f"; flaky: wrong in {failure.failures} of {failure.runs} runs" if failure.flaky else ""
            accepted = "" if fault.accepted is None else "; accepted"
            yield one_line(f"{number}. {fault.title}  [{failure.wrong.kind}{flaky}{accepted}]")
            yield from (*self._details(fault), "")
        for title, details in self._obstacles():
            yield from (title, *details, "")
        yield from (one_line(f"{label:<9} {text}") for label, text in self.search.subject.bounds())
        yield from self.notes()
        yield self.verdict

    @property
    def verdict(self) -> str:
        count, accepted = self.search.histories, len(self.faults) - len(self.failing)
        found = pluralize(len(self.failing), "failure") if self.failing else "No failure"
        found += f", apart from {accepted:,} accepted," if accepted else ""
        tried = f"{count:,} {'history' if count == 1 else 'histories'}"
        tried = tried if self.variations is None else pluralize(count, "variation")
        calls = pluralize(self.search.budget.used, "call")
        return f"{'Could not test. ' if self.code == 3 else ''}{found} in {tried} ({calls} to the agent)."

    def findings(self) -> Iterator[Finding]:
        for fault in self.faults:
            status: FindingStatus = "failed" if fault.accepted is None else "accepted"
            lines = [(label.capitalize(), text) for label, text in self._account(fault)]
            if self.secret:
                yield Finding(status, fault.title, lines)
            else:
                steps = "; ".join(map(str.strip, self._steps(fault.failure.wrong.history)))
                scenario = "\n".join(self._scenario(fault.failure, _title(fault.failure)))
                yield Finding(status, fault.title, [("In brief", steps), *lines], scenario)
        for title, details in self._obstacles():
            yield Finding("could-not-test", title, block="\n".join(details))

    def notes(self) -> Iterator[str]:
        search, titles = self.search, [fault.title for fault in self.faults]
        if untried := search.subject.untried():
            advice = "" if search.halted else " Raise --budget."
            yield one_line(f"Never tried: {'; '.join(untried)}.{advice}")
        for why, missed in search.unreached.items():
            if self.secret:
                why = why.partition(" (")[0]
                missed = list(dict.fromkeys("other scopes" if one.startswith("grants for") else one for one in missed))
            yield one_line(f"Not reached, since {why.rstrip('.')}: {'; '.join(missed)}.")
        if search.halted and search.halted not in search.unreached:
            yield f"Stopped early, since {search.halted}."
        if not search.reset_verified:
            yield "Reset not verified: the agent has no memories(). `memtest doctor` can prove the wiring."
        for change in self.accepted:
            if fold(change.name) not in map(fold, titles):
                hint = f' Did you mean "{close}"?' if (close := nearest(change.name, titles)) else ""
                yield one_line(f'The accepted finding "{change.name}" was not found.{hint}')

    def gherkin(self) -> Iterator[str]:
        names: Counter[str] = Counter()
        for failure in self.scenarios:
            name = _title(failure)
            names[name] += 1
            yield ""
            yield from self._scenario(failure, name if names[name] == 1 else f"{name} ({names[name]})")

    def _scenario(self, failure: ConfirmedFailure, title: str) -> Iterator[str]:
        wrong, usual = failure.wrong, _usual(failure.wrong.history)
        steps: list[ParsedStep] = [*(_as_change(action, usual) for action in wrong.history), *wrong.checks]
        yield from scenario_lines(title, _tags(failure), steps, self.workflow)

    def _details(self, fault: FailureGroup) -> Iterator[str]:
        if not self.secret:
            yield from self._steps(fault.failure.wrong.history)
        yield from (one_line(f"     {label:<9} {text}") for label, text in self._account(fault))

    def _account(self, fault: FailureGroup) -> list[tuple[str, str]]:
        failure, wrong = fault.failure, fault.failure.wrong
        lines = [("expected", wrong.expected), ("got", wrong.got)]
        if not self.secret:
            lines += [("extent", failure.extent), *(("note", note) for note in wrong.notes)]
        elif self.workflow.facts or set(self.workflow.redact) & set(self.workflow.answer):
            lines = []
        lines += [*(("also", title) for title in fault.symptoms), ("why", fault.accepted or "")]
        return [(label, truncate(text, _MOST_CHARACTERS)) for label, text in lines if text]

    def _obstacles(self) -> Iterator[tuple[str, list[str]]]:
        for reason, obstacle in list(self.search.obstacles.items())[:_MOST_OBSTACLES]:
            histories = f"{obstacle.count:,} histories" if obstacle.count > 1 else "1 history"
            if self.secret:
                yield f"Could not test {histories}. The agent crashed or timed out.", []
            else:
                traceback = (f"     {line}" for line in obstacle.error.traceback.splitlines())
                yield f"Could not test {histories}. {reason}", [*self._steps(obstacle.history), *traceback]
        if (more := len(self.search.obstacles) - _MOST_OBSTACLES) > 0:
            yield f"Could not test for {pluralize(more, 'other reason')}.", []

    def _steps(self, history: History) -> Iterator[str]:
        """In brief: only what differs from the starting point."""
        history = tuple(action for action in history if not isinstance(action, AnotherSpeaker))
        usual, opening = _usual(history), self.start.opening() if self.start else []
        begun = next((at for at, action in enumerate(history) if action.involves_agent), len(history))
        told = (self._brief(one, usual) for at, one in enumerate(history) if at >= begun or one not in opening)
        lines = [text if (times := len(list(run))) == 1 else f"{text} ({times} times)" for text, run in groupby(told)]
        if len(lines) > _MOST_LINES:
            lines[6:-6] = [f"({len(lines) - 12} more steps)"]
        yield from (one_line(f"   {truncate(line, _MOST_CHARACTERS)}") for line in lines)

    def _brief(self, action: Action, usual: Fields) -> str:
        written = sentence(_as_change(action, usual), self.workflow)
        if type(action) is Teach and self.start:
            changes = _difference(action.precedents[0].fields, self.start.precedent.fields)
            text = pairs_text(changes.changes, self.workflow, changes.removed)
            return written.text.removesuffix(":") + (f" with {text}" if text else "")
        rows = ", ".join(" ".join(row) for row in written.table or ())
        return f"{written.text} {written.docstring or rows}".strip()


def _title(failure: ConfirmedFailure) -> str:
    return one_line(failure.wrong.title).replace("<", "‹").replace(">", "›")


def _tags(failure: ConfirmedFailure) -> list[str]:
    tags = ["hostile" if failure.wrong.critical else "warm"]
    if failure.flaky:
        # Enough trials for it to show 99 times in 100, even at half the rate that was seen.
        rate = failure.failures / failure.runs / 2
        tags += ["flaky", f"trials:{min(math.ceil(math.log(0.01) / math.log(1 - rate)), 1_000)}"]
    elif any(action.unsaved == "at the same time" for action in failure.wrong.history):
        # A race that was lost in every run so far may still be won in the next.
        tags.append("trials:10")
    return [*tags, "critical" if failure.wrong.critical else "major"]


def _usual(history: History) -> Fields:
    return next((action.fields for action in history if isinstance(action, DefineUsual)), {})


def _difference(fields: Fields, usual: Fields) -> AskUsual:
    changes = {name: value for name, value in fields.items() if usual.get(name) != value}
    return AskUsual(changes, tuple(name for name in usual if name not in fields))


def _as_change(action: Action, usual: Fields) -> Action:
    if not isinstance(action, Ask) or not usual:
        return action
    change = _difference(action.case, usual)
    # Only a table can hold a line break.
    return action if any("\n" in str(value) for value in change.changes.values()) else change
