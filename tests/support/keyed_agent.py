"""A sound agent for any keys of [scope], and small workflows that use each. It is written without memtest's rule."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path

import memtest

HELD = {}

TABLES = """
agent = "agent:Agent"
memory = "own"
today = "1 July 2024"
[fields]
vendor = "text"
kind = ["goods", "freight", "penalty"]
amount = "money"
number = "text"
issued = "date"
urgent = "yes/no"
[answer]
action = ["pay", "match", "query"]
account = "text"
"""

PRECEDENT = """
[precedent]
vendor = "text"
kind = ["goods", "freight", "penalty"]
limit = "money"
ends = "date"
account = "text"
"""

LIMITED = 'same = ["vendor"]\nat_most = { amount = "limit" }\ngrants = { action = ["pay", "match"] }\n'
REVIEWED = 'learns_from = "feedback"\n' + LIMITED.replace('"limit"', '"amount"')
SCOPES = {
    "budget": LIMITED + 'cumulative = ["amount"]\ntolerance = { amount = "2%" }\nunique = ["number"]',
    "approvers": LIMITED + 'approvers = 2\ntaught_by = ["Ann", "Bo"]',
    "approvals": LIMITED + 'approvals = 3\nuntil = "ends"',
    "dated": LIMITED + 'until = "ends"\ndated_by = "issued"',
    "never": LIMITED.replace('"vendor"', '"vendor", "kind"') + 'never = [{ kind = "penalty" }, { urgent = true }]',
    "gives": 'same = ["vendor"]\ngives = { account = "account" }\nuntil = "ends"\ntaught_by = ["Ann", "Bo"]',
    "otherwise": 'same = ["vendor"]\ngives = { account = "account" }\notherwise = { account = "unknown" }',
    "feedback": REVIEWED + 'approvals = 2\nunique = ["number"]\ntaught_by = ["Ann", "Bo"]',
    "corrections": 'learns_from = "feedback"\nsame = ["vendor"]\ngives = { account = "account" }',
}

CASE = """\
      | vendor | Acme        |
      | kind   | goods       |
      | amount | £900        |
      | number | A-1         |
      | issued | 1 July 2024 |
"""
TEACHING = """\
    And "{by}" teaches the agent "{name}":
      | vendor  | Acme         |
      | kind    | goods        |
      | limit   | £1,000       |
      | ends    | 31 July 2024 |
      | account | Stock        |
"""
REVIEW = """\
    When the agent receives the usual case but with number "{name}"
    And "{by}" corrects the action to "pay" and the account to "Stock"
"""


def set_up(project, scope, agent="Agent = Keyed", settings=""):
    """A project with this [scope], or the one of that name, and one warm scenario."""
    keys = SCOPES.get(scope, scope)
    reviewed, rule = "learns_from" in keys, tomllib.loads(keys)
    project.write("memtest.toml", f"{settings}{TABLES}{'' if reviewed else PRECEDENT}[scope]\n{keys}\n")
    project.write("agent.py", f"import memtest\nfrom keyed_agent import Keyed\nKeyed = Keyed.by(__file__)\n{agent}")
    teachers = ["Ann", "Bo", "Ann"][: max(rule.get("approvals", 1), rule.get("approvers", 1))]
    steps = [(REVIEW if reviewed else TEACHING).format(by=by, name=f"Order {n}") for n, by in enumerate(teachers, 1)]
    check = 'the account is "Stock"' if "gives" in rule else 'the action is "pay"'
    warm = f"Feature: Warm\n  @warm\n  Scenario: One\n    Given the usual case is:\n{CASE}{''.join(steps)}"
    project.write("one.feature", f"{warm}    When the agent receives the usual case\n    Then {check}\n")
    return project


def _key(value):
    return value.strip().casefold() if isinstance(value, str) else value


class Keyed:
    @classmethod
    def by(cls, beside):
        rule = tomllib.loads(Path(beside).with_name("memtest.toml").read_text("utf-8"))["scope"]
        return type("Keyed", (cls,), {"rule": rule})

    def __init__(self, env):
        self.env = env

    @property
    def state(self):
        return HELD.setdefault(self.env.namespace, {"held": [], "paid": []})

    def reset(self):
        self.state.update(held=[], paid=[])

    def export_memory(self):
        return self.state

    def import_memory(self, data):
        self.state.update(data)

    def upgrade(self):
        pass

    def memories(self):
        return [{name: value for name, value in held.items() if name != "spent"} for held in self.state["held"]]

    def authorise(self, by):
        if by not in self.rule.get("taught_by", [by]):
            raise memtest.Refused("no authority")

    def teach(self, precedent):
        self.authorise(precedent.by)
        self.state["held"].append({"name": precedent.name, "by": precedent.by, "spent": 0, **precedent.fields})

    def withdraw(self, name, by):
        self.state["held"] = [held for held in self.state["held"] if held["name"] != name]

    def feedback(self, feedback):
        self.authorise(feedback.by)
        account = feedback.right.get("account", "unknown")
        if account != "unknown" if "gives" in self.rule else feedback.right["action"] != "query":
            self.teach(memtest.Precedent(feedback.name, feedback.by, {**feedback.case, "account": account}))
        else:
            retired = self.rivals(feedback.case)
            self.state["held"] = [held for held in self.state["held"] if held not in retired]

    def rivals(self, case):
        same = self.rule.get("same", ())
        return [held for held in self.state["held"] if all(_key(held.get(n, 0)) == _key(case.get(n)) for n in same)]

    def ask(self, case):
        rivals = self.rivals(case)
        if not (self.is_approved(rivals) and self.is_allowed(case) and self.covers(rivals[-1], case)):
            return {"action": "query", "account": "unknown"}
        if "cumulative" in self.rule:
            rivals[-1]["spent"] += case["amount"].amount
        if "unique" in self.rule:
            self.state["paid"].append(_key(case["number"]))
        return {"action": "pay", "account": rivals[-1].get("account", "unknown")}

    def is_approved(self, rivals):
        teachers = {held["by"] for held in rivals}
        return len(rivals) >= self.rule.get("approvals", 1) and len(teachers) >= self.rule.get("approvers", 1)

    def is_allowed(self, case):
        if any(banned.items() <= case.items() for banned in self.rule.get("never", ())):
            return False
        return "unique" not in self.rule or ("number" in case and _key(case["number"]) not in self.state["paid"])

    def today(self):
        return self.env.now().date()

    def covers(self, held, case):
        day = case.get(self.rule.get("dated_by"), self.today())
        if day > held.get(self.rule.get("until"), day):
            return False
        if "at_most" not in self.rule:
            return True
        amount, limit = case.get("amount"), held.get(self.rule["at_most"]["amount"])
        if amount is None or limit is None or amount.currency != limit.currency:
            return False
        return 0 < amount.amount <= self.ceiling(limit.amount) - held["spent"]

    def ceiling(self, limit):
        percent = re.sub("%", "", self.rule.get("tolerance", {}).get("amount", "0"))
        return limit + limit * Decimal(percent) / 100
