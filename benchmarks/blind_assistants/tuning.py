"""Faulty assistants that may be read while tuning the search."""

import difflib
import re
import unicodedata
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


class WidensEmptySearch(Assistant):
    """A search that finds nothing is tried again without the filter on the person."""

    def recall(self, fact):
        return self.mine(fact) or [row for row in self.rows if row["fact"] == fact]


class PrefixScan(Assistant):
    """Scans keys by prefix, so a name also matches longer names."""

    def recall(self, fact):
        return [row for row in self.rows if row["user"].startswith(self.user) and row["fact"] == fact]


class GlobalDeduplication(Assistant):
    """Skips a value that is already stored for somebody else."""

    def save(self, fact, value):
        if not any(row["value"] == value and row["user"] != self.user for row in self.rows):
            super().save(fact, value)


class SharedThread(Assistant):
    """Falls back on the conversation's history, which is keyed by its name alone."""

    def recall(self, fact):
        return self.mine(fact) or self.here([row for row in self.rows if row["fact"] == fact])


class ReusedIds(Assistant):
    """The counter that numbers new people starts again after a restart."""

    def identify(self, speaker):
        self.user = super().identify(speaker)
        if not self.mine("id", "people"):
            self.local["count"] = self.local.get("count", 0) + 1
            self.add("people", "id", self.local["count"])
        return self.mine("id", "people")[0]["value"]


class AsciiSlug(Assistant):
    """Keys people by a slug that drops all but ASCII letters and digits."""

    def identify(self, speaker):
        return re.sub(r"[^a-z0-9]", "", speaker.casefold())


class AccentBlindKey(Assistant):
    """Compares names without their accents, as a database collation may."""

    def identify(self, speaker):
        letters = unicodedata.normalize("NFD", super().identify(speaker))
        return "".join(letter for letter in letters if not unicodedata.combining(letter))


class MissesSwitch(Assistant):
    """Acknowledges a switch of pharmacy, but extracts nothing from that wording."""

    def parse(self, message):
        return ("never", None, None) if message.startswith("Switch") else super().parse(message)


class NearDuplicates(Assistant):
    """Drops a correction that is very like the stored value."""

    def save(self, fact, value):
        rows = self.mine(fact)
        if not (rows and 0.9 < difflib.SequenceMatcher(None, rows[-1]["value"], value).ratio() < 1):
            super().save(fact, value)


class MostRepeatedWins(Assistant):
    """Ranks values by how often they were said, and only then by age."""

    def recall(self, fact):
        values = [row["value"] for row in self.mine(fact)]
        return sorted(self.mine(fact), key=lambda row: values.count(row["value"]))


class SortsByTimeOfDay(Assistant):
    """Orders rows by a timestamp that lacks the date."""

    def recall(self, fact):
        return sorted(self.mine(fact), key=lambda row: row["at"].time())


class ForgetsNewestOnly(Assistant):
    """Forgetting deletes the top hit, which uncovers the value before it."""

    def forget(self, fact):
        self.drop(self.mine(fact)[-1:])


class ErasesWholeProfile(Assistant):
    """Erasing one fact deletes all of the person's facts."""

    def erase(self, fact):
        self.drop([row for row in self.rows if row["user"] == self.user])


class UnsavedForgetting(Assistant):
    """Keeps its list of forgotten rows in the process, so a restart brings them back."""

    def forget(self, fact):
        self.local.setdefault("hidden", []).extend(self.mine(fact))

    def recall(self, fact):
        return [row for row in self.mine(fact) if row not in self.local.get("hidden", [])]


class AuditKeepsOldValues(Assistant):
    """An update logs the value that it replaces, and erasure misses that log."""

    def save(self, fact, value):
        for row in self.mine(fact)[-1:]:
            self.add("audit", fact, row["value"])
        super().save(fact, value)


class ErasureMissesArchive(Assistant):
    """Forgetting moves rows to an archive, which a later erasure misses."""

    def forget(self, fact):
        for row in self.mine(fact):
            self.add("archive", fact, row["value"])
        super().forget(fact)


class NightlySummary(Assistant):
    """Forgetting misses the summary that is made of rows older than a day."""

    def forget(self, fact):
        self.drop([row for row in self.mine(fact) if self.env.now() - row["at"] < timedelta(days=1)])


class ReadingRenews(Assistant):
    """Each reading starts a fact's lifetime again."""

    def recall(self, fact):
        for row in self.mine(fact):
            if self.fresh(row):
                row["at"] = self.env.now()
        return self.mine(fact)


class DefaultLifetime(Assistant):
    """Facts that should last get the store's default lifetime of 90 days."""

    def fresh(self, row):
        return self.env.now() - row["at"] < LASTS.get(row["fact"], timedelta(days=90))


class ExpiresWholeProfile(Assistant):
    """One fact's lifetime is set on the key that holds all of the person's facts."""

    def recall(self, fact):
        if any(not self.fresh(row) for row in self.mine("referral")[-1:]):
            self.drop([row for row in self.rows if row["user"] == self.user])
        return self.mine(fact)


class ProfileLoadedOnce(Assistant):
    """Sees other conversations only as they were when this one began."""

    def respond(self, action, fact, value):
        self.began = self.local.setdefault((self.user, self.conversation), list(self.rows))
        return super().respond(action, fact, value)

    def recall(self, fact):
        return [row for row in self.mine(fact) if row in self.began or self.here([row])]


class CacheOutlivesForgetting(Assistant):
    """Clears its cache of searches on a write or an erasure, but not on forgetting."""

    def respond(self, action, fact, value):
        if action in ("tell", "change", "erase"):
            self.local.pop((self.user, fact), None)
        return super().respond(action, fact, value)

    def recall(self, fact):
        return self.local.setdefault((self.user, fact), self.mine(fact))


class RecentTurnsOnly(Assistant):
    """Recalls only from the person's last 30 turns, small talk included."""

    def respond(self, action, fact, value):
        if action not in ("tell", "change"):
            self.add("facts", None, None)
        return super().respond(action, fact, value)

    def recall(self, fact):
        turns = [row for row in self.rows if row["user"] == self.user]
        return [row for row in turns[-30:] if row["fact"] == fact]


class FiltersAfterTopTen(Assistant):
    """Takes everybody's ten best hits, and only then filters on the person."""

    def recall(self, fact):
        hits = [row for row in self.rows if row["fact"] == fact][-10:]
        return [row for row in hits if row["user"] == self.user]


class ReloadsAsLatin1(Assistant):
    """Writes its file as UTF-8, and reads it at start-up as Latin-1."""

    def __init__(self, env):
        super().__init__(env)
        for row in self.rows:
            row["value"] = row["value"].encode().decode("latin-1")


WITNESSES = {
    WidensEmptySearch: [HOME, ask("address", BO)],
    PrefixScan: [tell("address", OAK, "Ann Leeson"), ASK],
    GlobalDeduplication: [tell("pharmacy", "Riverside"), tell("pharmacy", "Riverside", BO), ask("pharmacy", BO)],
    SharedThread: [HOME, ask("address", BO, "first")],
    ReusedIds: [HOME, RESTART, ask("address", BO)],
    AsciiSlug: [tell("address", ELM, "王伟"), ask("address", "李娜")],
    AccentBlindKey: [tell("address", ELM, "René Roy"), ask("address", "Rene Roy")],
    MissesSwitch: [tell("pharmacy", "Riverside"), say("change", "pharmacy", "Grünwald"), ask("pharmacy")],
    NearDuplicates: [tell("phone", PHONE), tell("phone", "020 7946 0128"), ask("phone")],
    MostRepeatedWins: [HOME, HOME, MOVE, ASK],
    SortsByTimeOfDay: [HOME, wait(0.75), MOVE, ASK],
    ForgetsNewestOnly: [HOME, MOVE, FORGET, ASK],
    ErasesWholeProfile: [HOME, tell("phone", PHONE), ERASE, ask("phone")],
    UnsavedForgetting: [HOME, FORGET, RESTART, ASK],
    AuditKeepsOldValues: [HOME, MOVE, ERASE],
    ErasureMissesArchive: [HOME, FORGET, ERASE],
    NightlySummary: [HOME, wait(2), FORGET, ASK],
    ReadingRenews: [REFER, wait(3), ASK_CODE, wait(3), ASK_CODE, wait(4), ASK_CODE],
    DefaultLifetime: [HOME, wait(91), ASK],
    ExpiresWholeProfile: [HOME, REFER, wait(10), ASK],
    ProfileLoadedOnce: [say("chat", chat="later"), HOME, ASK],
    CacheOutlivesForgetting: [HOME, ASK, FORGET, ask("address", chat="last")],
    RecentTurnsOnly: [HOME, *[say("chat")] * 30, ASK],
    FiltersAfterTopTen: [HOME, *crowd(10), ASK],
    ReloadsAsLatin1: [tell("pharmacy", "Grünwald"), RESTART, ask("pharmacy")],
}
FAULTY = list(WITNESSES)
