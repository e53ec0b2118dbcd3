"""`memtest conform`: test a store itself, and clear what killed runs left in it."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._core.errors import CheckFailed, SpecError
from memtest._core.memory import DEFAULT_EMBEDDER
from memtest._core.words import one_line, pluralize

if TYPE_CHECKING:
    from memtest._core.memory import Embedder
    from memtest._stores.backend import Connection


def conform(
    store: Annotated[str, typer.Argument(metavar="STORE", help="As for --memory: a name, NAME+URL or module:name.")],
    embedder: Annotated[str, typer.Option(help="The embedder whose cosines the store must give.")] = DEFAULT_EMBEDDER,
    leftovers: Annotated[
        bool, typer.Option("--leftovers", help="Only list the namespaces that killed runs left in the store.")
    ] = False,
    remove_leftovers: Annotated[
        bool, typer.Option("--remove-leftovers", help="Only remove those. A run that is still going loses its own.")
    ] = False,
) -> None:
    """Test a memory back end itself."""
    from memtest._stores import connect
    from memtest._stores.embedders import load_embedder, prepare

    if store == "own":
        raise SpecError("memtest cannot reach an agent's own memory.", "Use memtest doctor to test that.")
    chosen = load_embedder(embedder, Path.cwd())
    if not (leftovers or remove_leftovers):
        prepare(chosen)
    with closing(connect(store, chosen, Path.cwd())) as connection:
        if leftovers or remove_leftovers:
            _clear(connection, remove=remove_leftovers)
        else:
            raise typer.Exit(_examine(connection, chosen, lambda other: connect(store, other, Path.cwd())))


def _clear(connection: "Connection", *, remove: bool) -> None:
    found = connection.leftovers()
    for name in found:
        if remove:
            connection.remove(name)
        typer.echo(f"removed {name}" if remove else name)
    if not found:
        typer.echo("No run has left anything in this store.")
    elif not remove:
        typer.echo(
            f"{pluralize(len(found), 'namespace')}, each named after the time in UTC at which its run began. "
            "When no run is using the store, remove them with --remove-leftovers.",
            err=True,
        )


def _examine(connection: "Connection", embedder: "Embedder", connect: Callable[["Embedder"], "Connection"]) -> int:
    from hypothesis.configuration import set_hypothesis_home_dir

    from memtest._commands.conform import CHECKS, attempt
    from memtest._commands.conform.rig import Rig

    typer.echo(one_line(f"{connection.version}, with {embedder.name}"))
    rig, width = Rig(connection, embedder, connect), max(len(check.kind) for check in CHECKS)
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        # Or it would leave a folder in the working directory.
        set_hypothesis_home_dir(scratch)
        try:
            for check in CHECKS:
                failure = attempt(check, rig)
                if failure is None:
                    passed += 1
                    typer.echo(f"  {typer.style('ok    ', fg='green')}  {check.kind:{width}}  {check.claim}")
                elif isinstance(failure, CheckFailed):
                    failed += 1
                    typer.echo(f"  {typer.style('FAILED', fg='red')}  {check.kind:{width}}  {check.claim}")
                    for label, text in (*failure.details, ("expected", failure.expected), ("got", failure.got)):
                        typer.echo(f"            {label:8}  {one_line(text)}")
                else:
                    typer.echo(f"Could not test: {one_line(str(failure))}")
                    break
        finally:
            set_hypothesis_home_dir(None)
    untested = len(CHECKS) - passed - failed
    counts = ((failed, "failed"), (passed, "passed"), (untested, "not tested"))
    typer.echo(", ".join(f"{count} {word}" for count, word in counts if count))
    return 1 if failed else 3 if untested else 0
