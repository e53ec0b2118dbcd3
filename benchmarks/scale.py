"""How memtest grows: `python benchmarks/scale.py [growth] [check] [waiting] [history]`. With no name, all run."""

import sys
import tempfile
from pathlib import Path

from lifecycles import measure, write_project


def growth(scratch: Path) -> None:
    """2,000 and 20,000 scenarios, each with an empty embedding cache, writing the record and the report."""
    costs = []
    for count in (2_000, 20_000):
        project = write_project(scratch / str(count), count)
        command = ("memtest", "run", "--record", "record.json", "--html", "report.html")
        costs.append(measure(project, *command, expect=f"{count} passed", MEMTEST_CACHE_DIR=str(project / ".cache")))
        page = (project / "report.html").stat().st_size / 1e6
        print(
            f"{count:,} scenarios with the record and the report: {costs[-1]}; the page has {page:.1f} MB", flush=True
        )
    print(f"Ten times the scenarios take {costs[1].cpu / costs[0].cpu:.1f} times as long")


def check(scratch: Path) -> None:
    """`memtest check` beside pytest-bdd's bare collection of the same 1,000 scenarios. The best of three."""
    project = write_project(scratch / "check", 1_000)
    ours = min(measure(project, "memtest", "check", expect="1,000 scenarios").cpu for _ in range(3))
    (project / "memtest.toml").unlink()
    (project / "test_bare.py").write_text("from pytest_bdd import scenarios\nscenarios('.')\n")
    command = ("pytest", "--collect-only", "-q", "-W", "ignore")
    bare = min(measure(project, *command, expect="1000 tests collected").cpu for _ in range(3))
    print(f"memtest check {ours:.2f} s, bare collection {bare:.2f} s: {ours / bare:.2f} times as long")


def waiting(scratch: Path) -> None:
    """An agent that waits 200 ms in each call, as if for a model, in one process and in eight. Elapsed time."""
    project = write_project(scratch / "waiting", 200)
    variables = {"expect": "200 passed", "MEMTEST_CACHE_DIR": str(project / ".cache")}
    measure(project, "memtest", "run", **variables)
    one, eight = (measure(project, "memtest", "run", "-n", n, AGENT_WAITS="0.2", **variables).wall for n in "08")
    print(f"200 scenarios: one process {one:.0f} s, -n 8 {eight:.0f} s: {one / eight:.1f} times as fast")


_ROUND = """
    When "A manager" teaches the agent "Approval {i}":
      | vendor | Vendor {i} |
      | text   | freight |
      | limit  | 4000 |
    And the agent receives this invoice:
      | vendor | Vendor {i} |
      | text   | freight |
      | amount | 3500 |
    Then the agent's memory is unchanged
"""


def history(scratch: Path) -> None:
    """One scenario that teaches, asks and checks that memory is unchanged, 50 times and 500 times."""
    costs = []
    for rounds in (50, 500):
        project = write_project(scratch / str(rounds), 0)
        steps = "".join(_ROUND.format(i=i) for i in range(rounds))
        (project / "long.feature").write_text(f"Feature: Long\n  Scenario: Long\n    Given today is 2024-01-01{steps}")
        costs.append(measure(project, "memtest", "run", expect="1 passed").cpu)
    print(f"50 rounds {costs[0]:.1f} s, 500 rounds {costs[1]:.1f} s: {costs[1] / costs[0]:.1f} times as long")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (growth, check, waiting, history)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
