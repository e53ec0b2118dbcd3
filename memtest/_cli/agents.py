"""The commands that test an agent."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, MemoryOption, OnePath, PathOrHere, Tags, Words, suite
from memtest._results.result import Result

DEFAULT_BUDGET = 10_000


def run(
    outputs: dict[str, Path],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Workflows or feature files, and any of pytest's options."),
    ] = None,
    agent: AgentOption = None,
    memory: MemoryOption = None,
    trials: Annotated[int | None, typer.Option(metavar="N", help="Run each scenario at least N times.")] = None,
    release: Annotated[bool, typer.Option("--release", help="Demand a complete run and a fresh sign-off.")] = False,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show held-out scenarios in full.")] = False,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run the Ith of N parts of the scenarios.")] = None,
    all_failures: Annotated[
        bool, typer.Option("--all-failures", help="Print every failure, not one example of each cause.")
    ] = False,
) -> None:
    """Run scenarios. Other options, such as -k, -m, -n and --junitxml, go to pytest.

    Exits 0 if they passed, 1 if the agent was wrong, 2 if a spec is wrong, and 3 if memtest could not test.
    """
    from memtest._pytest.launch import run_scenarios

    values = {"agent": agent, "memory": memory, "trials": trials, "shard": shard, **outputs}
    flags = [f"--memtest-{name}={value}" for name, value in values.items() if value not in (None, "")]
    switches = {"release": release, "reveal": reveal, "all-failures": all_failures}
    flags += [f"--memtest-{name}" for name, wanted in switches.items() if wanted]
    # The plugin renders the result, as it does under plain pytest.
    raise typer.Exit(run_scenarios([*flags, *(arguments or [])], outputs))


def doctor(path: PathOrHere = Path(), agent: AgentOption = None, memory: MemoryOption = None) -> Iterable[Result]:
    """Prove the wiring: that teaching, reset, isolation and the clock all reach the agent.

    It uses [facts], or a warm scenario: one that teaches, asks, and checks that the answer shows the teaching.
    """
    from memtest._commands.doctor.command import prove_wiring

    return prove_wiring(suite(agent, memory), path)


def probe(
    path: OnePath,
    agent: AgentOption = None,
    memory: MemoryOption = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write each failure as a scenario.")
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most calls to make to the agent, for each workflow.")
    ] = DEFAULT_BUDGET,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the invented histories.")] = 0,
    incident: Annotated[
        bool, typer.Option("--incident", help="Vary the failing scenarios in PATH in dates, amounts and evidence.")
    ] = False,
    accept: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of findings that are known.")] = None,
) -> Iterable[Result]:
    """Search for cases and histories in which the agent disagrees with [scope] or [facts].

    Exits 0 if it found none, 1 if it found any, 2 if a spec is wrong, and 3 if memtest could not test.
    """
    from memtest._commands.probe.command import probe_agent

    return probe_agent(suite(agent, memory), path, output, budget, seed, incident, accept)


def mutate(
    path: OnePath,
    agent: AgentOption = None,
    memory: MemoryOption = None,
    tags: Tags = None,
    words: Words = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="FAULT", help="Leave out a fault that this agent cannot have.")
    ] = None,
) -> Iterable[Result]:
    """Inject memory faults between the suite and the agent, and name those that the suite misses.

    Exits 0 if it caught all, 1 if it missed any or fails with no fault, 2 if a spec is wrong, and 3 if memtest could
    not test.
    """
    from memtest._commands.mutate.command import measure_suite

    return measure_suite(suite(agent, memory, tags, words), path, skip or [])
