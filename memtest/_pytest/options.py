"""The plugin's command-line options. `memtest run` passes its own on as these."""

import argparse
import re
from dataclasses import fields
from pathlib import Path

import pytest

from memtest._commands.run.options import RunOptions
from memtest._core import limits
from memtest._results.outputs import outputs_of

OUTCOME = "memtest-outcome"
"""The name of the plugin that `memtest run` registers, to be told the `exit_code` of the verdict."""

_LOOKING = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test", "markers", "cacheshow")


def is_only_looking(config: pytest.Config) -> bool:
    """Whether pytest was asked to list something, and not for a verdict. A release always needs one."""
    return not config.option.memtest_release and any(getattr(config.option, name, None) for name in _LOOKING)


def run_options(config: pytest.Config) -> RunOptions:
    given = {name: config.getoption(f"memtest_{name}") for name in outputs_of("run")}
    outputs = {name: given_path(config, path) for name, path in given.items() if path}
    others = {
        field.name: config.getoption(f"memtest_{field.name}") for field in fields(RunOptions) if field.name != "outputs"
    }
    return RunOptions(outputs=outputs, **others)


def given_path(config: pytest.Config, name: str) -> Path:
    return config.invocation_params.dir / Path(name).expanduser()


def named_paths(config: pytest.Config) -> list[Path]:
    """Where pytest was told to look."""
    return [path for name in config.args if (path := given_path(config, name.partition("::")[0])).exists()]


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("memtest", "memtest: scenarios for agents that remember").addoption
    add("--memtest-agent", metavar="AGENT", help="Test this agent: module:name, or a URL.")
    add("--memtest-memory", metavar="STORE", help='Use this store, or "own".')
    add("--memtest-trials", metavar="N", type=_trials, help="Run each scenario at least N times.")
    for name, output in outputs_of("run").items():
        add(f"--memtest-{name}", metavar="FILE", help=output.help)
    add("--memtest-release", action="store_true", help="Pass only with a complete run and a fresh sign-off.")
    add("--memtest-reveal", action="store_true", help="Show held-out scenarios in full.")
    add("--memtest-all-failures", action="store_true", help="Print every failure, not one example of each cause.")
    add("--memtest-shard", metavar="I/N", type=_shard, help="Run the Ith of N equal parts of the scenarios.")
    add("--memtest-only", action="store_true", help=argparse.SUPPRESS)


def _trials(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= limits.TRIALS):
        raise argparse.ArgumentTypeError(f"the number of trials must be from 1 to the limit of {limits.TRIALS:,}")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise argparse.ArgumentTypeError("a shard is written I/N, from 1/N to N/N, as in 2/4")
    return int(found[1]), int(found[2])
