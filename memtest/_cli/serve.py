"""The command for an agent that cannot share an environment with memtest."""

from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, PathOrHere, suite


def serve(
    python: Annotated[str, typer.Option(metavar="FILE", help="The Python of the agent's environment.")],
    path: PathOrHere = Path(),
    agent: AgentOption = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any free one.")] = 8000,
) -> None:
    """Serve a Python agent over HTTP from its own environment, where memtest need not be installed."""
    from memtest._commands.serve.command import serve_agent

    raise typer.Exit(serve_agent(suite(agent).workflows(path), python, port))
