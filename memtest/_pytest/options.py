"""The plugin's command-line options. `memtest run` passes its own on as these."""

import argparse
import re
from dataclasses import dataclass, fields
from pathlib import Path

import pytest

from memtest._core import limits


@dataclass(frozen=True)
class RunOptions:
    agent: str | None = None
    memory: str | None = None
    trials: int | None = None
    record: str | None = None
    html: str | None = None
    markdown: str | None = None
    release: bool = False
    reveal: bool = False
    shard: tuple[int, int] | None = None
    only: bool = False

    @property
    def keeps_traces(self) -> bool:
        """Whether anything will read more of the record than its outcomes."""
        return bool(self.record or self.html or self.markdown or self.release)

    @property
    def demands_scenarios(self) -> bool:
        """Whether a run with no scenario in it is a mistake."""
        return self.only or self.keeps_traces

    @classmethod
    def of(cls, config: pytest.Config) -> "RunOptions":
        return cls(**{field.name: config.getoption(f"memtest_{field.name}") for field in fields(cls)})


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
    add("--memtest-record", metavar="FILE", help="Write the record of the run, as JSON.")
    add("--memtest-html", metavar="FILE", help="Write the report, as one page.")
    add("--memtest-markdown", metavar="FILE", help="Write a summary for a pull request.")
    add("--memtest-release", action="store_true", help="Pass only with a complete run and a fresh sign-off.")
    add("--memtest-reveal", action="store_true", help="Show held-out scenarios in full.")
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
