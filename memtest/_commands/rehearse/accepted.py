"""The reviewed file of changes that are intended."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationError

from memtest._commands.rehearse.findings import Harm, Rehearsal, UpgradeFinding
from memtest._core.errors import SpecError
from memtest._core.limits import CONFIG_BYTES
from memtest._core.section import Section
from memtest._core.words import fold, nearest
from memtest._spec.json_files import require_version
from memtest._spec.text import read_text, tidy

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
    try:
        document = _parsed(read_text(path, CONFIG_BYTES))
        require_version(document, _VERSION, path)
        return _AcceptedFile.model_validate(document).change
    except tomllib.TOMLDecodeError as error:
        raise SpecError(f"This is not valid TOML: {error}.", _FORM, path=path, line=1) from None
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise SpecError(f"{place}: {first['msg']}.", _FORM, path=path, line=1) from None


def _parsed(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # Curly quotes and odd spaces, as a word processor leaves them.
        return tomllib.loads(tidy(text))


def apply_accepted(rehearsals: Sequence[Rehearsal], changes: Sequence[AcceptedChange]) -> list[Rehearsal]:
    by_name = {fold(change.name): change for change in changes}

    def settled(finding: UpgradeFinding) -> UpgradeFinding:
        change = by_name.get(fold(finding.name))
        if change is None or not finding.acceptable or finding.harm is Harm.WARNING:
            return finding
        if change.at_most is not None and finding.count > change.at_most:
            return replace(finding, example=(*finding.example, ("Accepted", f"only up to {change.at_most:,}")))
        return replace(finding, accepted=change.why)

    *others, last = [replace(one, findings=tuple(map(settled, one.findings))) for one in rehearsals]
    names = [finding.name for one in rehearsals for finding in one.findings]
    unused = [
        f'The accepted change "{change.name}" did not happen.'
        + (f' Did you mean "{close}"?' if (close := nearest(change.name, names)) else "")
        for name, change in by_name.items()
        if name not in map(fold, names)
    ]
    return [*others, replace(last, notes=(*last.notes, *unused))]
