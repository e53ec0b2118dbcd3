"""From a function that gives results to a command: its output flags, its printing and its exit status."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from memtest._core.io.outputs import require_free
from memtest._core.timeouts import crash
from memtest._core.words import one_line, printable
from memtest._results.outputs import outputs_of, write_outputs
from memtest._results.result import Result, worst_code


def refusing_exit(function: Callable[..., None]) -> Callable[..., None]:
    """A command's own verdict is a `typer.Exit`. A `sys.exit()` comes from users' code, and is no verdict."""

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        try:
            function(**arguments)
        except SystemExit as ending:
            raise crash("The project's code, such as a conftest.py,", ending) from None

    return command


def as_command(function: Callable[..., Iterable[Result] | None]) -> Callable[..., None]:
    """Give it a flag for each output that the registry offers it. With an `outputs` parameter, it gets those paths."""
    offered, signature = outputs_of(function.__name__), inspect.signature(function)

    @refusing_exit
    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in offered}
        paths = {name: path for name, path in given.items() if path}
        require_free({offered[name].noun: path for name, path in paths.items()}, _paths_in(arguments.values()))
        if "outputs" in signature.parameters:
            arguments["outputs"] = paths
        results: list[Result] = []
        for result in function(**arguments) or ():
            print(printable(f"\n{result.text}" if results else result.text))
            results.append(result)
        errors = write_outputs(results, paths) if results else []
        for error in errors:
            print(one_line(error))
        raise typer.Exit(worst_code([result.exit_code for result in results]) or (3 if errors else 0))

    parameters = [parameter for name, parameter in signature.parameters.items() if name != "outputs"]
    for name, output in offered.items():
        option = Annotated[Path | None, typer.Option(metavar="FILE", help=output.help)]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _paths_in(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, Path):
            yield value
        elif isinstance(value, list):
            yield from _paths_in(value)
