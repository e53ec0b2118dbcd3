"""What a person has tried so far, and what they said of each answer. Each change gives a new timeline."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self, TypeAlias

from pydantic import BaseModel

from memtest._commands.authoring.forms import expected_checks
from memtest._commands.authoring.live_trial import StepOutcome
from memtest._commands.authoring.step_text import read_steps, resolve_steps, steps_and_secrets, write_step
from memtest._commands.authoring.stretching import Neighbour, Stretch
from memtest._commands.authoring.verdicts import checks_of_answer
from memtest._conversations.matching import person_key
from memtest._conversations.sentences.talking import AnotherSpeaker, Say
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor
from memtest._core.steps import Check, ParsedStep
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.clock import SetToday
from memtest._workflows.config import Workflow

Play: TypeAlias = Callable[[Sequence[str]], list[StepOutcome]]
"""`LiveTrial.play`, wherever that runs."""


class TimelineStep(BaseModel):
    text: str
    outcome: StepOutcome
    checks: list[str] = []
    """The Then steps about its answer. They are judged without asking the agent again."""
    neighbours: list[Neighbour] = []


class Timeline(BaseModel):
    steps: list[TimelineStep] = []

    @property
    def texts(self) -> list[str]:
        return [step.text for step in self.steps]

    def require(self, position: int, row: int | None = None) -> None:
        """That there is such a step, and such a neighbour of it."""
        if position >= len(self.steps) or (row is not None and row >= len(self.steps[position].neighbours)):
            raise SpecError("That step is no longer there.", "Reload the page.")

    def adding(self, added: Sequence[ParsedStep], workflow: Workflow, play: Play) -> Self:
        steps = _with_introductions(added, read_steps(self.texts, workflow), workflow)
        return self._played(self.steps, [write_step(step, workflow) for step in steps], workflow, play)

    def without(self, position: int, workflow: Workflow, play: Play) -> Self:
        """The later steps are done again, since their answers may have depended on this one."""
        if position == len(self.steps) - 1:
            return self.model_copy(update={"steps": self.steps[:-1]})
        later = [step.model_copy(update={"neighbours": []}) for step in self.steps[position + 1 :]]
        steps = [*self.steps[:position], *later]
        try:
            resolve_steps(read_steps([step.text for step in steps], workflow), workflow)
        except SpecError as error:
            raise SpecError(f"A later step needs this one. {error.problems[0].cause}", "Undo that one first.") from None
        return self._played(steps, [], workflow, play)

    def again(self, workflow: Workflow, play: Play) -> Self:
        """With the answers that the agent gives now."""
        steps = []
        for step in self.steps:
            unasked = [neighbour.model_copy(update={"outcome": None}) for neighbour in step.neighbours]
            steps.append(step.model_copy(update={"neighbours": unasked}))
        return self._played(steps, [], workflow, play) if steps else self

    def _played(self, steps: Sequence[TimelineStep], added: Sequence[str], workflow: Workflow, play: Play) -> Self:
        texts = [*(step.text for step in steps), *added]
        resolve_steps(read_steps(texts, workflow), workflow)
        outcomes = iter(play(texts))
        played = [step.model_copy(update={"outcome": next(outcomes)}) for step in steps]
        played += [TimelineStep(text=text, outcome=next(outcomes)) for text in added]
        return self.model_copy(update={"steps": played})

    def confirming(self, position: int, workflow: Workflow) -> Self:
        if not (checks := checks_of_answer(self.steps[position].outcome, workflow)):
            raise SpecError("This answer is only wording, which may change.", "Say what it must mention.")
        return self._checking(position, checks, workflow)

    def expecting(self, position: int, typed: Mapping[str, str], workflow: Workflow) -> Self:
        return self._checking(position, expected_checks(typed, workflow), workflow)

    def unchecking(self, position: int) -> Self:
        return self._changed(position, checks=[])

    def _checking(self, position: int, checks: Sequence[Compare], workflow: Workflow) -> Self:
        if self.steps[position].outcome.answer is None:
            raise SpecError("This step has no answer to check.")
        texts = [write_step(check, workflow) for check in checks]
        read_steps(texts, workflow)
        changed = self._changed(position, checks=texts)
        before, after = (each.stretch(position, workflow).possible_answers() for each in (self, changed))
        return changed if before == after else changed._changed(position, neighbours=[])

    def checks(self, position: int, workflow: Workflow) -> list[Compare]:
        return [check for check in read_steps(self.steps[position].checks, workflow) if isinstance(check, Compare)]

    def stretch(self, position: int, workflow: Workflow) -> Stretch:
        steps = read_steps(self.texts[: position + 1], workflow)
        outcomes = [step.outcome for step in self.steps[: position + 1]]
        return Stretch(steps, outcomes, self.checks(position, workflow), workflow)

    def stretching(self, position: int, workflow: Workflow) -> Self:
        stretch = self.stretch(position, workflow)
        if not stretch.offered:
            raise SpecError("Only an answer that grants something can be stretched.")
        return self if self.steps[position].neighbours else self._changed(position, neighbours=stretch.neighbours())

    def choosing(self, position: int, row: int, chosen: int | None, workflow: Workflow) -> Self:
        if chosen not in (None, *range(len(self.stretch(position, workflow).possible_answers()))):
            raise SpecError("That is not one of the answers.", "Reload the page.")
        return self._changed_neighbour(position, row, chosen=chosen)

    def asking(self, position: int, row: int, workflow: Workflow, play: Play) -> Self:
        """Put one neighbour to the agent, in a trial of its own as its row of the outline will have."""
        neighbour = self.steps[position].neighbours[row]
        if neighbour.chosen is None:
            raise SpecError("Say what should happen before you see what the agent does.")
        outcome = play(self.stretch(position, workflow).step_texts(neighbour))[-1]
        return self._changed_neighbour(position, row, outcome=outcome.model_copy(update={"memory": None}))

    def outlines(self, position: int, title: str, tags: Sequence[str], workflow: Workflow) -> list[str]:
        neighbours = self.steps[position].neighbours
        if all(neighbour.chosen is None for neighbour in neighbours):
            raise SpecError("Nothing is checked yet.", "Say what should happen in at least one of the cases.")
        return self.stretch(position, workflow).outlines(title, tags, neighbours)

    def scenario(self, workflow: Workflow) -> list[ParsedStep]:
        """Up to the last check. Nothing would look at what follows."""
        texts, end = list[str](), 0
        for step, parsed in zip(self.steps, read_steps(self.texts, workflow), strict=True):
            texts += [step.text, *step.checks]
            if step.checks or isinstance(parsed, Check):
                end = len(texts)
        if not end:
            raise SpecError("Nothing is checked yet.", 'On an answer, choose "This is right" or "It should be...".')
        return _dated(read_steps(texts[:end], workflow), workflow)

    def redactor(self, workflow: Workflow, more: Sequence[str] = ()) -> Redactor:
        """`more` are steps that are about to be tried."""
        if not workflow.redact:
            return Redactor()
        checks = [check for step in self.steps for check in step.checks]
        secrets = steps_and_secrets([*self.texts, *checks, *more], workflow)[1]
        for step in self.steps:
            secrets += step.outcome.secrets
            for neighbour in step.neighbours:
                secrets += neighbour.outcome.secrets if neighbour.outcome else ()
        return Redactor(workflow.redact, secrets)

    def _changed(self, position: int, **changes: object) -> Self:
        steps = list(self.steps)
        steps[position] = steps[position].model_copy(update=changes)
        return self.model_copy(update={"steps": steps})

    def _changed_neighbour(self, position: int, row: int, **changes: object) -> Self:
        neighbours = list(self.steps[position].neighbours)
        neighbours[row] = neighbours[row].model_copy(update=changes)
        return self._changed(position, neighbours=neighbours)


def _with_introductions(
    added: Sequence[ParsedStep], earlier: Sequence[ParsedStep], workflow: Workflow
) -> list[ParsedStep]:
    """Where memtest.toml lists the speakers, a scenario must say that anybody else is meant."""
    known = set(map(person_key, workflow.speakers))
    known |= {person_key(step.speaker) for step in earlier if isinstance(step, AnotherSpeaker)}
    steps: list[ParsedStep] = []
    for step in added:
        if workflow.speakers and isinstance(step, Say) and person_key(step.speaker) not in known:
            known.add(person_key(step.speaker))
            steps.append(AnotherSpeaker(step.speaker))
        steps.append(step)
    return steps


def _dated(steps: list[ParsedStep], workflow: Workflow) -> list[ParsedStep]:
    """A scenario that names its first day still holds when `today` changes in memtest.toml."""
    return steps if isinstance(steps[0], SetToday) else [SetToday(workflow.today), *steps]
