"""The `[stages]` table of memtest.toml: the map of a pipeline."""

from pydantic import Field

from memtest._core.fields import FieldType
from memtest._core.section import Section

CASE, MEMORY = "case", "memory"


class Stage(Section):
    """One stage on the map of a pipeline."""

    receives: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Each origin (`case`, `memory`, another stage or an outside system), and the fields that may come from it."""
    gives: dict[str, FieldType] = Field(default_factory=dict)
    """What its output may hold, with the types of `[fields]`."""
    optional: bool = Field(default=False, strict=True)
    """Whether a question may be answered without it."""
