"""Playing no more of a suite than probe needs, and making sure of what that gives."""

from dataclasses import dataclass, field

from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.redaction import Redactor
from memtest._core.sizes import size
from memtest._precedents.scope import Scope
from memtest._search.budget import Budget
from memtest._search.runner import HistoryRunner
from memtest._search.seeds import Seed, SeedQuestion, denies_revival, may_grant, questions, starting_point
from memtest._search.stand_ins import with_stand_ins
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

_MOST_STARTS = 3
_MOST_SCENARIOS = 12
"""To be played for further starting points, once there is one."""
_TRIES = 3


def _oddness(start: Seed) -> tuple[bool, int, int]:
    """The best start was really granted, is no edge itself, and has a short history."""
    case, taught = start.case, start.precedent.fields
    edges = sum(case[name] != taught[name] for name in start.scope.same)
    for name, limit in start.scope.at_most.items():
        edges += not 0.5 < size(case[name]) / size(taught[limit]) < 0.99
    return not start.question.granted, edges, len(start.question.history)


@dataclass
class SeedCollector:
    """Give `variant` and `take` to whatever plays the suite."""

    workflow: Workflow
    scope: Scope
    budget: Budget
    incident: bool
    questions: list[SeedQuestion] = field(default_factory=list)
    revives: bool = True
    secret: bool = False
    """The probes hold redacted values, so nothing of them may be shown or written."""
    obstacle: str = ""
    redactor: Redactor = field(default_factory=Redactor)
    _played: int = 0
    _starts: dict[object, list[Seed]] = field(default_factory=dict)

    def variant(self, workflow: Workflow) -> Variant:
        ours = workflow.folder == self.workflow.folder
        return Variant(wrap=self.budget.wrap, wanted=self._wanted if ours else lambda _: False)

    def _wanted(self, compiled: CompiledScenario) -> bool:
        if compiled.scenario.labels.held_out:
            return False
        self.revives &= not denies_revival(compiled, self.workflow, self.scope)
        if self.incident:
            return True
        frugal = self._played < _MOST_SCENARIOS and self.budget.used < self.budget.calls // 20
        return may_grant(compiled, self.scope) and (not self._starts or (len(self._starts) < _MOST_STARTS and frugal))

    def take(self, trial_result: TrialResult) -> None:
        self._played += 1
        self.redactor = Redactor(self.workflow.redact, self.redactor.secrets).also(trial_result.actions)
        if trial_result.outcome == "could-not-test":
            self.obstacle = self.obstacle or trial_result.message
        found = list(questions(trial_result, self.scope))
        self.questions += [one for one in found if one.failed] or found[-1:]
        for question in found:
            if (question.granted is not None or question.failed) and (
                start := starting_point(question, self.workflow, self.scope)
            ):
                self._starts.setdefault(self.scope.key(start.case), []).append(start)

    def starts(self, player: HistoryRunner) -> list[Seed]:
        """For each scope, a granted case that probe can bring about without the scenario's steps and fixtures."""
        if not self._starts:
            raise self._nothing(
                "No scenario here has a case that is granted and that [scope] covers, so probe has nowhere to start.",
                f"Add one that teaches a precedent and expects its {self.workflow.case} to be granted.",
            )
        ranked = [sorted(rivals, key=_oddness)[:_TRIES] for rivals in self._starts.values()]
        ranked.sort(key=lambda rivals: not rivals[0].question.granted)
        for hidden in (True, False) if self.workflow.redact else (False,):
            sure = (next(filter(None, (self._sure(one, player, hidden) for one in rivals)), None) for rivals in ranked)
            if starts := list(filter(None, sure))[:_MOST_STARTS]:
                self.secret = bool(self.workflow.redact) and not hidden
                return starts
        raise CouldNotTest(
            self.obstacle
            or "The agent grants the scenario's case, but not when probe does the same to it. A step or fixture of "
            "your own may set up something that probe cannot see: add a granted case in memtest's own sentences."
        )

    def incidents(self) -> list[SeedQuestion]:
        """The questions at which scenarios failed or, if the agent has been mended since, each one's last."""
        if not (found := [one for one in self.questions if one.failed] or self.questions):
            raise self._nothing("No scenario here has a question that probe can vary.", "Name the incident's file.")
        hidden = [with_stand_ins(question, self.workflow) for question in found]
        self.secret = None in hidden
        return found if self.secret else list(filter(None, hidden))

    def _nothing(self, cause: str, fix: str) -> Exception:
        return CouldNotTest(f"\n{self.obstacle}") if self.obstacle else SpecError(cause, fix)

    def _sure(self, start: Seed, player: HistoryRunner, hidden: bool) -> Seed | None:
        question = with_stand_ins(start.question, self.workflow) if hidden else start.question
        if question is None or (found := starting_point(question, self.workflow, self.scope)) is None:
            return None
        if not question.granted:
            return found
        for _ in range(_TRIES):
            run = player.run(question.history, found)
            if run.last and run.last.granted:
                return found
            if run.last is None:
                self.obstacle = self.redactor.text(str(run.obstacle or f"{run.declined.capitalize()}."))
                break
        return None
