"""The commands that work from what has happened: past cases, and the scenarios that came of them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, MemoryOption, OnePath, suite
from memtest._results.result import Result


def _share(text: str) -> Decimal:
    found = re.fullmatch(r"(\d*\.?\d+) ?(%?)", text.strip())
    share = Decimal(found[1]) / (100 if found[2] else 1) if found else None
    if share is None or share > 1:
        raise typer.BadParameter(f'"{text}" is not a share. Write it as 90% or 0.9.')
    return share


def backtest(
    path: OnePath,
    cases: Annotated[
        Path,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Past cases and right answers: CSV or XLSX."),
    ],
    date: Annotated[str, typer.Option(metavar="COLUMN", help="The heading of each row's date.")],
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The heading of each row's reviewer.")] = None,
    at_least: Annotated[
        Decimal | None, typer.Option(metavar="SHARE", parser=_share, help="Fail with fewer right, such as 90%.")
    ] = None,
    precedents: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Teach these first: CSV or XLSX.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write each wrong grant as a scenario.")
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="N", min=1, help="The most calls to make to the agent.")] = None,
    agent: AgentOption = None,
    memory: MemoryOption = None,
) -> Iterable[Result]:
    """Replay past cases in date order: ask the agent, compare, and then give it the right answer as feedback.

    Exits 1 on a wrong grant or below --at-least, 2 if a file is wrong, 3 if memtest could not test, and otherwise 0.
    """
    from memtest._commands.backtest.command import BacktestOptions, run_backtest

    options = BacktestOptions(cases, date, by, at_least, precedents, output, budget)
    return run_backtest(suite(agent, memory), path, options)
