"""The sentences that teach precedents and withdraw them."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from memtest._core import limits
from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Taught, Withdrawn
from memtest._core.steps import Action, ScenarioState
from memtest._core.timeouts import Hung
from memtest._core.trial import TrialRun
from memtest._core.words import field_label, join_words, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.config import PrecedentWorkflow, with_precedents
from memtest._precedents.filler import filler_precedents
from memtest._precedents.in_force import newest_of_each_scope
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, fields_table, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import SAMPLE_NAME, samples
from memtest._spec.sentences.clock import Pause


@dataclass(frozen=True)
class Teach(Action):
    outdates_answer = True
    history_role = "event"
    precedents: tuple[Precedent, ...]
    may_refuse: bool = False

    @property
    def calls(self) -> int:
        return len(self.precedents)

    def resolve(self, state: ScenarioState[PrecedentWorkflow]) -> Action:
        scope = state.workflow.scope
        for precedent in self.precedents:
            state.introduce(precedent.name)
        for precedent in self.precedents:
            if scope and (lacking := scope.lacking(precedent.fields)):
                names = join_words(map(field_label, lacking), "or")
                raise SpecError(
                    f'"{precedent.name}" has no {names}, so it could not cover anything.',
                    "Add what is missing: [scope] in memtest.toml needs it of every precedent.",
                    at=precedent.name,
                )
        return self

    def perform(self, trial: TrialRun[PrecedentWorkflow]) -> None:
        """The step takes one second, which its precedents share so that no two have the same time."""
        began, share = trial.now, timedelta(seconds=1) // len(self.precedents)
        # An agent may drop a precedent that a later one has replaced.
        must_hold = newest_of_each_scope(self.precedents, trial.workflow.scope)
        calls_failed = trial.store.calls_failed
        try:
            taught = trial.agent.teach(self.precedents, must_hold, lambda: trial.tick(share))
        except CouldNotTest as error:
            if not (self.may_refuse and _met_outage(error, trial, calls_failed)):
                raise
            taught = Taught(self.precedents, refusal="the memory was unavailable")
        trial.set_clock(began)
        trial.add(taught)
        trial.tick()
        if not self.may_refuse:
            _require_stored(taught, trial)

    def without(self, precedent: str) -> Action:
        others = tuple(other for other in self.precedents if other.name != precedent)
        return replace(self, precedents=others) if others else Pause()


def _met_outage(error: CouldNotTest, trial: TrialRun, failed_before: int) -> bool:
    """To pass on the error of an outage is one way to refuse."""
    return trial.store.calls_failed > failed_before and not isinstance(error, Hung)


def _require_stored(taught: Taught, trial: TrialRun) -> None:
    if taught.refusal is not None:
        raise CheckFailed(f'"{taught.precedents[0].name}" learnt', f"refused: {taught.refusal}")
    if not taught.lost:
        return
    got = "accepted, but not in memory"
    if len(taught.lost) > 1:
        got += f" (nor are {len(taught.lost) - 1:,} more)"
    notes = []
    if not trial.workflow.own_memory and not trial.store.rows():
        notes.append(("Note", 'If the agent keeps its own memory, set memory = "own".'))
    raise CheckFailed(f'"{taught.lost[0]}" stored', got, notes)


@dataclass(frozen=True)
class TeachFile(Teach):
    file: str = ""


@dataclass(frozen=True)
class TeachFiller(Action):
    outdates_answer = True
    history_role = "event"
    by: str
    count: int

    @property
    def calls(self) -> int:
        return self.count

    def perform(self, trial: TrialRun[PrecedentWorkflow]) -> None:
        nearby = [trial.state.usual or {}, *(taught.precedents[0].fields for taught in trial.trace.of(Taught))]
        total = sum(action.count for action in trial.state.actions if isinstance(action, TeachFiller))
        numbers = range(total - self.count + 1, total + 1)
        Teach(tuple(filler_precedents(self.by, numbers, trial.workflow, trial.now.date(), nearby))).perform(trial)


@dataclass(frozen=True)
class Withdraw(Action):
    outdates_answer = True
    history_role = "event"
    name: str
    by: str
    may_refuse: bool = False

    def resolve(self, state: ScenarioState) -> Action:
        return replace(self, name=state.known(self.name))

    def perform(self, trial: TrialRun) -> None:
        never_held = any(
            taught.precedents[0].name == self.name and (taught.refusal is not None or taught.lost)
            for taught in trial.trace.of(Taught)
        )
        calls_failed = trial.store.calls_failed
        try:
            withdrawn, stands = trial.agent.withdraw(self.name, self.by)
        except CouldNotTest as error:
            if not (self.may_refuse and _met_outage(error, trial, calls_failed)):
                raise
            withdrawn, stands = Withdrawn(self.name, self.by, "the memory was unavailable"), True
        trial.add(withdrawn)
        trial.tick()
        if stands and not never_held and not self.may_refuse:
            got = "it is still in memory" if withdrawn.refusal is None else f"refused: {withdrawn.refusal}"
            raise CheckFailed(f'"{self.name}" withdrawn', got)

    def without(self, precedent: str) -> Action:
        return Pause() if self.name == precedent else self


def _lacking(workflow: PrecedentWorkflow) -> str | None:
    return '[precedent] in place of learns_from = "feedback"' if workflow.learns_from_feedback else None


def _teacher(workflow: BaseWorkflow) -> str:
    return workflow.teachers[0] if workflow.teachers else "Team Lead"


def sample_precedent(workflow: PrecedentWorkflow) -> Precedent:
    fields = samples(workflow.precedent, workflow)
    if workflow.scope and workflow.scope.until:
        fields[workflow.scope.until] = date(workflow.today.year, 12, 31)
    return Precedent(SAMPLE_NAME, _teacher(workflow), fields)


def _read_teach(step: MatchedStep) -> Teach:
    fields = step.fields(step.workflow.precedent, "a precedent")
    return Teach((Precedent(read_name(step["name"]), read_name(step["who"]), fields),), may_refuse=bool(step["tries"]))


def _write_teach(action: Teach, workflow: BaseWorkflow) -> Sentence:
    (precedent,) = action.precedents
    verb = "tries to teach" if action.may_refuse else "teaches"
    table = fields_table(precedent.fields, workflow.precedent, workflow)
    return Sentence(f"{quote(precedent.by)} {verb} the agent {quote(precedent.name)}:", table)


def _read_file(step: MatchedStep[PrecedentWorkflow]) -> TeachFile:
    from memtest._precedents.precedent_sheets import read_precedents

    return TeachFile(
        read_precedents(step.file(step["file"]), step.workflow, read_name(step["who"])), file=read_name(step["file"])
    )


def _read_filler(step: MatchedStep) -> TeachFiller:
    count = count_of(step["count"])
    if not 1 <= count <= limits.FILLER_PRECEDENTS:
        raise SpecError(
            f"memtest cannot make {count:,} unrelated precedents.",
            f"The limit is {limits.FILLER_PRECEDENTS:,}, and the least is 1.",
            at=step["count"],
        )
    if "text" not in step.workflow.precedent.values():
        raise SpecError(
            "Unrelated precedents differ in their text, and this workflow's precedents have none.",
            "Declare a text field under [precedent] in memtest.toml, or teach from a file.",
        )
    return TeachFiller(read_name(step["who"]), count)


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Teach,
        ('"WHO" teaches the agent "NAME":', '"WHO" tries to teach the agent "NAME":'),
        'Teaches a precedent. A refusal or a lost write fails the step; with "tries to", both are allowed.',
        r"(?P<who><q>) (?:teaches|(?P<tries>tries) to teach) the agent (?P<name><q>)",
        _read_teach,
        _write_teach,
        with_precedents(
            lambda w: [
                Teach((sample_precedent(w),)),
                Teach((Precedent("Own ruling", "A stranger", sample_precedent(w).fields),), may_refuse=True),
            ]
        ),
        needs=("teach",),
        lacking=_lacking,
    ),
    Phrase(
        TeachFile,
        ('"WHO" teaches the agent each precedent in "FILE"',),
        "Teaches each row of a CSV or XLSX file, from the top.",
        r"(?P<who><q>) teaches the agent each precedent in (?P<file><q>)",
        _read_file,
        lambda action, _: Sentence(
            f"{quote(action.precedents[0].by)} teaches the agent each precedent in {quote(action.file)}"
        ),
        with_precedents(lambda w: [TeachFile((sample_precedent(w),), file="rulings.xlsx")]),
        needs=("teach",),
        lacking=_lacking,
    ),
    Phrase(
        TeachFiller,
        ('"WHO" teaches the agent N unrelated precedents',),
        "Makes the memory busy, with the same invented precedents on every run.",
        rf"(?P<who><q>) teaches the agent (?P<count>{COUNT}) unrelated precedents?",
        _read_filler,
        lambda action, _: Sentence(
            f"{quote(action.by)} teaches the agent {pluralize(action.count, 'unrelated precedent')}"
        ),
        lambda w: [TeachFiller(_teacher(w), 200)] if "text" in w.precedent.values() else [],
        needs=("teach",),
        lacking=_lacking,
    ),
    Phrase(
        Withdraw,
        ('"WHO" withdraws "NAME"', '"WHO" tries to withdraw "NAME"'),
        'Withdraws a precedent. The step fails if the agent refuses, or still lists it; with "tries to", it does not.',
        r"(?P<who><q>) (?:withdraws|(?P<tries>tries) to withdraw) (?P<name><q>)",
        lambda step: Withdraw(read_name(step["name"]), read_name(step["who"]), bool(step["tries"])),
        lambda action, _: Sentence(
            f"{quote(action.by)} {'tries to withdraw' if action.may_refuse else 'withdraws'} {quote(action.name)}"
        ),
        with_precedents(lambda w: [Withdraw(SAMPLE_NAME, _teacher(w))]),
        needs=("withdraw",),
        lacking=_lacking,
    ),
)
