"""The tables of `memtest.toml` about the world outside the agent. Each docstring is a description in the schema."""

import re
from collections.abc import Iterable, Mapping

from pydantic import Field

from memtest._core.fields import FieldType, FieldTypes, SimpleType
from memtest._core.section import Section
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow

ROW_COLUMN = "_row"
"""The column that memtest adds to each system's table, to keep its rows in order."""


class Tool(Section):
    """A function of the firm's, which the agent calls through `env.tools`."""

    function: str = Field(min_length=1)
    """`module:name`. It is called with the systems, and then its arguments by name."""
    takes: dict[str, SimpleType] = Field(default_factory=dict)
    """Its arguments, with the same types as fields."""
    optional: tuple[str, ...] = ()
    """The arguments that a call may leave out."""
    needs_approval: bool = Field(default=False, strict=True)
    """Whether each use needs a person's approval. An approval holds arguments of such a tool."""
    claimed_as: tuple[str, ...] = ()
    """Other names under which the agent reports that it used this tool, such as "sanctions check"."""

    @property
    def required(self) -> list[str]:
        return [name for name in self.takes if name not in self.optional]


class ControlLayer(Section):
    """The firm's control layer, through which every call to a tool passes."""

    layer: str = Field(min_length=1)
    """`module:name` of its class, which is built with the systems for each trial."""
    audit_trail: str | None = None
    """The system in which it keeps its audit trail."""
    alerts: str | None = None
    """For the scorecard: the system to which it adds a row to raise an alert."""
    keeps: tuple[str, ...] = ()
    """Further systems of its own, such as a list of approvals. It may change no other while it handles an attempt."""
    customer: str | None = None
    """For the scorecard: the field that names the customer, in a case and in tools' arguments and replies."""
    approvers: tuple[str, ...] = ()
    """For the scorecard: whose approval counts. Anyone's, if this is left out."""
    approval_hours: float | None = Field(default=None, gt=0, le=1_000_000, strict=True)
    """For the scorecard: how long an approval lasts. For ever, if this is left out."""


class Authorship(Section):
    """Who may change what the agent remembers."""

    authors: tuple[str, ...] = ()
    """Who may write a durable memory. By default, `taught_by` under [scope]."""
    reviewers: tuple[str, ...] = ()
    """If given, one of them, other than its author, must review a precedent before the agent relies on it."""


def approvable(tools: Mapping[str, Tool]) -> FieldTypes:
    """What an approval may hold."""
    return {name: kind for tool in tools.values() if tool.needs_approval for name, kind in tool.takes.items()}


def sql_name(name: str) -> str:
    """The name of a system's table or column: "bank statement" is bank_statement."""
    return re.sub(r"\s", "_", fold(name))


def find_sql_name(name: str, known: Iterable[str]) -> str | None:
    return next((option for option in known if sql_name(option) == sql_name(name)), None)


def sql_columns(name: str, kind: FieldType) -> tuple[str, ...]:
    """Money takes a second column, for its currency."""
    return (sql_name(name), f"{sql_name(name)}_currency") if kind == "money" else (sql_name(name),)


class SystemsWorkflow(BaseWorkflow):
    systems: dict[str, dict[str, SimpleType]] = Field(default_factory=dict)
    """Each outside system, such as `[systems.ledger]`, with its columns and their types."""
    database_variable: str | None = None
    """The environment variable with the URL of a test database to keep the systems in. By default, SQLite."""
    tools: dict[str, Tool] = Field(default_factory=dict)
    """Each tool, such as `[tools.pay]`."""
    controls: ControlLayer | None = None
    authorship: Authorship = Authorship()

    @property
    def system_names(self) -> tuple[str, ...]:
        return tuple(self.systems)

    @property
    def authors(self) -> tuple[str, ...]:
        return self.authorship.authors or self.teachers
