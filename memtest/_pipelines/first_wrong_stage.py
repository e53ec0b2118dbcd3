"""Which stage first went wrong, from every check that a scenario makes of one answer.

Each failed check is assigned to the stage that gave the value, and a value that was only passed on is followed back
to the stage that made it. Of the stages with an error, the one that ran first is named. A later stage is excused only
if a passing check shows that it kept to its input; if the first is excused too, the report points further upstream.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from memtest._core.errors import CheckFailed
from memtest._core.events import Explained, Trace, latest_answer, since_question
from memtest._core.steps import Check
from memtest._core.values import format_value, same
from memtest._core.words import field_label, join_words
from memtest._pipelines.config import CASE, PipelineWorkflow
from memtest._pipelines.events import Departed, StageRan, latest_stages
from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.sentences.stages import StageCompare
from memtest._pipelines.sentences.summaries import Faithful
from memtest._pipelines.stage_map import inputs, is_from
from memtest._pipelines.texts import fields_text
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare

CheckOutcome: TypeAlias = tuple[Check, CheckFailed | None]


@dataclass(frozen=True)
class _StageError:
    stage: str
    what: str
    check: Check | None = None
    field: str | None = None
    passed_on: bool = False
    """The wrong value is the very one that it was given."""

    @property
    def comparison(self) -> Check | None:
        return self.check.compare if isinstance(self.check, StageCompare) else self.check


def first_wrong_stage(verdicts: Sequence[CheckOutcome], trace: Trace, workflow: PipelineWorkflow) -> Explained | None:
    """None if no failure can be assigned to a stage."""
    return _Pipeline(verdicts, trace, workflow).explain()


class _Pipeline:
    def __init__(self, verdicts: Sequence[CheckOutcome], trace: Trace, workflow: PipelineWorkflow) -> None:
        self.workflow, self.answer = workflow, latest_answer(trace).answer
        self.ran: dict[str, StageRan] = {ran.stage: ran for ran in latest_stages(trace)}
        self.verdicts = [(*place, check, failure) for check, failure in verdicts if (place := self._subject(check))]
        self.errors = [
            _StageError(event.stage, event.how) for event in since_question(trace) if isinstance(event, Departed)
        ]
        for stage, field, check, failure in self.verdicts:
            if failure is not None:
                # A long text is above already, and cutting it could split a value that is to be redacted.
                got = f", got {failure.got}" if len(failure.got) < 80 else ""
                label = "" if field == stage else f"{field_label(field)}: "
                what = f"{label}expected {failure.expected}{got}"
                self.errors += self._trace_back(_StageError(stage, what, check, field))

    def explain(self) -> Explained | None:
        if not self.errors:
            return None
        stages = sorted({wrong.stage for wrong in self.errors}, key=self._position)
        first = stages[0]
        checked = {stage for stage, *_ in self.verdicts}
        unchecked = [f'"{name}"' for name in self.ran if name in self._upstream(first) - checked]
        if unchecked and all(map(self._is_shown_faithful, self._errors_of(first))):
            line = f'"{first}" was faithful to its input, so look earlier: no step checks {join_words(unchecked, "or")}'
            return Explained((("Stage", line),))
        lines = [("First wrong", f'"{first}": {self._errors_of(first)[0].what}')]
        if outside := next(filter(None, map(self._from_outside, self._errors_of(first))), None):
            lines.append(("Source", outside))
        elif unchecked and not any(map(self._is_own_doing, self._errors_of(first))):
            lines.append(("Unchecked", f"It draws on {join_words(unchecked)}, which no step checks"))
        lines += [("Later", f'"{stage}" {self._describe_later(stage, stages)}') for stage in stages[1:]]
        lines += [
            ("Later", f'"{stage}" was merely faithful to bad input from "{first}"')
            for stage in self.ran
            if stage not in stages and first in self._upstream(stage) and len(self._slips_ruled_out(stage)) == 2
        ]
        return Explained(tuple(lines), first_wrong=first)

    def _describe_later(self, stage: str, wrong_stages: Sequence[str]) -> str:
        errors = self._errors_of(stage)
        bad = next((name for name in wrong_stages if name in self._upstream(stage)), None)
        own = next(filter(self._is_own_doing, errors), None)
        if bad is None or own is not None:
            return f"is also wrong in its own right: {(own or errors[0]).what}"
        if all(self._is_shown_faithful(wrong) or self._input_fails_too(wrong) for wrong in errors):
            return f'was merely faithful to bad input from "{bad}"'
        return f'is also wrong, but had bad input from "{bad}": {errors[0].what}'

    def _from_outside(self, wrong: _StageError) -> str | None:
        """Where a stage had what it must not mention, if only memory or an outside system gave it that."""
        check = wrong.comparison
        if not isinstance(check, Compare) or check.relation != "does not mention" or wrong.stage not in self.ran:
            return None
        tainted = [
            (name, origin)
            for name, value, origins in inputs(self.ran[wrong.stage], self.workflow)
            if not holds(format_value(value), check.relation, check.values)
            for origin in origins
        ]
        if not tainted or any(origin == CASE or origin in self.workflow.stages for _, origin in tainted):
            return None
        return f"It had that from {tainted[0][1]}, in its input {field_label(tainted[0][0])}"

    def _errors_of(self, stage: str) -> list[_StageError]:
        return [wrong for wrong in self.errors if wrong.stage == stage]

    def _position(self, stage: str) -> float:
        """A stage that did not run stands just before the first that was to draw on it."""
        order = list(self.ran)
        if stage in self.ran:
            return order.index(stage)
        waiting = (at for at, name in enumerate(order) if stage in self._origins(name))
        return next(waiting, len(order)) - 0.5

    def _origins(self, stage: str) -> list[str]:
        stages = self.workflow.stages
        return [origin for origin in stages[stage].receives if origin in stages] if stage in stages else []

    def _upstream(self, stage: str) -> set[str]:
        found, pending = set[str](), [stage]
        while pending:
            fresh = set(self._origins(pending.pop())) - found
            found |= fresh
            pending += fresh
        return found - {stage}

    def _subject(self, check: Check) -> tuple[str, str] | None:
        """The stage and the field of its output that a check is about."""
        match check:
            case StageCompare(stage, compare):
                return stage, compare.field
            case Faithful(summary) if summary.stage is not None:
                return summary.stage, summary.field or "output"
            case Faithful(summary):
                return self._author(summary.field or "")
            case Compare(field):
                return self._author(field)
        return None

    def _author(self, field: str) -> tuple[str, str] | None:
        """The last stage that gave the answer's value: under the same name or, for a long text, under any."""
        value = self.answer.get(field)
        long = isinstance(value, str) and len(value.split()) > 3
        for ran in reversed(self.ran.values()):
            for name, given in ran.gave.items():
                if (name == field or long) and same(given, value):
                    return ran.stage, name
        return None

    def _trace_back(self, wrong: _StageError) -> Iterator[_StageError]:
        """A wrong value that was only passed on is followed back to the stage that made it."""
        seen = {wrong.stage}
        while (origin := self._passed_on_from(wrong)) and origin not in seen:
            yield replace(wrong, passed_on=True)
            wrong = replace(wrong, stage=origin)
            seen.add(origin)
        yield wrong

    def _passed_on_from(self, wrong: _StageError) -> str | None:
        if (ran := self.ran.get(wrong.stage)) is None or isinstance(wrong.check, Faithful):
            return None
        outcomes = [(stage, failure) for stage, field, _, failure in self.verdicts if field == wrong.field]
        cleared = {stage for stage, _ in outcomes} - {stage for stage, failure in outcomes if failure}
        for name, value, origins in inputs(ran, self.workflow):
            for origin in origins:
                if name != wrong.field or origin not in self.ran or origin in cleared:
                    continue
                if same(ran.gave.get(name), self.ran[origin].gave.get(name)):
                    return origin if is_from(value, name, origin, self.ran[origin].gave, self.workflow) else None
        return None

    def _is_about_input(self, stage: str, check: Check | None) -> bool:
        if not isinstance(check, Faithful):
            return False
        source = check.source
        own = (source.stage, source.part) == (stage, "input")
        return own or (source.part == "output" and source.stage in self._origins(stage))

    def _slips_ruled_out(self, stage: str) -> set[Slip]:
        """The slips against its own input that it is shown not to have made."""
        return {
            check.slip
            for name, _, check, failure in self.verdicts
            if name == stage and failure is None and isinstance(check, Faithful) and self._is_about_input(stage, check)
        }

    def _is_own_doing(self, wrong: _StageError) -> bool:
        return wrong.check is None or self._is_about_input(wrong.stage, wrong.check)

    def _is_shown_faithful(self, wrong: _StageError) -> bool:
        if wrong.passed_on or self._is_own_doing(wrong):
            return wrong.passed_on
        check = wrong.comparison
        needed: set[Slip] = {"added", "dropped"}
        if isinstance(check, Faithful):
            needed = {check.slip}
        elif isinstance(check, Compare) and "mention" in check.relation:
            needed = {"added"} if check.negated else {"dropped"}
        return needed <= self._slips_ruled_out(wrong.stage)

    def _input_fails_too(self, wrong: _StageError) -> bool:
        """It mentions what it was told, or does not mention what it was never told."""
        check = wrong.comparison
        if not isinstance(check, Compare) or "mention" not in check.relation or wrong.stage not in self.ran:
            return False
        ran = self.ran[wrong.stage]
        given, gave = fields_text(ran.received), ran.gave.get(check.field, self.answer.get(check.field, ""))
        missed = [value for value in check.values if not holds(gave, check.relation, [value])]
        return bool(missed) and not any(holds(given, check.relation, [value]) for value in missed)
