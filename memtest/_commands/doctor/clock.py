"""Proving that the scenario's clock reaches the agent, by the first of several ways that applies."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from memtest._commands.doctor.experiment import Missed, NotNeeded, Observation, WiringError, observe, open_trial
from memtest._commands.doctor.lesson import Lesson
from memtest._conversations.reference import WELL_PAST
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CouldNotTest, MissingMethod
from memtest._core.steps import Action
from memtest._core.values import format_value, to_json
from memtest._core.words import field_label
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock, SetToday, TimePasses
from memtest._systems.sentences.attempts import Approve
from memtest._workflows.runtime import WorkflowRuntime

USE_THE_CLOCK = "Have it take the date from env.now() or, over HTTP, from `now`: no freeze reaches another process."

_MOST_LESSONS = 4


class ClockExperiment:
    """`lesson` is known to work. `others` are further ones, and `scenarios` all that the workflow has."""

    def __init__(
        self, runtime: WorkflowRuntime, lesson: Lesson, others: Sequence[Lesson], scenarios: Sequence[CompiledScenario]
    ) -> None:
        self._runtime, self._workflow = runtime, runtime.workflow
        self._lesson, self._others, self._scenarios = _undated(lesson, runtime), others, scenarios
        self._today = self._workflow.start
        for action in lesson.history:
            self._today = action.moved(self._today) if isinstance(action, MoveClock) else self._today

    def run(self) -> str:
        for way in (self._by_last_day, self._by_expiry, self._by_years, self._by_scenarios, self._by_stamp):
            if proved := way():
                return proved
        workflow, scope = self._workflow, self._workflow.scope
        if not workflow.precedent:
            raise NotNeeded(
                "Nothing that the agent is told was seen to expire, and it stores no date. "
                "If something should expire, give it `lasts` under [facts]."
            )
        if scope and scope.learns_from and not (scope.from_ or scope.until):
            raise NotNeeded("Nothing that the agent learns from feedback was seen to expire, and it stores no date.")
        if "date" not in workflow.precedent.values() and not any(map(_moves_time, self._scenarios)):
            raise NotNeeded("No precedent has a date, and time passes in no scenario.")
        raise CouldNotTest(
            "Neither the agent's answer nor its memory changes with the date. Name the precedent's last day as "
            "`until` under [scope], or give a warm scenario a precedent that ends."
        )

    def _observe(self, label: str, *actions: Action) -> Observation:
        return observe(self._runtime, self._lesson, label, actions)

    def _by_last_day(self) -> str | None:
        """The rule is asked too, since a `reference` may allow days of grace, and `gives` any answer afterwards."""
        scope = self._workflow.scope
        if scope is None or scope.until is None:
            return None
        ending = [_with(action, scope.until, self._today.date()) for action in self._lesson.history]
        last = self._observe("last day", *ending)
        if not last.warm and last.breaks_rule:
            self._rule_out_own_date(ending)
            day = format_value(self._today)
            raise Missed(f"A precedent that ends on {day} was not honoured on that day. {USE_THE_CLOCK}")
        after = self._observe("day after", *ending, TimePasses(1, "day"))
        if after.warm and after.breaks_rule:
            self._rule_out_own_date(ending)
            raise WiringError(f"A precedent was honoured the day after its last. Is its date ignored? {USE_THE_CLOCK}")
        return "A precedent holds on its last day, and not on the day after." if last.warm and not after.warm else None

    def _rule_out_own_date(self, ending: Sequence[Action]) -> None:
        """An agent that goes by a date in the case is not on a wrong clock. `ending` teaches what ends today."""
        question, today = self._lesson.question, self._today.date()
        if not isinstance(question, Ask):
            return
        for name in (name for name in question.case if self._workflow.fields.get(name) == "date"):
            dated = [Ask({**question.case, name: day}) for day in (today, today + timedelta(days=1))]
            lessons = [replace(self._lesson, question=each) for each in dated]
            if [observe(self._runtime, lesson, "own date", ending).warm for lesson in lessons] == [True, False]:
                key = f'dated_by = "{name}"'
                raise CouldNotTest(f"The agent goes by the {field_label(name)}. [scope] probably needs {key}.")

    def _by_expiry(self) -> str | None:
        for lesson in (self._lesson, *self._others):
            if lesson.lasts is None:
                continue
            minutes = lesson.lasts / timedelta(minutes=1)
            soon, late = (TimePasses(round(minutes * share), "minute") for share in (1 / 4, 2 * WELL_PAST))
            if not observe(self._runtime, lesson, "in time", (*lesson.history, soon)).warm:
                raise Missed(f"{lesson.source} was not given well within the time that it lasts. {USE_THE_CLOCK}")
            if not observe(self._runtime, lesson, "too late", (*lesson.history, late)).warm:
                return f"{lesson.source} is given while it lasts, and not afterwards."
            # A value from a short list may be the agent's default.
            if lesson.needs_memory or not observe(self._runtime, lesson, "untold", ()).warm:
                raise WiringError(f"{lesson.source} was still given long after it should expire. {USE_THE_CLOCK}")
        return None

    def _by_years(self) -> str | None:
        history = self._lesson.history
        # An approval that expires would change the answer, whatever clock the agent is on.
        if any(isinstance(action, Approve) for action in history) or not self._observe("today", *history).warm:
            return None
        for years in (50, -50):
            moved = (*history, SetToday(date(self._today.year + years, 1, 1)))
            seen = self._observe(f"{years} years", *moved)
            # Twice, since a miss looks the same.
            if not seen.warm and not self._observe(f"{years} years again", *moved).warm:
                return f"The answer changes when the clock is moved by {years} years."
            scope = self._workflow.scope
            if seen.warm and seen.breaks_rule and scope and scope.reference:
                raise WiringError(f"Only the reference's answer changes with the clock. {USE_THE_CLOCK}")
        return None

    def _by_scenarios(self) -> str | None:
        """What expires may be something else than the lesson, such as "this week only"."""
        if self._workflow.precedent:
            return None
        timed = [lesson for lesson in self._others if lesson.compiled and _moves_time(lesson.compiled)]
        for lesson in timed[:_MOST_LESSONS]:
            standing = [action for action in lesson.history if not isinstance(action, MoveClock)]
            later = [*lesson.history, TimePasses(50, "year")]
            seen = {observe(self._runtime, lesson, "timed", each).warm for each in (standing, lesson.history, later)}
            if len(seen) > 1:
                return f"The answer in {lesson.source} changes with the time that passes."
        return None

    def _by_stamp(self) -> str | None:
        day = date(2003, 2, 17)
        with open_trial(self._runtime, "stamp") as trial:
            trial.do(SetToday(day))
            for action in self._lesson.history:
                if not isinstance(action, MoveClock):
                    trial.do(action)
            look = trial.inspect()
            seen: list[object] = [entry.fields for view in (look.rows, look.held) for entry in view or ()]
            if look.rows is None:
                with suppress(MissingMethod):
                    seen.append(trial.stored().export)
        text = json.dumps(to_json(seen))
        if day.isoformat() in text or str(int((trial.now - timedelta(seconds=1)).timestamp()))[:8] in text:
            return "What the agent stores carries the scenario's date."
        return None


def _undated(lesson: Lesson, runtime: WorkflowRuntime) -> Lesson:
    """With `dated_by`, only a case that has no date of its own goes by the clock."""
    scope, question = runtime.workflow.scope, lesson.question
    if scope is None or not isinstance(question, Ask):
        return lesson
    return replace(
        lesson, question=Ask({name: value for name, value in question.case.items() if name != scope.dated_by})
    )


def _with(action: Action, field: str, day: date) -> Action:
    if not isinstance(action, Teach):
        return action
    changed = (replace(precedent, fields={**precedent.fields, field: day}) for precedent in action.precedents)
    return replace(action, precedents=tuple(changed))


def _moves_time(compiled: CompiledScenario) -> bool:
    actions = [parsed for parsed in compiled.parsed_steps if isinstance(parsed, Action)]
    begun = next((at for at, action in enumerate(actions) if action.involves_agent), len(actions))
    return any(isinstance(action, MoveClock) for action in actions[begun:])
