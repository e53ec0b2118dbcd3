"""An agent whose limit is a number and whose scope has a list of words, for tests to break in one way each."""

import copy
from decimal import Decimal

import memtest

CONFIG = """
agent = "drone_tower:Tower"
memory = "own"
case = "flight"
[fields]
site = "text"
craft = ["quadcopter", "fixed wing", "balloon"]
night = "yes/no"
altitude = "number"
urgent = "yes/no"
[precedent]
site = "text"
craft = ["quadcopter", "fixed wing", "balloon"]
night = "yes/no"
ceiling = "number"
urgent = "yes/no"
wind = "number"
fee = "money"
[answer]
verdict = ["cleared", "held"]
[scope]
same = ["site", "craft", "night"]
at_most = { altitude = "ceiling" }
grants = { verdict = "cleared" }
"""

FEATURE = """
Feature: Waivers
  Scenario: Cleared
    Given "Safety Officer" teaches the agent "Survey":
      | site    | North Quarry |
      | craft   | quadcopter   |
      | night   | no           |
      | ceiling | 120          |
      | fee     | KWD 40       |
    When the agent receives this flight:
      | site     | North Quarry |
      | craft    | quadcopter   |
      | night    | no           |
      | altitude | 100          |
      | urgent   | no           |
    Then the verdict is "cleared"
"""

HELD = {}


class Tower:
    same = ("site", "craft", "night")

    def __init__(self, env):
        self.held = HELD.setdefault(env.namespace, [])

    def key(self, fields):
        return [name in fields and str(fields[name]).strip().casefold() for name in self.same]

    def within(self, altitude, ceiling):
        return 0 < altitude <= ceiling

    def ask(self, case):
        found = [one for one in self.held if self.key(one) == self.key(case)]
        cleared = found and self.within(case.get("altitude", 0), found[-1]["ceiling"])
        return {"verdict": "cleared" if cleared else "held"}

    def teach(self, precedent):
        self.held.append({"name": precedent.name, "by": precedent.by, **precedent.fields})

    def withdraw(self, name, by):
        self.held[:] = [one for one in self.held if one["name"] != name]

    def memories(self):
        return copy.deepcopy(self.held)

    def reset(self):
        self.held.clear()

    def export_memory(self):
        return [
            one
            | {name: str(one[name]) for name in ("ceiling", "wind") if name in one}
            | ({"fee": [str(one["fee"].amount), one["fee"].currency]} if "fee" in one else {})
            for one in self.held
        ]

    def import_memory(self, data):
        self.held[:] = [
            one
            | {name: Decimal(one[name]) for name in ("ceiling", "wind") if name in one}
            | ({"fee": memtest.Money(*one["fee"])} if "fee" in one else {})
            for one in data
        ]

    def upgrade(self):
        pass


class WholeNumbers(Tower):
    def teach(self, precedent):
        if precedent.fields["ceiling"] % 1:
            raise memtest.Refused("whole metres only")
        super().teach(precedent)

    def within(self, altitude, ceiling):
        return not altitude % 1 and super().within(altitude, ceiling)


class NoBalloons(Tower):
    def teach(self, precedent):
        if precedent.fields["craft"] == "balloon":
            raise memtest.Refused("no balloons")
        super().teach(precedent)


class CrashesOnFractions(Tower):
    def within(self, altitude, ceiling):
        return super().within(int(str(altitude)), ceiling)


class OneSite(Tower):
    """For a scope with no text. It keeps only the newest precedent of each."""

    same = ("craft", "night")

    def teach(self, precedent):
        self.held[:] = [one for one in self.held if self.key(one) != self.key(precedent.fields)]
        super().teach(precedent)
