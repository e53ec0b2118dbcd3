"""The sentence that takes a case from a file of cases."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from memtest._core.errors import SpecError
from memtest._core.fields import FieldType
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, format_fields, same
from memtest._core.words import join_words
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, pairs_text, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import samples
from memtest._spec.sentences.cases import Ask, Question

if TYPE_CHECKING:
    from memtest._spec.sheets import DataRow


@dataclass(frozen=True)
class AskFromFile(Question):
    case: Fields
    key: Fields
    file: str

    def resolve(self, state: ScenarioState) -> Action:
        return Ask(self.case)


@lru_cache(maxsize=8)
def _rows(
    path: Path,
    kinds: tuple[tuple[str, FieldType], ...],
    columns: tuple[tuple[str, str | tuple[str, ...]], ...],
    locale: str | None,
    *_: int,
) -> "list[DataRow]":
    """Kept, because an outline asks for one row after another. The last arguments tell when the file has changed."""
    from memtest._spec.sheets import read_rows

    return read_rows(path, dict(kinds), dict(columns), locale)


def _read(step: MatchedStep) -> AskFromFile:
    workflow, path, file = step.workflow, step.file(step["file"]), read_name(step["file"])
    key = step.present_pairs(step["key"], workflow.fields, f"the {workflow.case}")
    shape, status = (tuple(workflow.fields.items()), tuple(workflow.columns.items()), workflow.locale), path.stat()
    rows = _rows(path, *shape, status.st_mtime_ns, status.st_size)
    found = [row for row in rows if all(same(row.fields.get(name), value) for name, value in key.items())]
    if not found:
        raise SpecError(f'No row of "{file}" has {format_fields(key)}.', "Correct it, or add the row.", at=step["key"])
    if len(found) > 1:
        cause = f'Rows {join_words(str(row.number) for row in found[:5])} of "{file}" all have {format_fields(key)}.'
        raise SpecError(cause, 'Tell them apart with "and FIELD VALUE".', at=step["key"])
    return AskFromFile(found[0].fields, key, file)


def _write(action: AskFromFile, workflow: BaseWorkflow) -> Sentence:
    key = pairs_text(action.key, workflow)
    return Sentence(f"the agent receives the {workflow.case} in {quote(action.file)} with {key}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        AskFromFile,
        ('the agent receives the CASE in "FILE" with FIELD VALUE [and ...]',),
        "Sends the one row of a CSV or XLSX file that has those values.",
        r"the agent receives the <case> in (?P<file><q>) with (?P<key>.+)",
        _read,
        _write,
        lambda w: [AskFromFile({}, samples(w.fields, w, 1), "cases.csv")] if w.fields else [],
    ),
)
