"""Keeping redacted values out of the histories that a command writes down."""

import re
from dataclasses import replace

from memtest._core.redaction import MASK, Redactor, Replacer
from memtest._core.steps import Action
from memtest._core.values import Fields, Value, as_key, format_value
from memtest._core.words import field_label, fold
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow

_LONG_SECRET = 8
"""A shorter run of letters and digits could turn up across other words by chance."""


class NoStandIn(Exception):
    """Only free text has one: another amount, date or listed word would change what is right."""


class StandIns:
    """Gives each redacted value a stand-in of its own, and masks it in any other text."""

    def __init__(self, workflow: Workflow, redactor: Redactor) -> None:
        self._redactor = redactor
        self._kinds = {**workflow.answer, **workflow.precedent, **workflow.fields}
        self._given: dict[Value, str] = {}
        long_secrets = [bare for bare in map(_bare, redactor.secrets) if len(bare) >= _LONG_SECRET]
        self._regrouped = Replacer(dict.fromkeys(long_secrets, MASK))

    def text(self, text: str) -> str:
        """All of it is masked if it holds a secret in other groups, as account numbers are often written."""
        text = self._redactor.text(text)
        return MASK if any(self._regrouped.find(_bare(text))) else text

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


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
