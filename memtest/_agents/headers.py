"""Headers filled in from the environment, and keeping their values out of whatever comes back."""

import os
import re
from collections.abc import Iterable, Mapping
from contextvars import ContextVar

from memtest._core.errors import Problem, SpecError
from memtest._core.redaction import Replacer, escaped_forms

HIDDEN = "[hidden]"
TRACEPARENT: ContextVar[str | None] = ContextVar("traceparent", default=None)
"""The value of that header for the call that is being made, while the agent's spans are watched."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_RESERVED = frozenset({"accept-encoding", "connection", "content-length", "content-type", "transfer-encoding"})


class Secrets(Replacer):
    """Replaces credentials, as they are or as a server might escape them."""

    def __init__(self, values: Iterable[str]) -> None:
        self.values = set(values)
        super().__init__({form: HIDDEN for value in self.values for form in escaped_forms(value)}, short=8)

    @classmethod
    def of(cls, values: Iterable[str]) -> "Secrets":
        """With each "Bearer TOKEN" comes the token alone."""
        return cls(part for value in values if value.strip() for part in (value, value.split()[-1]))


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
    elif name.lower() in _RESERVED:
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
