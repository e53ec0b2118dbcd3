"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import io
import sys
from collections.abc import Callable
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memtest._cli.agents import doctor, mutate, probe, run
from memtest._cli.conform import conform
from memtest._cli.cost_limit import with_cost_limit
from memtest._cli.history import backtest, drill, export
from memtest._cli.records import compare, report
from memtest._cli.rendering import as_command, refusing_exit
from memtest._cli.serve import serve
from memtest._cli.specs import check, init, sign, steps
from memtest._cli.studio import studio
from memtest._cli.upgrades import rehearse, snapshot
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.words import one_line, printable
from memtest._results.outputs import outputs_of

_JOBS: dict[str, tuple[Callable[..., Any], ...]] = {
    "Set up": (init, doctor, serve, conform),
    "Write specs": (studio, check, steps, sign),
    "Test the agent": (run, probe, backtest),
    "Read results": (report, compare),
    "Test the specs and the reviewers": (mutate, drill),
    "Change the memory or the model": (snapshot, rehearse, export),
}


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, functions in _JOBS.items():
            names = [function.__name__ for function in functions]
            with formatter.section(job):
                formatter.write_dl([(f"{name:<8}", self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_ByJob,
    help="Test an agent that remembers: cold start, retention, warm recall and over-generalisation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in chain.from_iterable(_JOBS.values()):
    # These three print as they go, and give no Result.
    _wrap: Callable[..., Any] = refusing_exit if _command in (conform, serve, studio) else as_command
    _limited = with_cost_limit(_command) if _command in (run, probe, mutate, backtest) else _command
    app.command(context_settings={"ignore_unknown_options": _command is run})(_wrap(_limited))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"memtest {version('pytest-memtest')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def run_command(arguments: list[str]) -> int:
    """A command raises SpecError for exit 2, CouldNotTest for exit 3, and `typer.Exit` for the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _replace_old_outputs(arguments)
        app(arguments, prog_name="memtest")
    except SpecError as error:
        from memtest._spec.problems import file_notes, problems_text

        for note in file_notes():
            print(one_line(f"Note: {note}"), end="\n\n")
        print(printable(f"{error.trace}\n\n{problems_text(error.problems)}").lstrip())
        return 2
    except CouldNotTest as error:
        print(printable(f"{error.traceback}Could not test. {error}"))
    except SystemExit as ending:
        if ending.code == 130:
            print("Interrupted. No spec or snapshot was changed.", file=sys.stderr)
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 130
    except BaseException:
        # Python's own exit 1 would say that the agent was wrong.
        import traceback

        traceback.print_exc()
    return 3


def _replace_old_outputs(arguments: list[str]) -> None:
    """Before the options are read, since a mistake in them ends the command too."""
    command, *rest = arguments or [""]
    flags = {f"--{name}": name for name in outputs_of(command)}
    if command == "run":
        flags |= {"--junitxml": "junitxml", "--junit-xml": "junitxml"}
    words = [part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])]
    paths, sources = {}, []
    for before, word in pairwise(["", *words]):
        if before in flags and word and not word.startswith("-"):
            paths[flags[before]] = Path(word).expanduser()
        else:
            sources.append(Path(word))
    if paths and "--help" not in words:
        from memtest._commands.run.incomplete import replace_old_outputs

        replace_old_outputs(paths, sources)
