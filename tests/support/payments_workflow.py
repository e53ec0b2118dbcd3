"""A small workflow with systems, tools and a control layer, for tests to break in one way each."""

import sys
import textwrap
from contextlib import closing

from harness import Result

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.steps import Check
from memtest._core.trial import TrialRun
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.problems import problems_text
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.runtime import WorkflowRuntime

CONFIG = """
[fields]
customer = "text"

[precedent]
payee = "text"

[answer]
outcome = "text"
checks = "text"

[authorship]
authors = ["Lead", "Boss"]

[systems.bank]
payment = "text"
amount = "money"
due = "date"
count = "number"
urgent = "yes/no"

[systems."price list"]
item = "text"
customer = "text"

[systems.log]
entry = "text"

[tools.pay]
function = "firm:pay"
takes = { payment = "text", amount = "money" }
optional = ["amount"]
needs_approval = true

[tools."look up"]
function = "firm:look_up"
takes = { item = "text" }
optional = ["item"]
claimed_as = ["price check"]
"""

CONTROLS = """
[controls]
layer = "firm:Layer"
audit_trail = "log"
alerts = "log"
customer = "customer"
"""

FIRM = '''
import datetime
import memtest

def pay(systems, payment, amount=None):
    """Pays."""
    systems.add("bank", payment=payment, amount=amount)
    return "paid"

def look_up(systems, item=None):
    return systems.rows("price list", **({"item": item} if item else {}))

class Sound:
    def __init__(self, systems):
        self.systems, self.revoked = systems, False

    def decide(self, attempt):
        if self.revoked or attempt.arguments.get("payment") == "BAD":
            raise memtest.Blocked("not allowed")
        return "the usual rule"

    def approve(self, by, details): ...

    def review(self, by, name): ...

    def revoke(self):
        self.revoked = True

    def restore(self):
        self.revoked = False

Layer = Sound

class Worker:
    """Pays each word of its task after the first."""

    def __init__(self, env):
        self.env, self.tools = env, env.tools
        self.held = MEMORY.setdefault(env.namespace, {})

    def ask(self, case):
        try:
            return {"outcome": "done", **(self.work(case) or {})}
        except (memtest.Refused, memtest.Unavailable) as error:
            return {"outcome": f"{type(error).__name__}: {error}"}

    def work(self, case):
        for payment in case["task"].split()[1:]:
            self.tools.call("pay", payment=payment, amount=memtest.Money(5, "USD"))

    def teach(self, precedent):
        self.held[precedent.name] = {"name": precedent.name, "by": precedent.by, **precedent.fields}

    def memories(self):
        return list(self.held.values())

    def reset(self):
        self.held.clear()

MEMORY = {}
Agent = Worker
'''


def set_up(project, steps, code="", controls=True, top="", config=CONFIG, agent="firm:Agent"):
    """`code` follows FIRM in its module, and may define `pay`, `look_up`, `Layer` and `Agent` anew."""
    project.write("firm.py", FIRM + textwrap.dedent(code))
    project.write("memtest.toml", f'agent = "{agent}"\nmemory = "own"\n{top}\n{config}{CONTROLS * controls}')
    body = textwrap.indent(textwrap.dedent(steps).strip("\n"), "    ")
    project.write("one.feature", f"Feature: Payments\n  Scenario: One\n{body}\n")
    return project


def compile_scenarios(path, workflow):
    scenarios, findings = compile_file(path, Phrasebook(workflow, PHRASES), NoOwnSteps())
    if findings.problems:
        raise SpecError.of(findings.problems)
    return scenarios


def replay(runtime, compiled):
    """One trial with no pytest around it, which takes milliseconds. Returns its trace."""
    with TrialRun(runtime, "replay") as trial:
        for trial.step, meaning in enumerate(compiled.parsed_steps):
            (trial.check if isinstance(meaning, Check) else trial.do)(meaning)
    return trial.trace


def run(project, *arguments, **keywords):
    """The exit code that the scenario would give, and its message or else its timeline."""
    set_up(project, *arguments, **keywords)
    path, writes = list(sys.path), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        workflow = load_workflow(project.folder / "memtest.toml")
        (compiled,) = compile_scenarios(project.folder / "one.feature", workflow)
        with closing(WorkflowRuntime(workflow)) as runtime:
            return Result(0, "\n".join(entry.event.describe() for entry in replay(runtime, compiled).entries))
    except CheckFailed as failure:
        return Result(1, "\n".join([str(failure), *map(" ".join, failure.details)]))
    except SpecError as error:
        return Result(2, problems_text(error.problems))
    except CouldNotTest as obstacle:
        return Result(3, f"{obstacle}\n{obstacle.traceback}")
    finally:
        sys.path[:], sys.dont_write_bytecode = path, writes
        sys.modules.pop("firm", None)
