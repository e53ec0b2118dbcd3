"""`--max-cost`, for each command that may call the agent many times."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any

import typer

from memtest._results.result import Result

Command = Callable[..., Iterable[Result]]

_HELP = "Stop before the agent's model calls cost more than this. A command that is stopped never passes."


def _amount(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value > 0):
        raise typer.BadParameter("It must be an amount above 0, such as 2.50.")
    return value


def with_cost_limit(function: Command) -> Command:
    @functools.wraps(function)
    def command(max_cost: float | None = None, **arguments: Any) -> Iterator[Result]:
        if max_cost is None:
            yield from function(**arguments)
            return
        from memtest._core import spending

        with spending.limit(Decimal(str(max_cost))) as meter:
            for result in function(**arguments):
                yield _with_cost(result, meter.summary(), meter.stopped)

    signature = inspect.signature(function)
    option = Annotated[float | None, typer.Option(metavar="AMOUNT", callback=_amount, help=_HELP)]
    added = inspect.Parameter("max_cost", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
    command.__signature__ = signature.replace(parameters=[*signature.parameters.values(), added])  # type: ignore[attr-defined]
    return command


def _with_cost(result: Result, summary: str, stopped: str) -> Result:
    text = f"{result.text}\n{summary}".lstrip("\n")
    result = replace(result, text=text, facts=[*result.facts, ("Cost limit", summary)])
    if not stopped:
        return result
    incomplete = f"INCOMPLETE: {stopped}"
    verdict = f"{result.verdict} {incomplete}" if result.exit_code else incomplete
    return replace(result, exit_code=result.exit_code or 3, text=f"{text}\n{incomplete}", verdict=verdict.strip())
