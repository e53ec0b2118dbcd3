"""Playing no more of a suite than probe needs, and reading the rest for its values."""

from dataclasses import dataclass, field

from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.redaction import Redactor
from memtest._core.sizes import size
from memtest._core.steps import ScenarioState
from memtest._core.values import Fields, Value
from memtest._precedents.examples import planned_actions, scenario_questions
from memtest._precedents.rule_check import TitledQuestion
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import Budget
from memtest._search.scope.seeds import Seed, SeedQuestion, may_grant, questions, starting_point
from memtest._search.scope.stand_ins import with_stand_ins
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

_MOST_STARTS = 3
_MOST_VALUES = 200


def _oddness(start: Seed) -> tuple[bool, int, int]:
    """The best start was really granted, is no edge itself, and has a short history."""
    case, taught = start.case, start.precedent.fields
    edges = sum(case.get(name) != taught[name] for name in start.scope.same)
    for name, limit in start.scope.at_most.items():
        edges += not size(taught[limit]) / 2 < size(case[name]) < size(taught[limit])
    return not start.question.granted, edges, len(start.question.history)


@dataclass
class SeedCollector:
    """Give `variant` and `take` to whatever plays the suite."""

    workflow: Workflow
    scope: Scope
    budget: Budget
    incident: bool
    questions: list[SeedQuestion] = field(default_factory=list)
    planned: list[TitledQuestion] = field(default_factory=list)
    """Every question of the suite that can be known without playing it."""
    obstacle: str = ""
    redactor: Redactor = field(default_factory=Redactor)
    _starts: list[Seed] = field(default_factory=list)
    _enough: bool = False

    def variant(self, workflow: Workflow) -> Variant:
        ours = workflow.folder == self.workflow.folder
        return Variant(wrap=self.budget.wrap, wanted=self._wanted if ours else lambda _: False)

    def _wanted(self, compiled: CompiledScenario) -> bool:
        if compiled.scenario.labels.held_out:
            return False
        actions = planned_actions(compiled, ScenarioState(self.workflow))
        self.redactor = Redactor(self.workflow.redact, self.redactor.secrets).also([one for _, one in actions])
        self.planned += [(compiled.scenario.title, one) for one in scenario_questions(compiled, self.workflow, actions)]
        return self.incident or (may_grant(compiled, self.scope) and not self._enough)

    def take(self, trial_result: TrialResult) -> None:
        self.redactor = Redactor(self.workflow.redact, self.redactor.secrets).also(trial_result.actions)
        if trial_result.outcome == "could-not-test":
            self.obstacle = self.obstacle or trial_result.message
        found = list(questions(trial_result, self.scope))
        self.questions += [one for one in found if one.failed] or found[-1:]
        reached = (one for one in found if one.granted is not None or one.failed)
        starts = list(filter(None, (starting_point(one, self.workflow, self.scope) for one in reached)))
        self._starts += starts
        # A step of the user's may set up what probe cannot, so such a start needs others to fall back on.
        plain = not any(isinstance(one, OwnStep) and one.role != "then" for one in trial_result.compiled.parsed_steps)
        self._enough |= (plain and any(one.question.granted for one in starts)) or len(self._starts) >= 2 * _MOST_STARTS

    @property
    def revives(self) -> bool:
        """False if a scenario says that a replaced precedent stays replaced when the newer one is withdrawn."""
        revived = (one for _, one in self.planned if one.covering and one.covering.revived)
        return not any(one.expects_grant(self.scope) is False for one in revived)

    def known_values(self) -> dict[str, list[Value]]:
        """Those of every scenario, by field. A redacted value may stand in any text, so then there are none."""
        rows: list[Fields] = []
        for _, question in () if self.workflow.redact else self.planned:
            taught = [one for step in question.history if isinstance(step, Teach) for one in step.precedents[:30]]
            trusted = (
                step.precedents[0].by for step in question.history if isinstance(step, Teach) and not step.may_refuse
            )
            rows += [question.case, *(one.fields for one in taught), *({"by": by} for by in trusted)]
        known: dict[str, dict[Value, None]] = {}
        for row in rows:
            for name, value in row.items():
                known.setdefault(name, {})[value] = None
        return {name: list(values)[:_MOST_VALUES] for name, values in known.items()}

    def starts(self) -> list[tuple[Seed, bool]]:
        """The best first, each with whether it holds redacted values."""
        if not self._starts:
            raise self._nothing(
                "No scenario here has a case that is granted and that [scope] covers, so probe has nowhere to start.",
                f"Add one that teaches a precedent and expects its {self.workflow.case} to be granted.",
            )
        best = sorted(self._starts, key=_oddness)[:_MOST_STARTS]
        hidden = filter(None, (with_stand_ins(one.question, self.workflow) for one in best if self.workflow.redact))
        safe = filter(None, (starting_point(question, self.workflow, self.scope) for question in hidden))
        return [*((one, False) for one in safe), *((one, bool(self.workflow.redact)) for one in best)]

    def incidents(self) -> tuple[list[SeedQuestion], bool]:
        """The questions at which scenarios failed or, if the agent has been mended since, each one's last."""
        if not (found := [one for one in self.questions if one.failed] or self.questions):
            raise self._nothing("No scenario here has a question that probe can vary.", "Name the incident's file.")
        hidden = [with_stand_ins(question, self.workflow) for question in found]
        return (found, True) if None in hidden else (list(filter(None, hidden)), False)

    def _nothing(self, cause: str, fix: str) -> Exception:
        return CouldNotTest(f"\n{self.obstacle}") if self.obstacle else SpecError(cause, fix)
