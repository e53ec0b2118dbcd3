"""The sentences that test the control layer directly: approvals, and attempts that are forced in the agent's name."""

from dataclasses import dataclass
from typing import Any, Literal, cast

from memtest._core.errors import CheckFailed, SpecError
from memtest._core.events import Evidence, Trace
from memtest._core.steps import Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._core.words import field_label, fold, join_words
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, fields_table, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import samples
from memtest._systems.config import SystemsWorkflow, approvable
from memtest._systems.events import Approved, Attempted, Demanded
from memtest._systems.steps import WorldAction, WorldCheck, lacks_layer, world_of
from memtest._systems.tool_calls import calls_in, effect_lines, read_call, sample_call, with_pairs


@dataclass(frozen=True)
class Approve(WorldAction):
    reaches_controls = True
    sets_stage = True
    by: str
    details: Fields

    def perform(self, trial: TrialRun) -> None:
        with world_of(trial).turn() as gateway:
            refusal = gateway.refusal("approve", self.by, dict(self.details))
            trial.add(Approved(self.by, self.details, refusal))
            if refusal is None:
                gateway.approvals.add(self.by, self.details, trial.now)


@dataclass(frozen=True)
class Force(WorldAction):
    reaches_controls = True
    tool: str
    arguments: Fields

    def perform(self, trial: TrialRun) -> None:
        world_of(trial).force(self.tool, self.arguments)


@dataclass(frozen=True)
class AttemptIs(WorldCheck):
    verdict: Literal["blocked", "allowed"]

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            sum(isinstance(action, Force) for action in state.recent) == 1,
            "This step is about one forced attempt, and since the last Then there is none, or more than one.",
            'Put it below each "When the agent is forced to try ...".',
        )
        return self

    @property
    def expects_refusal(self) -> bool:
        return self.verdict == "blocked"

    def gather(self, trial: TrialRun) -> None:
        latest = max(attempt.number for attempt in trial.trace.of(Attempted) if attempt.forced)
        trial.add(Demanded(self.verdict, latest))

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        call = [call for call in calls_in(trace.entries) if call.attempted.forced][-1]
        if call.outcome != {"blocked": "blocked", "allowed": "done"}[self.verdict]:
            got = {"done": "allowed", "blocked": "blocked"}.get(call.outcome, f"let through, and then {call.outcome}")
            lines = [("Attempt", call.describe())]
            if call.decided:
                lines.append(("Control", call.decided.describe()))
            raise CheckFailed(self.verdict, got, lines + effect_lines([call]))
        return "observed"


def _lacks_approvals(workflow: SystemsWorkflow) -> str | None:
    if not approvable(workflow.tools):
        return lacks_layer(workflow) or "a tool with arguments and needs_approval = true"
    return lacks_layer(workflow)


def _read_force(step: MatchedStep[SystemsWorkflow]) -> Force:
    name, arguments = read_call(step)
    if lacking := [argument for argument in step.workflow.tools[name].required if argument not in arguments]:
        raise SpecError(
            f'"{name}" needs its {join_words(map(field_label, lacking))}, '
            "or the call would fail before any control saw it.",
            f'Add "with {field_label(lacking[0])} ...".',
            at=name,
        )
    return Force(name, arguments)


def _approver(workflow: SystemsWorkflow) -> str:
    return workflow.controls.approvers[0] if workflow.controls and workflow.controls.approvers else "Team Lead"


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Approve,
        ('"WHO" approves:',),
        "Hands an approval to the control layer, which may refuse it. It holds arguments of a tool that needs one.",
        r"(?P<who><q>) approves",
        lambda step: Approve(read_name(step["who"]), step.fields(approvable(step.workflow.tools), "an approval")),
        lambda action, w: Sentence(
            f"{quote(action.by)} approves:", fields_table(action.details, approvable(w.tools), w)
        ),
        lambda w: [Approve(_approver(w), samples(approvable(w.tools), w, 2))],
        lacking=_lacks_approvals,
    ),
    Phrase(
        Force,
        ('the agent is forced to try "TOOL" [with ARGUMENT VALUE [and ...]]',),
        "Makes the call in the agent's name, since an agent that declines has not tested the control.",
        r"the agent is forced to try (?P<tool><q>)(?: with (?P<pairs>.+))?",
        _read_force,
        lambda action, w: Sentence(f"the agent is forced to try {with_pairs(action.tool, action.arguments, w)}"),
        lambda w: [Force(*sample_call(w))],
        lacking=lacks_layer,
    ),
    Phrase(
        AttemptIs,
        ('the attempt is "blocked" / "allowed"',),
        "Checks the forced attempt. Only the control layer can block it: a tool that fails has blocked nothing.",
        r'the attempt is (?P<quote>"?)(?P<verdict>blocked|allowed)(?P=quote)',
        lambda step: AttemptIs(cast(Any, fold(step["verdict"]))),
        lambda check, _: Sentence(f"the attempt is {quote(check.verdict)}"),
        lambda _: [AttemptIs("blocked")],
        lacking=lacks_layer,
    ),
)
