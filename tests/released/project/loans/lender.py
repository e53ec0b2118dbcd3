"""The agents that wrote the files beside this one."""

import memtest


class Lender:
    """On memtest's store."""

    def __init__(self, env):
        self.env = env

    def describe(self):
        return {"model": "rules", "prompt": "Lend within the limit. " * 10}

    def ask(self, case):
        rivals = [row for row in self.memories() if _key(row) == _key(case)]
        if rivals and "amount" in case and self.covers(rivals[-1], case["amount"]):
            return {"decision": "lent", "confidence": 1, "explanation": "Allowed.", "relied_on": [rivals[-1]["name"]]}
        return {"decision": "referred", "confidence": 0, "explanation": "Not allowed.", "relied_on": []}

    def covers(self, row, amount):
        today, limit = self.env.now().date(), row["limit"]
        return (
            amount.currency == limit.currency and 0 < amount.amount <= limit.amount and today <= row.get("ends", today)
        )

    def teach(self, precedent):
        if precedent.by != "Treasurer":
            raise memtest.Refused("no authority")
        self.keep(precedent.name, {"by": precedent.by, **precedent.fields})

    def keep(self, name, fields):
        self.env.memory.retain(name, "loan", scope={"borrower": _key(fields)}, fields=fields)

    def withdraw(self, name, by):
        self.env.memory.forget(name)

    def memories(self):
        return [{"name": row.name, **row.fields} for row in self.env.memory.list()]

    def upgrade(self):
        pass


class DropsNotes(Lender):
    def upgrade(self):
        for row in self.memories():
            self.keep(row.pop("name"), {key: value for key, value in row.items() if key != "note"})


OWN = {}


class OwnLender(Lender):
    """With a memory of its own."""

    def keep(self, name, fields):
        OWN[self.env.namespace].append({"name": name, **fields})

    def withdraw(self, name, by):
        self.import_memory([row for row in self.memories() if row["name"] != name])

    def memories(self):
        return list(OWN[self.env.namespace])

    def reset(self):
        self.import_memory([])

    def export_memory(self):
        return self.memories()

    def import_memory(self, data):
        OWN[self.env.namespace] = list(data)


def _key(fields):
    return fields.get("borrower", "").strip().casefold()
