"""`memtest run`."""

from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import Agent, Html, Markdown, Memory


def run(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Workflows or feature files, and any of pytest's options."),
    ] = None,
    agent: Agent = None,
    memory: Memory = None,
    trials: Annotated[int | None, typer.Option(metavar="N", help="Run each scenario at least N times.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the record of the run, as JSON.")] = None,
    html: Html = None,
    markdown: Markdown = None,
    release: Annotated[bool, typer.Option("--release", help="Demand a complete run and a fresh sign-off.")] = False,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show held-out scenarios in full.")] = False,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run the Ith of N parts of the scenarios.")] = None,
) -> None:
    """Run scenarios. Other options, such as -k, -m, -n and --junitxml, go to pytest.

    Exits 0 if they passed, 1 if the agent was wrong, 2 if a spec is wrong, and 3 if memtest could not test.
    """
    import pytest

    from memtest._core.io.outputs import require_free
    from memtest._pytest.launch import run_pytest

    require_free({"record": record, "report": html, "summary": markdown})
    values = {"agent": agent, "memory": memory, "trials": trials, "shard": shard}
    values |= {"record": str(record or ""), "html": str(html or ""), "markdown": str(markdown or "")}
    flags = [f"--memtest-{name}={value}" for name, value in values.items() if value not in (None, "")]
    flags += [f"--memtest-{name}" for name, wanted in (("release", release), ("reveal", reveal)) if wanted]
    rest = [str(Path(one).parent) if Path(one).name == "memtest.toml" else one for one in arguments or []]
    code = run_pytest(["-q", "--tb=no", "-rN", *flags, *rest])
    if code == pytest.ExitCode.USAGE_ERROR and (record or html or markdown):
        from memtest._pytest.build_record import write_refusal

        problem = "pytest could not load the project, or does not know a path or an option."
        print(*write_refusal(problem, record, html, markdown), sep="\n", end="")
    raise typer.Exit(2 if code in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED) else code)
