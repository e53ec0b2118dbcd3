"""The experiments on teaching, reset and isolation. Each judges by answers, since the agent's account may be wrong.

No trial is asked the lesson's question twice, because a sound agent may refuse a duplicate or draw on a budget.
"""

from collections.abc import Sequence

from memtest._commands.doctor.clock import USE_THE_CLOCK
from memtest._commands.doctor.experiment import Missed, NotNeeded, WiringError, is_warm, observe, open_trial
from memtest._commands.doctor.lesson import Lesson
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked
from memtest._core.words import join_words
from memtest._spec.sentences.lifecycle import WipeMemory
from memtest._workflows.runtime import WorkflowRuntime

_USE_THE_NAMESPACE = (
    "Keep each trial's memory under env.namespace or, over HTTP, `namespace`. "
    "If the agent has one global memory, set isolated = false."
)


class WiringExperiments:
    """The reset and isolation mean something only once teaching is shown to work."""

    def __init__(self, runtime: WorkflowRuntime, lesson: Lesson) -> None:
        self._runtime, self.lesson = runtime, lesson
        self.taught_answer: Asked | None = None

    def teaching(self) -> str:
        lesson, workflow = self.lesson, self._runtime.workflow
        untaught = observe(self._runtime, lesson, "untaught", lesson.staging)
        if untaught.warm and (untaught.breaks_rule if workflow.scope else lesson.needs_memory):
            raise WiringError(
                "The agent gives the taught answer before it is taught. Either it does not use its memory, or "
                "reset() has left behind what an earlier run taught."
            )
        if untaught.warm:
            raise CouldNotTest(
                "The agent gives this answer untaught too, and nothing says that it must not. "
                "Add a @warm scenario whose answer it can only have from memory."
            )
        taught = observe(self._runtime, lesson, "taught", lesson.history)
        self.taught_answer = taught.asked
        if not taught.warm and taught.breaks_rule is False:
            raise CouldNotTest(
                "The agent does not give the answer that the scenario expects, and by [scope] it is right. "
                "Correct the scenario, or [scope]."
            )
        if not taught.warm:
            raise Missed(
                "Teaching did not bring the expected answer. See that the agent writes where it reads, and that it "
                f"is on the scenario's clock. {USE_THE_CLOCK}"
            )
        return "It changes the answer."

    def other_facts(self, lessons: Sequence[Lesson]) -> str:
        if missed := [one.source for one in lessons if not observe(self._runtime, one, "fact", one.history).warm]:
            raise Missed(
                f"The agent does not give back what it is told by {join_words(missed)}. "
                "See that it understands the `tell` and the `ask` there."
            )
        return "Each is given back."

    def reset(self) -> str:
        lesson = self.lesson
        if observe(self._runtime, lesson, "next", lesson.staging).warm:
            raise WiringError(
                "A new trial still gives the answer that the one before was taught. reset() must clear it all."
            )
        if observe(self._runtime, lesson, "reset", (*lesson.history, WipeMemory())).warm:
            raise WiringError("The taught answer is still given after a reset. reset() must clear it all, caches too.")
        return "It changes the answer back."

    def isolation(self) -> str:
        if not self._runtime.workflow.isolated:
            raise NotNeeded("With isolated = false, trials run one at a time.")
        try:
            return self._two_at_once()
        except CouldNotTest as error:
            if not error.traceback:
                raise
            advice = f"{error}\nTwo trials were open at once. {_USE_THE_NAMESPACE}"
            raise CouldNotTest(advice, traceback=error.traceback) from None

    def _two_at_once(self) -> str:
        lesson = self.lesson
        crossed = WiringError(f"What one trial was taught changed the answer in another. {_USE_THE_NAMESPACE}")
        with open_trial(self._runtime, "one") as one, open_trial(self._runtime, "other") as other:
            for action in lesson.history:
                one.do(action)
            if is_warm(other, lesson, lesson.staging):
                raise crossed
            other.do(WipeMemory())
            if not is_warm(one, lesson):
                raise Missed(f"Asking and resetting in one trial changed the answer in another. {_USE_THE_NAMESPACE}")
            # A cache of answers that all trials share shows only now.
            if is_warm(other, lesson):
                raise crossed
        return "Two trials at once do not see each other."
