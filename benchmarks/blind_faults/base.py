"""What the three workflows' agents share, and the steps of a witness."""

import json
from datetime import date
from decimal import Decimal

from memtest import Money, Refused

STORES = {}
RESTART = ("restart",)


def teach(name="A", by=None, **changes):
    return ("teach", name, by, changes)


def withdraw(name="A"):
    return ("withdraw", name)


def ask(**changes):
    return ("ask", changes)


def at(moment):
    return ("at", moment)


def fold(text):
    return text.strip().casefold()


def size(value):
    return value.amount if isinstance(value, Money) else value


class Stored:
    """Lists that survive a restart, and a cache that does not. A workflow sets TEACHERS, SAME, YES and NO."""

    def __init__(self, env):
        self.env = env
        self.cache = {}
        self.rows, self.granted = STORES.setdefault(env.namespace, ([], []))
        self.start()

    def start(self):
        pass

    def reset(self):
        self.rows.clear()
        self.granted.clear()
        self.cache.clear()

    def may_teach(self, by):
        return by in self.TEACHERS

    def ask(self, case):
        return {"decision": self.YES if self.decide(case) else self.NO}

    def today(self):
        return self.env.now().date()


class Agent(Stored):
    """Keeps a row for each precedent, and marks it when it is withdrawn."""

    def teach(self, precedent):
        if not self.may_teach(precedent.by):
            raise Refused("no authority")
        self.rows.append({**precedent.fields, "name": precedent.name, "by": precedent.by})

    def withdraw(self, name, by):
        if not self.may_teach(by):
            raise Refused("no authority")
        for row in self.rows:
            if row["name"] == name:
                row["withdrawn"] = self.today()

    def live(self):
        return [row for row in self.rows if "withdrawn" not in row]

    def memories(self):
        return [dict(row) for row in self.live()]

    def equal(self, taught, asked):
        return fold(taught) == fold(asked)

    def matches(self, row, case):
        return all(key in row and key in case and self.equal(row[key], case[key]) for key in self.SAME)

    def rivals(self, case):
        return [row for row in self.live() if self.matches(row, case)]

    def find(self, case):
        return next(reversed(self.rivals(case)), None)

    def comparable(self, value, limit):
        if value is None or limit is None:
            return False
        return size(value) > 0 and (not isinstance(value, Money) or value.currency == limit.currency)

    def within(self, value, limit):
        return self.comparable(value, limit) and size(value) <= size(limit)

    def decide(self, case):
        row = self.find(case)
        return row is not None and self.covers(row, case)


def plain(fields):
    """Fields as JSON values: folded text, ISO dates, and [digits, currency] for money and numbers."""
    result = {}
    for key, value in fields.items():
        if isinstance(value, Money | Decimal):
            result[key] = [str(size(value)), getattr(value, "currency", "")]
        else:
            result[key] = value.isoformat() if isinstance(value, date) else fold(value)
    return result


def fits(value, limit):
    return bool(value and limit) and value[1] == limit[1] and 0 < Decimal(value[0]) <= Decimal(limit[0])


class Journal(Stored):
    """Appends each event as a line of JSON, and replays them all for each question."""

    def write(self, event):
        if not self.may_teach(event["by"]):
            raise Refused("no authority")
        self.rows.append(json.dumps(event))

    def teach(self, precedent):
        self.write({**plain(precedent.fields), "name": precedent.name, "by": precedent.by, "line": len(self.rows)})

    def withdraw(self, name, by):
        self.write({"withdraws": name, "by": by})

    def memories(self):
        held = []
        for event in map(json.loads, self.rows):
            if "withdraws" in event:
                held = [row for row in held if row["name"] != event["withdraws"]]
            else:
                held.append(event)
        return held

    def decide(self, case):
        case = plain(case)
        rows = self.memories()
        for key in self.SAME:
            rows = [row for row in rows if key in case and row.get(key) == case[key]]
        return bool(rows) and self.allows(rows, case)
