"""A timeline as the page shows it, with redacted values masked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memtest._commands.authoring.forms import capitalized, decisive_fields
from memtest._commands.authoring.live_trial import RecalledRow, StepOutcome
from memtest._commands.authoring.step_text import read_steps, steps_and_secrets
from memtest._commands.authoring.stretching import Neighbour, Stretch
from memtest._commands.authoring.timeline import Timeline
from memtest._commands.authoring.verdicts import answer_of, checks_of_answer, disagreement, verdict
from memtest._core.redaction import MASK, Redactor
from memtest._core.steps import Check
from memtest._core.values import format_value
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.relations import relation_text
from memtest._spec.sentences.answers import Compare
from memtest._workflows.config import Workflow
from memtest._workflows.writer import sentence


@dataclass(frozen=True)
class TimelineView:
    timeline: Timeline
    workflow: Workflow
    redactor: Redactor

    def steps(self) -> list[dict[str, Any]]:
        hide, workflow = self.redactor.text, self.workflow
        written = steps_and_secrets(self.timeline.texts, workflow)[0]
        parsed = read_steps(self.timeline.texts, workflow)
        outcomes, shown = [step.outcome for step in self.timeline.steps], []
        for position, step in enumerate(self.timeline.steps):
            outcome, meaning = step.outcome, parsed[position]
            view = {
                "sentence": hide(written[position].text.removesuffix(":")),
                "table": [list(map(hide, row)) for row in written[position].table or ()],
                "text": hide(written[position].docstring or ""),
                "taught": [hide(each.name) for each in meaning.precedents] if isinstance(meaning, Teach) else [],
                "is_check": isinstance(meaning, Check),
                **self._outcome(outcome),
            }
            if outcome.answer is not None:
                checks = self.timeline.checks(position, workflow)
                stretch = Stretch(parsed[: position + 1], outcomes[: position + 1], checks, workflow)
                view["checks"] = [self._check(check, outcome) for check in checks]
                view["confirmable"] = bool(checks_of_answer(outcome, workflow))
                view["stretchable"] = stretch.offered
                view["stretch"] = self._stretch(stretch, step.neighbours) if step.neighbours else None
            shown.append(view)
        return shown

    def _outcome(self, outcome: StepOutcome) -> dict[str, Any]:
        hide = self.redactor.text
        memory = None
        if outcome.memory is not None:
            memory = []
            for row in outcome.memory:
                fields = [(hide(name), hide(value)) for name, value in row.fields]
                memory.append({"name": hide(row.name), "text": hide(row.text), "fields": fields, "new": row.new})
        return {
            "day": outcome.day,
            "checked": outcome.checked,
            "failure": hide(outcome.failure),
            "notes": list(map(hide, outcome.notes)),
            "answer": None if outcome.answer is None else self._answer(outcome),
            "recalled": outcome.recalled and [self._recalled(row) for row in outcome.recalled],
            "memory": memory,
            "memory_size": outcome.memory_size,
            "removed": list(map(hide, outcome.removed)),
        }

    def _recalled(self, row: RecalledRow) -> dict[str, str]:
        return {"name": self.redactor.text(row.name), "text": self.redactor.text(row.text), "why": row.why}

    def _answer(self, outcome: StepOutcome) -> list[dict[str, Any]]:
        decisive, parts = decisive_fields(self.workflow), []
        for name, value in answer_of(outcome, self.workflow).items():
            text = MASK if name in self.workflow.redact else self.redactor.text(format_value(value))
            parts.append({"label": capitalized(name), "value": text, "decisive": name in decisive})
        return parts

    def _check(self, check: Compare, outcome: StepOutcome) -> dict[str, str]:
        return {
            "sentence": self.redactor.text(sentence(check, self.workflow).text),
            "verdict": verdict(check, outcome, self.workflow),
            "disagreement": self.redactor.text(disagreement(check, outcome, self.workflow)),
        }

    def _stretch(self, stretch: Stretch, neighbours: Sequence[Neighbour]) -> dict[str, Any]:
        hide, answers, rows = self.redactor.text, stretch.possible_answers(), []
        for neighbour in neighbours:
            row: dict[str, Any] = {"label": neighbour.label, "change": hide(neighbour.cell), "chosen": neighbour.chosen}
            if neighbour.outcome and neighbour.chosen in range(len(answers)) and neighbour.chosen is not None:
                row["answer"] = self._answer(neighbour.outcome)
                row["check"] = self._check(answers[neighbour.chosen], neighbour.outcome)
            rows.append(row)
        choices = [relation_text(check.relation, check.values, self.workflow).removeprefix("is ") for check in answers]
        field = capitalized(answers[0].field) if answers else ""
        return {"field": field, "choices": list(map(hide, choices)), "rows": rows}
