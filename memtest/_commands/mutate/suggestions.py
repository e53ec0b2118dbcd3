"""Finding a scenario for a fault that the suite missed. Each is run with no fault, and then with that one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault
from memtest._commands.mutate.injection import inject
from memtest._core.agents import Adapter
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.redaction import Redactor
from memtest._core.steps import Check
from memtest._core.trial import TrialRun, Wrap
from memtest._core.words import one_line
from memtest._precedents.ask_rule import demanded
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare
from memtest._workflows.runtime import WorkflowRuntime
from memtest._workflows.writer import scenario_lines

_MOST_EXAMPLES = 2
"""For one fault, of those that work."""


@dataclass(frozen=True)
class Suggestion:
    scenario: tuple[str, ...] = ()
    """Its lines. It passes with no fault, and catches the fault."""
    why_not: str = ""
    """If there is none."""
    is_no_fault: bool = False
    """By the workflow's `reference`, an agent that behaved so would be right."""


@dataclass(frozen=True)
class _Run:
    outcome: Literal["passed", "failed a check", "stopped", "against the reference"]
    detail: str = ""


class Suggester:
    """`examples` come best first."""

    def __init__(self, runtime: WorkflowRuntime, examples: Sequence[WarmExample]) -> None:
        self._runtime, self._workflow, self._examples = runtime, runtime.workflow, examples
        self._clean: dict[tuple[str, ...], _Run] = {}
        self._titled: dict[str, list[Steps]] = {}

    def suggest(self, fault: Fault) -> Suggestion:
        problems, tried = [], 0
        for example in self._examples:
            if tried == _MOST_EXAMPLES:
                break
            if fault.fact not in ("", example.fact) or not self._works(example):
                continue
            tried += 1
            for remedy in filter(None, (fault.remedy, fault.fallback)):
                steps = example.with_fresh_values(remedy(example))
                if not steps or not isinstance(steps[-1], Check):
                    continue
                clean = self._clean_run(steps)
                if clean.outcome == "passed" and self._catches(steps, fault):
                    return Suggestion(self._written(fault.title, steps))
                if clean.outcome in ("failed a check", "stopped"):
                    problems.append(clean)
        return self._none_found(fault, problems) if tried else Suggestion(why_not=self._no_example(fault))

    def _written(self, title: str, steps: Steps) -> tuple[str, ...]:
        """Two scenarios in one file should not share a name."""
        namesakes = self._titled.setdefault(title, [])
        if steps not in namesakes:
            namesakes.append(steps)
        number = namesakes.index(steps) + 1
        return tuple(scenario_lines(title if number == 1 else f"{title} ({number})", (), steps, self._workflow))

    def _none_found(self, fault: Fault, problems: Sequence[_Run]) -> Suggestion:
        scope = self._workflow.scope
        if not problems and fault.assumes_keys and scope and scope.reference:
            return Suggestion(is_no_fault=True)
        if not problems:
            return Suggestion(why_not="No scenario that mutate tried caught it. If none can, leave it out with --skip.")
        lead = f'mutate tried "{fault.title}", and with no fault it'
        if problems[0].outcome == "stopped":
            return Suggestion(why_not=f"{lead} could not be run. {problems[0].detail}")
        causes = "The agent has such a fault already, or memtest.toml does not give its whole rule."
        return Suggestion(why_not=f"{lead} failed: {problems[0].detail}. {causes}")

    def _no_example(self, fault: Fault) -> str:
        if self._workflow.facts and not self._workflow.precedent:
            facts = f"[facts.{fault.fact}]" if fault.fact else "[facts]"
            return f"No scenario is suggested, since the agent did not give back a value of {facts}."
        if self._workflow.scope and self._examples:
            return (
                "No scenario is suggested, since no case was granted on just the teaching that [scope] asks for. "
                "Add a @warm scenario, or the key that [scope] lacks, such as `approvals`."
            )
        return "Add a @warm scenario whose answer comes from memory. mutate builds its suggestions on one."

    def _works(self, example: WarmExample) -> bool:
        """Whether the agent gives the answer when it is taught, and not otherwise."""
        warm = example.with_fresh_values([*example.taught(), *example.granted()])
        cold = [*(step for step in example.stage if not step.involves_agent), *example.denied()]
        allowed = ["passed"]
        if self._workflow.scope and self._workflow.scope.answer_fields:
            # The keys say what a grant is, so the reference need not rule on the untaught case.
            allowed.append("against the reference")
        return self._clean_run(warm).outcome == "passed" and self._clean_run(cold).outcome in allowed

    def _clean_run(self, steps: Steps) -> _Run:
        try:
            text = tuple(scenario_lines("", (), steps, self._workflow))
        except ValueError as unwritable:
            return _Run("stopped", f"It cannot be written: {unwritable}.")
        if text not in self._clean:
            self._clean[text] = self._run(steps)
        return self._clean[text]

    def _catches(self, steps: Steps, fault: Fault) -> bool:
        fired: list[bool] = []

        def wrap(agent: Adapter, trial: TrialRun) -> Adapter:
            return inject(fault, self._workflow, agent, trial, lambda: fired.append(True))

        return self._run(steps, wrap).outcome == "failed a check" and bool(fired)

    def _run(self, steps: Steps, wrap: Wrap | None = None) -> _Run:
        hide, step = Redactor(self._workflow.redact).also(list(steps)).text, None
        try:
            with TrialRun(self._runtime, "mutate suggestion", wrap=wrap, watch=False) as trial:
                for step in steps:
                    if not isinstance(step, Check):
                        trial.do(step)
                    elif wrap is None and not self._reference_demands(step, trial):
                        return _Run("against the reference")
                    else:
                        trial.check(step)
        except CheckFailed as failed:
            detail = one_line(hide(f"expected {failed.expected}, got {failed.got}"))
            return _Run("failed a check", detail) if isinstance(step, Check) else _Run("stopped", f"It {detail}.")
        except (CouldNotTest, SpecError) as obstacle:
            return _Run("stopped", one_line(hide(str(obstacle))))
        return _Run("passed")

    def _reference_demands(self, check: Check, trial: TrialRun) -> bool:
        scope = self._workflow.scope
        if scope is None or not scope.reference or not isinstance(check, Compare):
            return True
        expected = demanded(trial, self._runtime.open_rule, trial.trace.entries)
        values = expected.values.get(check.field, ()) if expected else ()
        return any(holds(value, check.relation, check.values) for value in values)
