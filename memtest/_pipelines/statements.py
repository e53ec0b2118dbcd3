"""A summary and its source, cut into statements, with what a judge found."""

from dataclasses import asdict, dataclass
from typing import ClassVar, Literal

from memtest._core.events import Event
from memtest._core.values import Json
from memtest._core.words import field_label, pluralize
from memtest._pipelines.judge_settings import Slip


@dataclass(frozen=True)
class TextSource:
    """Where a text stands in the latest question: all of one part, or one of its fields."""

    part: Literal["case", "answer", "input", "output"]
    field: str | None = None
    stage: str | None = None

    def describe(self, case: str) -> str:
        if self.stage is None:
            return f"the {field_label(self.field or case)}"
        return f'the "{self.stage}" stage\'s {field_label(self.field or self.part)}'


@dataclass(frozen=True)
class Statement:
    """One sentence or item of a text. `fault` says why the other text does not bear it out, and is empty if it does."""

    wording: str
    section: str = ""
    starts_line: bool = False
    fault: str = ""
    terms: tuple[str, ...] = ()
    """The amounts, dates, ids, names and acronyms in it that the other text lacks, as it spells them."""
    sound: str = ""
    """Its opening clause, if that much of it is borne out."""

    def data(self) -> Json:
        fields = {**asdict(self), "terms": list(self.terms)}
        return {key: value for key, value in fields.items() if value}


@dataclass(frozen=True)
class Compared(Event):
    """A summary beside its source. Only the side that `slip` concerns has faults marked."""

    kind: ClassVar[str] = "compared"
    slip: Slip
    places: tuple[TextSource, TextSource]
    names: tuple[str, str]
    """Of the source and the summary."""
    given: tuple[Statement, ...]
    written: tuple[Statement, ...]
    judge: str

    @property
    def slips(self) -> list[Statement]:
        return [statement for statement in (self.written if self.slip == "added" else self.given) if statement.fault]

    def describe(self) -> str:
        found = pluralize(len(self.slips), "statement") if self.slips else "nothing"
        return f"Compared {self.names[1]} with {self.names[0]}: {found} {self.slip}"

    def data(self) -> dict[str, Json]:
        return {
            "slip": self.slip,
            "compared": list(self.names),
            "source_statements": [statement.data() for statement in self.given],
            "summary_statements": [statement.data() for statement in self.written],
            "judged_by": self.judge,
        }


@dataclass(frozen=True)
class ClaimJudged(Event):
    """Whether a field of the latest answer states each sentence of a claim."""

    field: str
    claim: str
    stated: tuple[bool, ...]
    judge: str
