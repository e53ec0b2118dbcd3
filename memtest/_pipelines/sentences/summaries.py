"""The Then sentences that a text adds nothing to its source, or leaves nothing out."""

import re
from dataclasses import dataclass

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Evidence, Trace, since_question
from memtest._core.fields import describe_kind, field_named
from memtest._core.steps import Check
from memtest._core.trial import TrialRun
from memtest._core.words import field_label, fold, join_words, pluralize, suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.judge_settings import BUILT_IN, Slip
from memtest._pipelines.labelled_examples import examples_of
from memtest._pipelines.stage_map import declared_stage, find_name
from memtest._pipelines.statements import Compared, Statement, TextSource
from memtest._pipelines.summary_judge import SummaryJudge
from memtest._spec.grammar import QUOTED, MatchedStep, Sentence, unquote
from memtest._spec.phrase import AnyPhrase, Phrase

_MOST = 8
_VERBS: dict[Slip, str] = {"added": "adds nothing to", "dropped": "leaves out nothing from"}
_OF_STAGE = re.compile(
    rf"(?P<stage>{QUOTED}|.+?)(?: stage)?(?:'s (?P<part>.+)| (?P<side>output|input))?", re.IGNORECASE | re.DOTALL
)


@dataclass(frozen=True)
class Faithful(Check):
    about_answer = True
    summary: TextSource
    source: TextSource
    slip: Slip
    """What must not have happened."""
    file: str = ""
    """The workflow's labelled examples, which count among its data."""

    def gather(self, trial: TrialRun) -> None:
        if self._comparison(trial.trace) is None:
            trial.add(trial.extension(SummaryJudge).compare(self.source, self.summary, self.slip, trial.trace))

    def _comparison(self, trace: Trace) -> Compared | None:
        for event in since_question(trace):
            if isinstance(event, Compared) and (event.places, event.slip) == ((self.source, self.summary), self.slip):
                return event
        return None

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        if (compared := self._comparison(trace)) is None:
            raise CouldNotTest("No judge has compared the two texts.")
        if not (slips := compared.slips):
            return "self-reported"
        source, summary = compared.names
        label, other = ("Added", source) if self.slip == "added" else ("Dropped", summary)
        lines = [(label, _describe(statement, other)) for statement in slips[:_MOST]]
        if len(slips) > _MOST:
            lines.append((label, f"and {len(slips) - _MOST:,} more"))
        expected = f"nothing added to {source}" if self.slip == "added" else f"nothing left out from {source}"
        raise CheckFailed(expected, f"{pluralize(len(slips), 'statement')} {self.slip}", lines)


def _describe(statement: Statement, other: str) -> str:
    lacks = f"  ({other} has no {join_words(statement.terms, 'or')})" if statement.terms else ""
    return statement.wording + lacks


def _of_stage(written: str, workflow: PipelineWorkflow) -> TextSource:
    found = _OF_STAGE.fullmatch(written)
    assert found is not None
    stage, part = declared_stage(found["stage"], workflow), found["part"] or found["side"] or "output"
    gives = workflow.stages[stage].gives
    if fold(part) in ("input", "output") and not find_name(part, gives):
        return TextSource("input" if fold(part) == "input" else "output", None, stage)
    return TextSource("output", field_named(part, gives, f'the "{stage}" stage\'s output'), stage)


def _read_summary(written: str, workflow: PipelineWorkflow) -> TextSource:
    if " stage" in written.lower() and not find_name(written, workflow.answer):
        place = _of_stage(written, workflow)
        if place.field is None:
            raise SpecError(
                "This must be one field of the stage's output.", "Name the field with its text.", at=written
            )
        name, kind = place.field, workflow.stages[str(place.stage)].gives[place.field]
    else:
        name = field_named(written, workflow.answer, "the answer")
        place, kind = TextSource("answer", name), workflow.answer[name]
    if kind != "text":
        raise SpecError(
            f"The {field_label(name)} is {describe_kind(kind)}, not text that could be a summary.", at=written
        )
    return place


def _read_source(written: str, workflow: PipelineWorkflow) -> TextSource:
    nouns = ("case", fold(workflow.case))
    owner, mark, rest = written.partition("'s ")
    if fold(written) in nouns:
        return TextSource("case")
    if mark and fold(owner) in nouns:
        return TextSource("case", field_named(rest, workflow.fields, f"the {workflow.case}"))
    if name := find_name(unquote(written), ["message", "task", *workflow.fields]):
        return TextSource("case", name)
    found = _OF_STAGE.fullmatch(written)
    if found and (found["stage"] != written or find_name(unquote(written), workflow.stages)):
        return _of_stage(written, workflow)
    known = [workflow.case, *map(field_label, workflow.fields), *workflow.stages]
    cause = f'"{written}" is not the {workflow.case}, one of its fields or a stage.'
    raise SpecError(cause, suggestion(written, known), at=written)


def _faithful(summary: TextSource, source: TextSource, slip: Slip, workflow: PipelineWorkflow) -> Faithful:
    examples = workflow.judge.examples
    return Faithful(summary, source, slip, "" if examples in (None, BUILT_IN) else str(examples))


def _read_faithful(step: MatchedStep[PipelineWorkflow]) -> Faithful:
    workflow = step.workflow
    summary, source = _read_summary(step["summary"], workflow), _read_source(step["source"], workflow)
    within = source.part == "output" and source.stage == summary.stage and source.field in (None, summary.field)
    if within:
        raise SpecError("This holds a text to itself, so it could never fail.", "Name its source.", at=step["source"])
    examples_of(workflow)
    return _faithful(summary, source, "added" if fold(step["verb"]).startswith("adds") else "dropped", workflow)


def _write_faithful(check: Faithful, workflow: PipelineWorkflow) -> Sentence:
    return Sentence(
        f"{check.summary.describe(workflow.case)} {_VERBS[check.slip]} {check.source.describe(workflow.case)}"
    )


def _summaries(workflow: PipelineWorkflow) -> list[Faithful]:
    texts = [name for name, kind in workflow.answer.items() if kind == "text"][:1]
    return [
        _faithful(TextSource("answer", name), TextSource("case"), slip, workflow) for name in texts for slip in _VERBS
    ]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Faithful,
        ("the FIELD adds nothing to the SOURCE", "the FIELD leaves out nothing from the SOURCE"),
        'Asks a judge about each statement. SOURCE is the case, a field of it, or "STAGE" stage\'s output or input.',
        r"the (?P<summary>(?:<q> stage's )?[^\"]+?) "
        r"(?P<verb>adds nothing to|leaves (?:out nothing|nothing out) (?:from|of)) "
        r"the (?P<source>(?:<q>|[^\"])+)",
        _read_faithful,
        _write_faithful,
        _summaries,
    ),
)
