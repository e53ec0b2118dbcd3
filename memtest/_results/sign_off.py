"""The sign-off file: who approved which specs, and which release. Docstrings go into the record's schema."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from memtest._core.io.atomic import replacing
from memtest._results.documents import read_versioned

SIGN_OFF_NAME = "memtest-sign-off.json"

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Signed(BaseModel):
    # A key that this release does not know might be a condition, which must not be passed over.
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Signature(_Signed):
    name: Words
    at: Words


class SpecsApproval(_Signed):
    by: list[Signature]
    files: dict[str, str]
    """The SHA-256 of each spec, data and configuration file that they approved."""


class ReleaseApproval(_Signed):
    at: Words
    workflow_owner: Words
    security_owner: Words
    deployment_owner: Words
    scope: Words
    """The work that the agent is approved to do."""
    withdraw_if: Words
    """What would withdraw the approval."""
    tested: dict[str, str | None]
    """The `agent`, `memory`, `store` and `embedder`."""
    declared: dict[str, str]
    """Each part of the agent's `describe()`, as JSON or, if that is long, as its SHA-256."""
    files: dict[str, str]


class SignOff(_Signed):
    """Who approved a workflow. It records names, and does not prove identity."""

    format: Literal["memtest-sign-off"] = "memtest-sign-off"
    version: Literal[1] = 1
    specs: SpecsApproval
    release: ReleaseApproval | None = None


def read_sign_off(folder: Path) -> SignOff | None:
    """None if the workflow has none. Raises SpecError if it cannot be read."""
    if not (path := folder / SIGN_OFF_NAME).exists():
        return None
    return read_versioned(path, SignOff, "sign-off", "Restore it, or delete it and run `memtest sign` again.")


def write_sign_off(sign_off: SignOff, folder: Path) -> None:
    with replacing(folder / SIGN_OFF_NAME) as stream:
        stream.write(json.dumps(sign_off.model_dump(), indent=2, ensure_ascii=False) + "\n")
