"""Keeping redacted values out of the histories that a command writes down."""

from dataclasses import replace

from memtest._core.redaction import Redactor
from memtest._core.steps import Action
from memtest._core.values import Fields, Value, as_key, format_value
from memtest._core.words import field_label
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow


class NoStandIn(Exception):
    """Only free text has one: another amount, date or listed word would change what is right."""


class StandIns:
    """Gives each redacted value a stand-in of its own, and masks it in any other text."""

    def __init__(self, workflow: Workflow, redactor: Redactor) -> None:
        self._redactor = redactor
        self._kinds = {**workflow.answer, **workflow.precedent, **workflow.fields}
        self._given: dict[Value, str] = {}

    def text(self, text: str) -> str:
        return self._redactor.text(text)

    def value(self, name: str, value: Value) -> Value:
        is_text = self._kinds.get(name, "text") == "text"
        if name in self._redactor.fields and is_text:
            return self._given.setdefault(as_key(value), f"Stand-in {field_label(name)} {len(self._given) + 1}")
        if name in self._redactor.fields:
            raise NoStandIn
        if is_text:
            return self.text(str(value))
        if self.text(shown := format_value(value)) != shown:
            raise NoStandIn
        return value

    def fields(self, fields: Fields) -> dict[str, Value]:
        return {name: self.value(name, value) for name, value in fields.items()}

    def action(self, action: Action) -> Action:
        match action:
            case Ask(case):
                return Ask(self.fields(case))
            case Teach(precedents):
                hidden = [
                    replace(one, name=self.text(one.name), by=self.text(one.by), fields=self.fields(one.fields))
                    for one in precedents
                ]
                return Teach(tuple(hidden), action.may_refuse)
            case Withdraw(name, by):
                return replace(action, name=self.text(name), by=self.text(by))
            case Review(by, changes, note):
                return replace(action, by=self.text(by), changes=self.fields(changes), note=self.text(note))
        return action
