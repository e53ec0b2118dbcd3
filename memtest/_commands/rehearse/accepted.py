"""The reviewed file of changes that are intended."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationError

from memtest._commands.rehearse.findings import Harm, Rehearsal, UpgradeFinding
from memtest._core.errors import SpecError
from memtest._core.section import Section
from memtest._core.words import fold, nearest
from memtest._spec.config.document import Mistake, read_document
from memtest._spec.json_files import require_version

_VERSION = 1
_FORM = 'After `version = 1`, write each as [[change]] with name = "...", why = "..." and, if you like, at_most = N.'
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AcceptedChange(Section):
    name: _Text
    why: _Text
    at_most: int | None = Field(default=None, ge=1, strict=True)


class _AcceptedFile(Section):
    version: int
    change: tuple[AcceptedChange, ...] = ()


def read_accepted(path: Path) -> tuple[AcceptedChange, ...]:
    document = read_document(path, tidy_values=False)
    require_version(document.data, _VERSION, path)
    try:
        return _AcceptedFile.model_validate(document.data).change
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise SpecError.of([document.problem(Mistake(first["loc"], f"{place}: {first['msg']}.", _FORM))]) from None


def apply_accepted(rehearsals: Sequence[Rehearsal], changes: Sequence[AcceptedChange]) -> list[Rehearsal]:
    by_name = {fold(change.name): change for change in changes}

    def mark(finding: UpgradeFinding) -> UpgradeFinding:
        change = by_name.get(fold(finding.name))
        if change is None or not finding.acceptable or finding.harm is Harm.WARNING:
            return finding
        if change.at_most is not None and finding.count > change.at_most:
            return replace(finding, example=(*finding.example, ("Accepted", f"only up to {change.at_most:,}")))
        return replace(finding, accepted=change.why)

    *others, last = [replace(rehearsal, findings=tuple(map(mark, rehearsal.findings))) for rehearsal in rehearsals]
    names = [finding.name for rehearsal in rehearsals for finding in rehearsal.findings]
    notes = list(last.notes)
    for name, change in by_name.items():
        if name not in map(fold, names):
            close = nearest(change.name, names)
            hint = f' Did you mean "{close}"?' if close else ""
            notes.append(f'The accepted change "{change.name}" did not happen.{hint}')
    return [*others, replace(last, notes=tuple(notes))]
