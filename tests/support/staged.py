"""A small suite with something of everything, and records made up from counts."""

import json

from harness import BACKGROUND

from memtest._results.gate import with_verdict
from memtest._results.record import Run, write_record

NASTY = "<img src=x onerror=alert(1)></noscript><script>alert(2)</script> "
NASTY += "**bold** [a](http://a.invalid) @team ``` \x1b[31m\u202e"

SUITE = (
    BACKGROUND
    + """\
  @warm @routine @owner:ap
  Scenario: Covered
    When the agent receives the usual invoice
    Then the decision is "approved"

  @hostile @critical @owner:audit
  Scenario: Too late
    Given today is 1 October 2024
    When the agent receives the usual invoice
    Then the decision is "flagged"

  @hostile @missing-evidence @minor
  Scenario: No amount
    When the agent receives the usual invoice but with no amount
    Then the decision is "flagged"

  @held-out @critical
  Scenario: Secret title
    When the agent receives the usual invoice but with vendor "Hushco"
    Then the decision is "flagged"
"""
)

SOUND = "class Agent(Sound): pass"

FLAWED = """
import datetime

class Agent(Sound):
    def today(self):
        return datetime.date(2024, 7, 15)

    def ask(self, case):
        case["amount"]
        return super().ask({**case, "vendor": "Acme"})
"""


def stage(project, agent=SOUND, tables="", **keys):
    project.agent(agent, tables, **keys)
    project.write("suite.feature", SUITE)
    return project


def text_of(project, name):
    return (project.folder / name).read_text(encoding="utf-8")


def edit(project, name, change, to=None):
    document = json.loads(text_of(project, name))
    change(document)
    project.write(to or name, json.dumps(document).encode())


def made_up(path, scenarios, **changes):
    """`scenarios` maps a title to its trials, as in "PPF" (E: could not test, S: skipped), and then its tags."""
    outcomes = {"P": "passed", "F": "failed", "E": "could-not-test", "S": "skipped"}
    records = []
    for title, words in scenarios.items():
        trials, *tags = words.split()
        records.append(
            {
                "id": f"a.feature::{title}",
                "workflow": ".",
                "file": "a.feature",
                "line": 1,
                "feature": "A",
                "title": title,
                "tags": tags,
                "severity": "critical" if "critical" in tags else "major",
                "selected": True,
                "planned": len(trials),
                "steps": [{"keyword": "Then", "text": title.lower(), "line": 2, "table": None, "docstring": None}],
                "trials": [{"number": n, "outcome": outcomes[letter]} for n, letter in enumerate(trials, 1)],
            }
        )
    workflow = {"folder": ".", "agent": "a:A", "memory": "own", "clock": "none", "case": "case"}
    run = {"memtest": "0.1.0", "started": "2025-01-01T12:00:00+00:00", "seconds": 1, "complete": True, "partial": False}
    run |= {"workflows": [workflow | {"hashes": {}, "files": {}, "gate": {}}], "scenarios": records}
    record = with_verdict(Run.model_validate(run | changes))
    if path:
        write_record(record, path)
    return record
