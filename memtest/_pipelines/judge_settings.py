"""The `[judge]` table of memtest.toml, and the labelled examples that a judge is measured on."""

from dataclasses import dataclass
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from memtest._core.section import Section
from memtest._core.words import pluralize

DEFAULT_JUDGE = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
BUILT_IN = "built-in"
EXAMPLES_VERSION = 1

Slip: TypeAlias = Literal["added", "dropped"]


class JudgeSettings(Section):
    """What decides whether a summary adds to its source or leaves something out."""

    model: str = Field(default=DEFAULT_JUDGE, min_length=1)
    """An entailment model on the Hugging Face hub or in a folder. With `url`, the name of a chat model."""
    url: str | None = None
    """An OpenAI-compatible API, such as `http://localhost:8080/v1`. Its key is read from MEMTEST_JUDGE_KEY."""
    allow: tuple[str, ...] = ()
    """Headings and boilerplate, which need no source. Each is a whole heading or a whole sentence."""
    examples: str | None = Field(default=None, min_length=1)
    """A CSV or XLSX file of labelled examples, or `built-in`. The judge is measured on it before its first verdict."""
    agreement: float = Field(default=0.9, ge=0, le=1, strict=True)
    """The share of `examples` that the judge must get right, such as 0.9. Below it, its checks are "could not test"."""

    @field_validator("url")
    @classmethod
    def _an_api(cls, url: str | None, info: ValidationInfo) -> str | None:
        parts = urlsplit(url or "")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError('it is not a web address. Write it as in "http://localhost:8080/v1"')
        if info.data.get("model") == DEFAULT_JUDGE:
            raise ValueError('it needs a "model". Add the name by which that server knows its model')
        return url

    @field_validator("agreement")
    @classmethod
    def _measurable(cls, share: float, info: ValidationInfo) -> float:
        if info.data.get("examples", "") is None:
            raise ValueError(f'there is nothing to measure it on. Add examples = "FILE", or examples = "{BUILT_IN}"')
        return share


@dataclass(frozen=True)
class LabelledExample:
    """A summary, and whether it truly has each kind of slip. A kind that is absent is not labelled."""

    row: int
    source: str
    summary: str
    slips: dict[Slip, bool]
    statement: str = ""
    """If given, the labels are about this statement alone."""


class Measurement(BaseModel):
    """How a judge did on labelled examples."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    examples: str
    """Their file, or `built-in`."""
    count: int
    faithful: int
    """How many of them are labelled with no slip."""
    agreed: int
    misses: list[int]
    """The rows with a slip that the judge did not find."""
    false_alarms: list[int]
    """The rows in which it found a slip that is not there."""

    def describe(self) -> str:
        misses, alarms = _rows(self.misses, "miss", "misses"), _rows(self.false_alarms, "false alarm", "false alarms")
        examples = pluralize(self.count, "example")
        return f"agrees with {self.agreed:,} of {examples} in {self.examples}, with {misses} and {alarms}"


def _rows(rows: list[int], singular: str, plural: str) -> str:
    if len(rows) == 1:
        return f"1 {singular} (row {rows[0]})"
    shown = ", ".join(map(str, rows[:10])) + (", ..." if len(rows) > 10 else "")
    return f"{len(rows):,} {plural} (rows {shown})" if rows else f"0 {plural}"


class JudgeRecord(BaseModel):
    """The judge that a workflow's summaries were held to."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    name: str
    revision: str
    """Of a local model's weights, or of the instructions that a chat model is given."""
    measured: Measurement | None = None
    """Null if the workflow names no labelled examples."""

    def describe(self) -> str:
        if self.measured is None:
            return f"{self.name}, not measured on this workflow's examples (`examples` under [judge])"
        return f"{self.name} {self.measured.describe()}"
