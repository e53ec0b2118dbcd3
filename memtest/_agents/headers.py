"""Headers filled in from the environment, and keeping their values out of whatever comes back."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from memtest._core.errors import Problem, SpecError
from memtest._core.values import Json

HIDDEN = "[hidden]"

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OURS = frozenset({"accept-encoding", "connection", "content-length", "content-type", "transfer-encoding"})
_WORD_LENGTH = 8
"""A shorter secret is hidden only where it stands as a word, or "eu" would be cut out of "neutral"."""


@dataclass(frozen=True)
class Secrets:
    values: frozenset[str] = field(repr=False)

    @classmethod
    def of(cls, values: Iterable[str]) -> "Secrets":
        """With each "Bearer TOKEN" comes the token alone."""
        return cls(frozenset(part for value in values if value.strip() for part in (value, value.split()[-1])))

    def without(self, public: str) -> "Secrets":
        """Less those that the scenario itself spells out, which an agent must be able to say back."""
        return Secrets(frozenset(one for one in self.values if one.casefold() not in public.casefold()))

    def hidden(self, value: Json) -> Json:
        """The text or JSON value with each secret, as it is or as a server might escape it, replaced."""
        if not self.values:
            return value
        forms = {
            form
            for one in self.values
            for escaped in [json.dumps(one)[1:-1]]
            for form in (one, escaped, escaped.replace("/", r"\/"), quote(one), quote(one, safe=""), quote_plus(one))
        }
        patterns = (
            re.escape(form) if len(form) >= _WORD_LENGTH else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
            for form in sorted(forms, key=len, reverse=True)
        )
        return _replaced(value, re.compile("|".join(patterns)))


def _replaced(value: Json, secret: re.Pattern[str]) -> Json:
    if isinstance(value, str):
        return secret.sub(HIDDEN, value)
    if isinstance(value, list):
        return [_replaced(item, secret) for item in value]
    if isinstance(value, dict):
        return {_replaced(key, secret): _replaced(item, secret) for key, item in value.items()}
    return value


def fill_headers(templates: Mapping[str, str]) -> tuple[dict[str, str], Secrets]:
    """The headers to send. Raises SpecError, which never holds a value."""
    if problems := [problem for name, template in templates.items() if (problem := _problem(name, template))]:
        raise SpecError.of(problems)
    used = (_setting(variable) for template in templates.values() for variable in _VARIABLE.findall(template))
    return {name: _value(template) for name, template in templates.items()}, Secrets.of(used)


def _setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _value(template: str) -> str:
    return _VARIABLE.sub(lambda found: _setting(found[1]), template).strip()


def _problem(name: str, template: str) -> Problem | None:
    variables = _VARIABLE.findall(template)
    if not _NAME.fullmatch(name):
        cause, fix = f'"{name}" cannot be the name of a header.', "Use letters, digits and hyphens."
    elif name.lower() in _OURS:
        cause, fix = f"memtest sets the header {name} itself.", "Remove it from [headers]."
    elif not variables:
        cause = f"The header {name} does not come from the environment."
        fix = 'Put its value in a variable, and name that, as in "Bearer ${AGENT_TOKEN}".'
    elif unset := [variable for variable in variables if not _setting(variable)]:
        cause, fix = f"The header {name} needs the environment variable {unset[0]}, which is not set.", "Set it."
    elif not re.fullmatch("[ -~]+", _value(template)):
        cause = f"The header {name} would hold a line break, or a character that is not ASCII."
        fix = f"Check the value of {' and '.join(variables)}."
    else:
        return None
    return Problem(cause, fix, key="headers")
