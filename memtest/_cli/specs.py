"""The commands for writing and approving specs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, MemoryOption, OnePath, PathOrHere, Paths, suite
from memtest._results.result import Result


def init(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    template: Annotated[
        str,
        typer.Option(metavar="NAME", help="payables or assistant: a worked example. blank: files to fill in."),
    ] = "payables",
) -> Iterable[Result]:
    """Start a project. No existing file is overwritten."""
    from memtest._commands.init import write_project

    return write_project(directory, template)


def check(paths: Paths = None) -> Iterable[Result]:
    """Find mistakes in specs, without loading the agent. Exits 2 if there is any; advice does not count."""
    from memtest._commands.check import check_specs

    return check_specs(suite(), paths or [])


def steps(path: PathOrHere = Path()) -> Iterable[Result]:
    """Print every sentence that a scenario can use, with examples in the workflow's own words."""
    from memtest._commands.steps import list_sentences

    return list_sentences(suite(), path)


def sign(
    path: OnePath,
    by: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who approves the specs. May be repeated.")
    ] = None,
    release: Annotated[bool, typer.Option("--release", help="Approve a release. Needs the next five options.")] = False,
    workflow_owner: Annotated[str, typer.Option(metavar="NAME", help="Who approves the standard of work.")] = "",
    security_owner: Annotated[str, typer.Option(metavar="NAME", help="Who vouches for the controls.")] = "",
    deployment_owner: Annotated[str, typer.Option(metavar="NAME", help="Who runs the agent, and can stop it.")] = "",
    scope: Annotated[str, typer.Option(metavar="TEXT", help="The work that the agent is approved to do.")] = "",
    withdraw_if: Annotated[str, typer.Option(metavar="TEXT", help="What would withdraw the approval.")] = "",
    agent: AgentOption = None,
    memory: MemoryOption = None,
) -> Iterable[Result]:
    """Record who approved these specs, or this release. It records names, and does not prove identity."""
    from memtest._commands.sign import sign_off

    terms = {
        "workflow_owner": workflow_owner,
        "security_owner": security_owner,
        "deployment_owner": deployment_owner,
        "scope": scope,
        "withdraw_if": withdraw_if,
    }
    return sign_off(suite(agent, memory), path, by or [], terms, release)
