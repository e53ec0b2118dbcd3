"""`memtest conform`: test a store itself, and clear what killed runs left in it."""

from typing import Annotated

import typer

from memtest._core.memory import DEFAULT_EMBEDDER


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
    from memtest._commands.conform import check_store, show_leftovers

    if not (leftovers or remove_leftovers):
        raise typer.Exit(check_store(store, embedder, typer.echo))
    advice = show_leftovers(store, embedder, typer.echo, remove=remove_leftovers)
    if advice:
        typer.echo(advice, err=True)
