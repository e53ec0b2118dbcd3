"""The commands that work from what has happened: past cases, and the scenarios that came of them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, MemoryOption, OnePath, suite
from memtest._results.result import Result


def _share(text: object) -> Decimal:
    found = re.fullmatch(r"(\d*\.?\d+) ?(%?)", str(text).strip())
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


def export(
    path: OnePath,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Write the tasks, as JSON Lines.")],
    agent: AgentOption = None,
    memory: MemoryOption = None,
) -> Iterable[Result]:
    """Write the scenarios tagged @approved-for-training, and their variations, as training tasks.

    Held-out scenarios, their near copies and redacted values are left out. The agent is called only for scenarios with
    steps of your own.
    """
    from memtest._commands.export.command import export_tasks

    return export_tasks(suite(agent, memory), path, output)


def drill(
    path: OnePath,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write a workbook.")] = None,
    score: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Score a marked workbook.")
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many cases to write.")] = 40,
    wrong: Annotated[
        Decimal, typer.Option(metavar="SHARE", parser=_share, show_default="25%", help="How many are to be wrong.")
    ] = Decimal("0.25"),
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the cases.")] = 0,
) -> Iterable[Result]:
    """Test human reviewers with recommendations of which some are wrong by one clause of [scope].

    With --score it exits 3 if any case is unmarked. It calls no agent.
    """
    from memtest._commands.drill.command import score_drill, write_drill

    if score and not output:
        return score_drill(suite(), path, score)
    if output and not score:
        return write_drill(suite(), path, output, count, wrong, seed)
    raise typer.BadParameter("Give either -o FILE, to write a drill, or --score FILE.")
