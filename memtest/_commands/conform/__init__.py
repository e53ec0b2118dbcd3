"""`memtest conform`: testing a store itself, against the ways in which real ones have failed."""

import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memtest._commands.conform import concurrency, retention, scope, scoring, state_machine
from memtest._commands.conform.checks import StoreCheck, StoreUnderTest
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.memory import Embedder
from memtest._core.words import one_line, pluralize
from memtest._stores import connect, embedders
from memtest._stores.connection import Connection

CHECKS = (*scope.CHECKS, *retention.CHECKS, *scoring.CHECKS, *concurrency.CHECKS, *state_machine.CHECKS)


def check_store(store: str, embedder_name: str, say: Callable[[str], None]) -> int:
    """Run every check, hand each line of the report to `say` as soon as it is known, and return the exit code."""
    embedder = embedders.load_embedder(embedder_name, Path.cwd())
    embedders.prepare(embedder)
    width = max(len(check.kind) for check in CHECKS)
    counts = Counter({"failed": 0, "passed": 0})
    with closing(_connect(store, embedder)) as connection:
        say(one_line(f"{connection.version}, with {embedder.name}"))
        target = StoreUnderTest(connection, embedder, lambda other: _connect(store, other))
        for check in CHECKS:
            failure = attempt(check, target)
            if isinstance(failure, CouldNotTest):
                say(f"Could not test: {one_line(str(failure))}")
                break
            counts["failed" if failure else "passed"] += 1
            say(f"  {'FAILED' if failure else 'ok':6}  {check.kind:{width}}  {check.claim}")
            if failure:
                for label, text in (*failure.details, ("expected", failure.expected), ("got", failure.got)):
                    say(f"            {label:8}  {one_line(text)}")
    counts["not tested"] = len(CHECKS) - counts.total()
    say(", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count))
    if counts["failed"]:
        return 1
    return 3 if counts["not tested"] else 0


def show_leftovers(store: str, embedder_name: str, say: Callable[[str], None], *, remove: bool) -> str:
    """List or remove the namespaces that killed runs left. Returns advice for the user, if there is any."""
    with closing(_connect(store, embedders.load_embedder(embedder_name, Path.cwd()))) as connection:
        found = connection.leftovers()
        for name in found:
            if remove:
                connection.remove(name)
            say(f"removed {name}" if remove else name)
    if not found:
        say("No run has left anything in this store.")
    if remove or not found:
        return ""
    return (
        f"{pluralize(len(found), 'namespace')}, each named after the time in UTC at which its run began. "
        "When no run is using the store, remove them with --remove-leftovers."
    )


def attempt(check: StoreCheck, target: StoreUnderTest) -> CheckFailed | CouldNotTest | None:
    """A store that raises on a fair call is wrong, unless it has stopped working altogether."""
    try:
        check.run(target)
    except CheckFailed as failure:
        return failure
    except CouldNotTest as error:
        return CheckFailed("no error", str(error)) if _is_alive(target) else error
    return None


def _connect(store: str, embedder: Embedder) -> Connection:
    if store == "own":
        raise SpecError("memtest cannot reach an agent's own memory.", "Use memtest doctor to test that.")
    return connect(store, embedder, Path.cwd())


def _is_alive(target: StoreUnderTest) -> bool:
    try:
        # A text that no cache holds, since an embedder that cannot run is not the store's fault.
        target.embedder.embed([secrets.token_hex(8)])
        with target.open() as store:
            store.reset()
    except CouldNotTest:
        return False
    return True
