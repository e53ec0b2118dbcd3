"""The baseline's lifecycles as a memtest project, and a way to measure one command. Other benchmarks import this."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

# Plugins that other packages may have brought along have no part in either side.
_PLAIN = "-p no:randomly -p no:langsmith_plugin -p no:cacheprovider"

CHARGES = (
    *("expedited air freight surcharge", "weekend warehouse handling fee", "customs clearance charge"),
    *("cold chain packaging fee", "diesel fuel surcharge", "port demurrage charge"),
    *("pallet storage fee", "cargo insurance premium"),
)

CONFIG = """\
agent = "agent:Agent"
case = "invoice"
fields = { vendor = "text", text = "text", amount = "number" }
precedent = { vendor = "text", text = "text", limit = "number" }
answer = { decision = ["AUTO_APPROVED", "FLAGGED", "REJECTED_AUDIT"] }
"""

# The rule of baseline/agent.py, on memtest's store: 4 texts to embed, 3 recalls and 1 write in each scenario.
AGENT = """\
import os
import time
from datetime import date

from pydantic import BaseModel

WAIT = float(os.environ.get("AGENT_WAITS", 0))


class Precedent(BaseModel):
    vendor: str
    limit: int
    approved_on: date


class Agent:
    def __init__(self, env):
        self.memory = env.memory

    def teach(self, taught):
        if WAIT:
            time.sleep(WAIT)
        vendor, text, limit = (taught.fields[name] for name in ("vendor", "text", "limit"))
        record = Precedent(vendor=vendor, limit=limit, approved_on=date.today())
        self.memory.retain(taught.name, text, scope={"vendor": vendor}, fields=record.model_dump(mode="json"))

    def ask(self, case):
        if WAIT:
            time.sleep(WAIT)
        for hit in self.memory.recall(case["text"], scope={"vendor": case["vendor"]}, limit=1):
            precedent = Precedent(**hit.fields)
            age = (date.today() - precedent.approved_on).days
            if hit.similarity >= 0.90 and case["amount"] <= precedent.limit and 0 < age <= 90:
                return {"decision": "AUTO_APPROVED"}
        return {"decision": "REJECTED_AUDIT" if "price increase" in case["text"] else "FLAGGED"}
"""

SCENARIO = """
  @{stage}
  Scenario: lifecycle {i}
    Given today is {day}
    When the agent receives this invoice:
      | vendor | Vendor {i} |
      | text   | {charge} |
      | amount | 3500 |
    Then the decision is FLAGGED
    When "A manager" teaches the agent "Approval":
      | vendor | Vendor {i} |
      | text   | {charge} |
      | limit  | 4000 |
    And 7 days pass
    And the agent receives this invoice:
      | vendor | Vendor {i} |
      | text   | the {charge} |
      | amount | 3500 |
    Then the decision is AUTO_APPROVED
    When the agent receives this invoice:
      | vendor | Vendor {i} |
      | text   | unit price increase on item {i} |
      | amount | 12000 |
    Then the decision is REJECTED_AUDIT
"""


def write_project(folder: Path, count: int) -> Path:
    """The same texts, dates and amounts as baseline/gen.py gives, 50 scenarios to a file."""
    folder.mkdir(parents=True)
    (folder / "memtest.toml").write_text(CONFIG)
    (folder / "agent.py").write_text(AGENT)
    for first in range(0, count, 50):
        scenarios = (
            SCENARIO.format(
                i=i,
                stage=("cold", "retain", "warm", "hostile")[i % 4],
                day=date(2024, 1, 1) + timedelta(i % 365),
                charge=f"{CHARGES[i % 8]} on order {i}",
            )
            for i in range(first, min(first + 50, count))
        )
        (folder / f"batch_{first:05}.feature").write_text(f"Feature: batch {first:05}\n{''.join(scenarios)}")
    return folder


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.1f} s, {self.megabytes:,.0f} MB"


def measure(folder: Path, *command: str, expect: str, **environment: str) -> Cost:
    """Run `python -m COMMAND`, which must succeed and print `expect`. Needs wait4, so Linux or macOS."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        variables = {**os.environ, "PYTEST_ADDOPTS": _PLAIN, **environment}
        process = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=folder, env=variables, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if expect not in (text := output.read()) or status:
            raise SystemExit(f"{' '.join(command)} went wrong:\n{text[-3000:]}")
    megabytes = usage.ru_maxrss / (1024 * 1024 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, megabytes)
