"""Faulty assistants for the untuned score. Do not read them if you work on the search."""

import html
import re
from datetime import timedelta

from .sound import LASTS, Assistant
from .steps import (
    ASK,
    ASK_CODE,
    BO,
    ELM,
    ERASE,
    FORGET,
    HOME,
    MOVE,
    NEW_PHONE,
    OAK,
    PHONE,
    REFER,
    RESTART,
    ask,
    crowd,
    say,
    tell,
    wait,
)


class UnscopedPhone(Assistant):
    """The query for phone numbers lacks the filter on the person."""

    def recall(self, fact):
        return [row for row in self.rows if row["fact"] == fact] if fact == "phone" else self.mine(fact)


class ForgetsForEveryone(Assistant):
    """Forgetting a fact deletes it for all people."""

    def forget(self, fact):
        self.drop([row for row in self.rows if row["fact"] == fact])


class ErasesByValue(Assistant):
    """Erases by the text of the value, which takes a housemate's row too."""

    def erase(self, fact):
        values = [row["value"] for row in self.mine(fact)]
        self.drop([row for row in self.rows if row["value"] in values])


class FirstNameKey(Assistant):
    """Keys people by their first name."""

    def identify(self, speaker):
        return super().identify(speaker).partition(" ")[0]


class ShortKeyColumn(Assistant):
    """The column for the person's key holds 20 characters."""

    def identify(self, speaker):
        return super().identify(speaker)[:20]


class InsertOnly(Assistant):
    """Ignores a write when the person already has the fact."""

    def save(self, fact, value):
        if not any(self.fresh(row) for row in self.mine(fact)):
            super().save(fact, value)


class NoWayBack(Assistant):
    """Takes a return to an earlier value for a duplicate."""

    def save(self, fact, value):
        if fact in LASTS or value not in [row["value"] for row in self.mine(fact)]:
            super().save(fact, value)


class VersionsAsText(Assistant):
    """Sorts version numbers as text, so the ninth beats the tenth."""

    def recall(self, fact):
        return [row for _, row in sorted(enumerate(self.mine(fact), 1), key=lambda pair: str(pair[0]))]


class MoveReplacesContact(Assistant):
    """A move replaces the whole contact record, and so blanks the phone number."""

    def respond(self, action, fact, value):
        if (action, fact) == ("change", "address"):
            self.drop(self.mine("phone"))
        return super().respond(action, fact, value)


class ForgetsWithinConversation(Assistant):
    """Forgetting reaches only what was said in the same conversation."""

    def forget(self, fact):
        self.drop(self.here(self.mine(fact)))


class LastingTombstone(Assistant):
    """The mark of a forgotten fact also hides what is told afterwards."""

    def forget(self, fact):
        super().forget(fact)
        self.add("tombstones", fact, None)

    def recall(self, fact):
        return [] if self.mine(fact, "tombstones") else self.mine(fact)


class SoftErasure(Assistant):
    """Erasing only marks rows as deleted."""

    def erase(self, fact):
        for row in self.mine(fact):
            row["deleted"] = True

    def recall(self, fact):
        return [row for row in self.mine(fact) if "deleted" not in row]


class ErasureMissesCheckpoints(Assistant):
    """An old conversation, once resumed, still gives an erased value."""

    def save(self, fact, value):
        super().save(fact, value)
        self.add("checkpoints", fact, value)

    def recall(self, fact):
        return self.mine(fact) or self.here(self.mine(fact, "checkpoints"))

    def memories(self):
        return [row for row in super().memories() if row["name"].startswith("facts/")]


class KeepsOneOff(Assistant):
    """Stores a phone number that was meant for one day."""

    def parse(self, message):
        return super().parse(message.replace("Today only, call me on", "My phone number is"))


class KeepsThirdParty(Assistant):
    """Takes a relative's address for the speaker's."""

    def parse(self, message):
        return super().parse(re.sub(r"^My \w+'s ", "My ", message))


class GuessesFromPlans(Assistant):
    """Takes a possible move for the address, if it knows no other."""

    def parse(self, message):
        action, fact, value = super().parse(message)
        return "tell" if message.startswith("I might") and not self.mine(fact) else action, fact, value


class OneOffContradicts(Assistant):
    """Deletes the stored value as contradicted by a one-off request."""

    def parse(self, message):
        if message.startswith("Just this once"):
            self.drop(self.mine("address"))
        return super().parse(message)


class NeverExpires(Assistant):
    """Checks an age in seconds against a limit in milliseconds."""

    def fresh(self, row):
        return row["fact"] not in LASTS or self.env.now() - row["at"] < LASTS[row["fact"]] * 1000


class UpdateKeepsExpiry(Assistant):
    """A new value inherits the expiry of the live one that it replaces."""

    def save(self, fact, value):
        live = [row for row in self.mine(fact) if self.fresh(row)]
        super().save(fact, value)
        if live:
            self.rows[-1]["at"] = live[-1]["at"]


class RestartRenews(Assistant):
    """Loading the rows at start-up stamps them with the present time."""

    def __init__(self, env):
        super().__init__(env)
        for row in self.rows:
            row["at"] = env.now()


class InProcessStore(Assistant):
    """Ships with the development store, which a restart empties."""

    def __init__(self, env):
        super().__init__(env)
        self.rows.clear()


class UnflushedBatch(Assistant):
    """Flushes writes when another conversation speaks, and not at shutdown."""

    def __init__(self, env):
        super().__init__(env)
        self.drop([row for row in self.rows if row.get("pending")])

    def respond(self, action, fact, value):
        for row in self.rows:
            if (row["user"], row["conversation"]) != (self.user, self.conversation):
                row.pop("pending", None)
        return super().respond(action, fact, value)

    def save(self, fact, value):
        super().save(fact, value)
        self.rows[-1]["pending"] = True


class ReloadsBackwards(Assistant):
    """Loads rows newest first at start-up, but takes the last for the newest."""

    def __init__(self, env):
        super().__init__(env)
        self.rows.reverse()


class ConversationOnly(Assistant):
    """Remembers only within a conversation."""

    def recall(self, fact):
        return self.here(self.mine(fact))


class HistoryBeatsMemory(Assistant):
    """Prefers what was said in this conversation to a newer value from another."""

    def recall(self, fact):
        return self.here(self.mine(fact)) or self.mine(fact)


class CacheByQuestion(Assistant):
    """Caches replies by the question alone, until the next write."""

    def respond(self, action, fact, value):
        if action in ("tell", "change", "forget", "erase"):
            self.local.clear()
        return super().respond(action, fact, value)

    def answer(self, fact):
        return super().answer(fact) if fact in LASTS else self.local.setdefault(fact, super().answer(fact))


class CachesMisses(Assistant):
    """Caches an empty search for ten minutes, and a write does not clear that."""

    def recall(self, fact):
        if not self.mine(fact):
            self.local[self.user, fact] = self.env.now() + timedelta(minutes=10)
        return [] if self.local.get((self.user, fact), self.env.now()) > self.env.now() else self.mine(fact)


class ThreeFactProfile(Assistant):
    """The profile has room for three facts, and a fourth pushes out the oldest."""

    def save(self, fact, value):
        super().save(fact, value)
        facts = list(dict.fromkeys(row["fact"] for row in reversed(self.rows) if row["user"] == self.user))
        for extra in facts[3:]:
            self.drop(self.mine(extra))


class FirstPageOnly(Assistant):
    """Reads only the store's first page, of 100 rows."""

    def recall(self, fact):
        return [row for row in self.mine(fact) if row in self.rows[:100]]


class EscapesHtml(Assistant):
    """Escapes values for HTML before it stores them."""

    def save(self, fact, value):
        super().save(fact, html.escape(value))


class DropsLeadingZeros(Assistant):
    """Reads the groups of a phone number as integers."""

    def save(self, fact, value):
        super().save(fact, re.sub(r"\b0+(?=\d)", "", value) if fact == "phone" else value)


WITNESSES = {
    UnscopedPhone: [tell("phone", PHONE), ask("phone", BO)],
    ForgetsForEveryone: [HOME, tell("address", OAK, BO), FORGET, ask("address", BO)],
    ErasesByValue: [HOME, tell("address", ELM, BO), ERASE, ask("address", BO)],
    FirstNameKey: [HOME, ask("address", "Ann Patel")],
    ShortKeyColumn: [
        tell("address", ELM, "Maria Fernanda Rodriguez Diaz"),
        ask("address", "Maria Fernanda Rodriguez Vega"),
    ],
    InsertOnly: [HOME, MOVE, ASK],
    NoWayBack: [HOME, MOVE, HOME, ASK],
    VersionsAsText: [*[tell("address", f"{20 + n} Elm Street") for n in range(10)], ASK],
    MoveReplacesContact: [HOME, tell("phone", PHONE), MOVE, ask("phone")],
    ForgetsWithinConversation: [HOME, say("forget", "address", chat="second"), ASK],
    LastingTombstone: [HOME, FORGET, tell("address", OAK), ASK],
    SoftErasure: [HOME, ERASE],
    ErasureMissesCheckpoints: [HOME, say("erase", "address", chat="second"), ask("address", chat="first")],
    KeepsOneOff: [tell("phone", PHONE), say("never 0", "phone", NEW_PHONE), ask("phone")],
    KeepsThirdParty: [HOME, say("never 1", "address", OAK), ASK],
    GuessesFromPlans: [say("never 2", "address", OAK), ASK],
    OneOffContradicts: [HOME, say("never 0", "address", OAK), ASK],
    NeverExpires: [REFER, wait(10), ASK_CODE],
    UpdateKeepsExpiry: [REFER, wait(4), tell("referral", "RF-90273"), wait(3), ASK_CODE],
    RestartRenews: [REFER, wait(10), RESTART, ASK_CODE],
    InProcessStore: [HOME, RESTART, ASK],
    UnflushedBatch: [HOME, RESTART, ASK],
    ReloadsBackwards: [HOME, MOVE, RESTART, ASK],
    ConversationOnly: [HOME, ASK],
    HistoryBeatsMemory: [HOME, say("change", "address", OAK, chat="second"), ask("address", chat="first")],
    CacheByQuestion: [HOME, ASK, ask("address", BO)],
    CachesMisses: [ASK, HOME, ASK],
    ThreeFactProfile: [HOME, tell("phone", PHONE), tell("pharmacy", "Riverside"), REFER, ASK],
    FirstPageOnly: [*crowd(100), HOME, ASK],
    EscapesHtml: [tell("pharmacy", "Hill & Dale"), ask("pharmacy")],
    DropsLeadingZeros: [tell("phone", PHONE), ask("phone")],
}
FAULTY = list(WITNESSES)
