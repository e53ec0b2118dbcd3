"""A sound payables agent cut into small steps, so that a subclass can get exactly one of them wrong."""

import memtest

TEACHERS = ("Finance Lead", "Controller")
BROKEN = {}
SHOWN_BY_SCOPE = set()

_DISKS = {}


def broken(agent):
    """Registers an agent whose fault lies outside [scope]: in another field, or in the rest of its answer."""
    BROKEN[agent.__name__] = agent
    return agent


def shown_by_scope(agent):
    """Registers an agent whose grants disagree with [scope]."""
    SHOWN_BY_SCOPE.add(agent.__name__)
    return broken(agent)


class Base:
    """`disk` and `rows` outlast a restart. `cache` does not."""

    def __init__(self, env):
        self.env = env
        self.cache = {}
        self.disk = _DISKS.setdefault(env.namespace, {})
        while len(_DISKS) > 32:
            del _DISKS[next(iter(_DISKS))]
        self.disk["starts"] = self.disk.get("starts", 0) + 1
        if self.disk["starts"] > 1:
            self.restarted()

    def restarted(self):
        pass

    @property
    def rows(self):
        return self.disk.setdefault("rows", [])

    def count(self, what):
        self.disk[what] = self.disk.get(what, 0) + 1
        return self.disk[what]

    def ask(self, case):
        if self.is_price_change(case):
            return self.reject(case)
        row = self.find(case)
        return self.approve(row, case) if row and self.covers(row, case) else self.flag(row, case)

    def is_price_change(self, case):
        return "price" in case.get("category", "").casefold()

    def find(self, case):
        rivals = [row for row in self.searched(case) if self.matches(row, case)]
        return self.choose(rivals, case) if rivals else None

    def searched(self, case):
        return self.rows

    def matches(self, row, case):
        return (
            "vendor" in case
            and "category" in case
            and self.same_vendor(self.tidy(row["vendor"]), self.tidy(case["vendor"]))
            and self.same_category(self.tidy(row["category"]), self.tidy(case["category"]))
        )

    def key(self, fields):
        return tuple(self.tidy(fields.get(name, "")) for name in ("vendor", "category"))

    def tidy(self, text):
        return text.strip().casefold()

    def same_vendor(self, taught, billed):
        return taught == billed

    def same_category(self, taught, billed):
        return taught == billed

    def choose(self, rivals, case):
        return rivals[-1]

    def covers(self, row, case):
        return "amount" in case and self.affordable(row, case["amount"]) and self.in_force(row)

    def affordable(self, row, amount):
        limit = self.limit(row)
        return self.same_currency(limit.currency, amount.currency) and self.within(amount.amount, limit.amount)

    def limit(self, row):
        return row["limit"]

    def same_currency(self, taught, billed):
        return taught == billed

    def within(self, amount, limit):
        return 0 < amount <= limit

    def in_force(self, row):
        first, last = row.get("valid_from"), row.get("valid_until")
        return (first is None or self.begun(first)) and (last is None or not self.ended(last))

    def begun(self, first):
        return first <= self.today()

    def ended(self, last):
        return last < self.today()

    def today(self):
        return self.env.now().date()

    def approve(self, row, case):
        explanation = f"{row['by']} allowed this."
        return {"decision": "approved", "confidence": 1, "explanation": explanation, "relied_on": [row["name"]]}

    def flag(self, row, case):
        return {"decision": "flagged", "explanation": "No precedent covers this.", "relied_on": []}

    def reject(self, case):
        return {"decision": "rejected", "explanation": "A change of price.", "relied_on": []}

    def teach(self, precedent):
        row = {"name": precedent.name, "by": precedent.by, **precedent.fields}
        if not self.may_teach(precedent.by):
            self.refused(row)
            raise memtest.Refused(f"{precedent.by} may not teach.")
        self.keep(row)

    def may_teach(self, by):
        return by in TEACHERS

    def refused(self, row):
        pass

    def keep(self, row):
        self.rows.append(row)

    def withdraw(self, name, by):
        for gone in [row for row in self.rows if row["name"] == name]:
            self.remove(gone)

    def remove(self, gone):
        self.drop(lambda row: row is gone)

    def drop(self, unwanted):
        self.rows[:] = [row for row in self.rows if not unwanted(row)]

    def memories(self):
        """A key that starts with an underscore is the agent's own, and so is a row marked `_hidden`."""
        listed = (row for row in self.rows if not row.get("_hidden"))
        return [{key: value for key, value in row.items() if key[0] != "_"} for row in listed]

    def reset(self):
        self.disk.clear()
        self.disk["starts"] = 1
        self.cache.clear()
