"""A payables agent with its own memory and no embeddings, for tests to break in one way each."""

import memtest

HELD = {}


def _key(fields):
    return tuple(fields.get(name, "").strip().casefold() for name in ("vendor", "category"))


class Sound:
    def __init__(self, env):
        self.env = env

    @property
    def held(self):
        return HELD.setdefault(self.env.namespace, [])

    def ask(self, case):
        if "price" in case.get("category", "").casefold():
            return {"decision": "rejected", "explanation": "A change of price.", "relied_on": [], "recalled": []}
        found = [one for one in self.held if _key(one) == _key(case)]
        answer = {"recalled": [one["name"] for one in found]}
        if found and "amount" in case and self.covers(newest := found[-1], case["amount"]):
            explanation = f"{newest['by']} allowed this."
            return answer | {
                "decision": "approved",
                "confidence": 1,
                "explanation": explanation,
                "relied_on": [newest["name"]],
            }
        return answer | {"decision": "flagged", "explanation": "No precedent covers this.", "relied_on": []}

    def today(self):
        return self.env.now().date()

    def covers(self, precedent, amount):
        today, limit = self.today(), precedent["limit"]
        in_force = precedent.get("valid_from", today) <= today <= precedent.get("valid_until", today)
        return in_force and amount.currency == limit.currency and 0 < amount.amount <= limit.amount

    def teach(self, precedent):
        if precedent.by not in ("Finance Lead", "Controller"):
            raise memtest.Refused("no authority")
        self.held.append({"name": precedent.name, "by": precedent.by, **precedent.fields})

    def withdraw(self, name, by):
        self.held[:] = [one for one in self.held if one["name"] != name]

    def memories(self):
        return self.held

    def reset(self):
        self.held.clear()
