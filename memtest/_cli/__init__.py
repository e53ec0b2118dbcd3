"""The `memtest` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import io
import sys
from typing import Annotated

import typer

from memtest._cli.check import check
from memtest._cli.compare import compare
from memtest._cli.conform import conform
from memtest._cli.doctor import doctor
from memtest._cli.init import init
from memtest._cli.mutate import mutate
from memtest._cli.probe import probe
from memtest._cli.rehearse import rehearse
from memtest._cli.report import report
from memtest._cli.run import run
from memtest._cli.sign import sign
from memtest._cli.snapshot import snapshot
from memtest._cli.steps import steps
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.words import printable

app = typer.Typer(
    help="Test an agent that remembers: cold start, retention, warm recall and over-generalisation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command(context_settings={"ignore_unknown_options": True})(run)
app.command()(check)
app.command()(steps)
app.command()(doctor)
app.command()(probe)
app.command()(report)
app.command()(compare)
app.command()(sign)
app.command()(snapshot)
app.command()(rehearse)
app.command()(mutate)
app.command()(conform)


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


def main(arguments: list[str] | None = None) -> None:
    """A command raises SpecError for exit 2, CouldNotTest for exit 3, and `typer.Exit` for the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="memtest")
    except SpecError as error:
        from memtest._spec.problems import problems_text

        print(printable(f"{error.trace}\n\n{problems_text(error.problems)}").lstrip())
        sys.exit(2)
    except CouldNotTest as error:
        print(printable(f"{error.traceback}Could not test. {error}"))
        sys.exit(3)
    except SystemExit as ending:
        if ending.code == 130:
            print("Interrupted. No existing file was changed.", file=sys.stderr)
        raise
    except Exception:
        # Python's own exit 1 would say that the agent was wrong.
        import traceback

        traceback.print_exc()
        sys.exit(3)
