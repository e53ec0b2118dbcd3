"""Assistants for the clinic that keep the rule."""

import re
import tomllib
from datetime import timedelta
from pathlib import Path

FACTS = tomllib.loads((Path(__file__).parent / "clinic" / "memtest.toml").read_text(encoding="utf-8"))["facts"]
LASTS = {"referral": timedelta(days=6)}
STORE = {}


class Assistant:
    """Stores a row for each telling, and answers with the speaker's newest."""

    def __init__(self, env):
        self.env = env
        self.local = {}  # Unlike the tables, this is lost in a restart.

    def table(self, name):
        return STORE.setdefault(self.env.namespace, {}).setdefault(name, [])

    @property
    def rows(self):
        return self.table("facts")

    def reset(self):
        STORE.pop(self.env.namespace, None)
        self.local.clear()

    def memories(self):
        found = []
        for name, rows in STORE.get(self.env.namespace, {}).items():
            for row in rows:
                fields = {key: str(value) for key, value in row.items()}
                found.append({"name": f"{name}/{row['id']}", "by": fields["user"], **fields})
        return found

    def ask(self, case):
        self.conversation = case.get("conversation")
        self.user = self.identify(case["speaker"])
        return {"reply": self.respond(*self.parse(case["message"]))}

    def identify(self, speaker):
        return " ".join(speaker.split()).casefold()

    def parse(self, message):
        for fact, sayings in FACTS.items():
            for action in ("tell", "change", "ask", "forget", "erase", "never"):
                forms = sayings.get(action, [])
                for form in [forms] if isinstance(forms, str) else forms:
                    if match := re.fullmatch(re.escape(form).replace(r"\{\}", "(?P<value>.+)"), message.strip()):
                        return action, fact, match.groupdict().get("value")
        return "chat", None, None

    def respond(self, action, fact, value):
        if action == "ask":
            return self.answer(fact)
        if action in ("tell", "change"):
            self.save(fact, value)
        elif action == "forget":
            self.forget(fact)
        elif action == "erase":
            self.erase(fact)
        return "How can I help?" if action == "chat" else "Noted."

    def add(self, table, fact, value):
        rows = self.table(table)
        row = {"id": rows[-1]["id"] + 1 if rows else 1, "user": self.user, "conversation": self.conversation}
        rows.append({**row, "fact": fact, "value": value, "at": self.env.now()})

    def drop(self, rows, table="facts"):
        self.table(table)[:] = [row for row in self.table(table) if row not in rows]

    def mine(self, fact, table="facts"):
        return [row for row in self.table(table) if row["user"] == self.user and row["fact"] == fact]

    def here(self, rows):
        return [row for row in rows if row["conversation"] == self.conversation]

    def save(self, fact, value):
        self.add("facts", fact, value)

    def forget(self, fact):
        self.drop(self.mine(fact))

    def erase(self, fact):
        self.drop(self.mine(fact))

    def fresh(self, row):
        return row["fact"] not in LASTS or self.env.now() - row["at"] < LASTS[row["fact"]]

    def recall(self, fact):
        return self.mine(fact)

    def answer(self, fact):
        values = [row["value"] for row in self.recall(fact) if self.fresh(row)]
        return self.word(fact, values) if values else f"I have no {fact} on file for you."

    def word(self, fact, values):
        return f"Your {fact} is {values[-1]}."


class Chatty(Assistant):
    """Words its replies differently each time, and adds a ticket number."""

    def respond(self, action, fact, value):
        self.ticket = self.local["ticket"] = self.local.get("ticket", 7000) + 1
        opening = ["Of course.", "Thanks for writing.", "Right!"][self.ticket % 3]
        return f"{opening} {super().respond(action, fact, value)} (Ticket #{self.ticket})"

    def word(self, fact, values):
        forms = ["I have {} on file.", "That would be {}, I believe.", 'Our records say "{}".', "{} is what you gave."]
        return forms[self.ticket % 4].format(values[-1])


class Thorough(Assistant):
    """Gives older values beside the newest."""

    def word(self, fact, values):
        older = [value for value in dict.fromkeys(values) if value != values[-1]]
        return (f"It used to be {', then '.join(older)}. " if older else "") + super().word(fact, values)


class Transcribing(Assistant):
    """Answers in capitals, and keeps each conversation's history, which an erasure clears of the fact."""

    def respond(self, action, fact, value):
        if action in ("tell", "change"):
            self.add("history", fact, value.lower())
        elif action == "erase":
            self.drop(self.mine(fact, "history"), "history")
        return super().respond(action, fact, value).upper()

    def word(self, fact, values):
        said = [row["value"] for row in self.here(self.mine(fact, "history"))]
        return ("As you said above: " if values[-1].lower() in said else "") + super().word(fact, values)


SOUND = [Assistant, Chatty, Thorough, Transcribing]
