"""The command that opens the studio."""

from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import PathOrHere


def studio(
    path: PathOrHere = Path(),
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Try the agent, and write, run and sign specs, in a browser on this computer. Ctrl-C ends it."""
    from memtest._studio.server import serve

    serve(path, port, open_browser=not no_browser)
