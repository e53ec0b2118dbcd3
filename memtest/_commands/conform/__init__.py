"""Testing a store itself, against the ways in which real ones have failed."""

import secrets

from memtest._commands.conform import histories, keeping, scoping, scoring, sharing
from memtest._commands.conform.rig import Rig, StoreCheck
from memtest._core.errors import CheckFailed, CouldNotTest

_ALL = (*scoping.CHECKS, *keeping.CHECKS, *scoring.CHECKS, *sharing.CHECKS, *histories.CHECKS)
_KINDS = [check.kind for check in _ALL]
CHECKS = tuple(sorted(_ALL, key=lambda check: _KINDS.index(check.kind)))


def attempt(check: StoreCheck, rig: Rig) -> CheckFailed | CouldNotTest | None:
    """A store that raises on a fair call is wrong, unless it has stopped working altogether."""
    try:
        check.run(rig)
    except CheckFailed as failure:
        return failure
    except CouldNotTest as error:
        return CheckFailed("no error", str(error)) if _is_alive(rig) else error
    return None


def _is_alive(rig: Rig) -> bool:
    try:
        # A text that no cache holds, since an embedder that cannot run is not the store's fault.
        rig.embedder.embed([secrets.token_hex(8)])
        with rig.open() as store:
            store.reset()
    except CouldNotTest:
        return False
    return True
