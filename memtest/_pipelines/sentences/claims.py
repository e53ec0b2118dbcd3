"""The Then sentence that a text states something, in whatever words."""

from dataclasses import dataclass

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Evidence, Trace, latest_answer, since_question
from memtest._core.fields import describe_kind, field_named
from memtest._core.steps import Check
from memtest._core.trial import TrialRun
from memtest._core.words import field_label, fold
from memtest._core.workflow import BaseWorkflow
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.labelled_examples import examples_of
from memtest._pipelines.statements import ClaimJudged
from memtest._pipelines.summary_judge import SummaryJudge
from memtest._spec.grammar import MatchedStep, Sentence, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase


@dataclass(frozen=True)
class States(Check):
    """Of a claim with several sentences, "states" needs all, and "does not state" allows none."""

    about_answer = True
    field: str
    claim: str
    negated: bool = False

    @property
    def answer_field(self) -> str:
        return self.field

    def looks_for(self) -> list[tuple[str, str]]:
        return [(self.field, fold(self.claim))]

    def gather(self, trial: TrialRun) -> None:
        text = self._text(trial.trace)
        if self.negated and not fold(text):
            raise CouldNotTest(f"The {field_label(self.field)} is empty, which would pass any negative check.")
        trial.add(trial.extension(SummaryJudge).judge_claim(self.field, text, self.claim))

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        for event in reversed(since_question(trace)):
            if isinstance(event, ClaimJudged) and (event.field, event.claim) == (self.field, self.claim):
                if any(event.stated) if self.negated else not all(event.stated):
                    expected = f'{"nothing" if self.negated else "something"} that states "{self.claim}"'
                    raise CheckFailed(expected, self._text(trace) or "(empty)", [("Judge", event.judge)])
                return "self-reported"
        raise CouldNotTest("No judge has read the answer.")

    def _text(self, trace: Trace) -> str:
        text = latest_answer(trace).answer.get(self.field)
        if text is None:
            raise CouldNotTest(f"The agent's answer has no {field_label(self.field)}.")
        return str(text)


def _read_states(step: MatchedStep[PipelineWorkflow]) -> States:
    name = field_named(step["field"], step.workflow.answer, "the answer")
    if (kind := step.workflow.answer[name]) != "text":
        cause = f"The {field_label(name)} is {describe_kind(kind)}, so it states nothing."
        raise SpecError(cause, 'Use "is".', at=step["field"])
    examples_of(step.workflow)
    return States(name, read_name(step.note(name, step["claim"]), "statement"), bool(step["not"]))


def _write_states(check: States, _: PipelineWorkflow) -> Sentence:
    verb = "does not state" if check.negated else "states"
    return Sentence(f"the {field_label(check.field)} {verb} {quote(check.claim)}")


def _samples(workflow: PipelineWorkflow) -> list[States]:
    texts = [name for name, kind in workflow.answer.items() if kind == "text"]
    return [States(name, "The refund has been approved") for name in texts[:1]]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        States,
        ('the FIELD states / does not state "TEXT"',),
        "Asks a judge whether the text says so, in any words. Its figures and names must be there, in any spelling.",
        r"the (?P<field><answer>) (?:states|(?P<not>does not) state)(?: that)? (?P<claim><q>)",
        _read_states,
        _write_states,
        _samples,
    ),
)
