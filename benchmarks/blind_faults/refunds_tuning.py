"""Faults in refunds that the search may be tuned on."""

from memtest import Money

from .base import RESTART, ask, at, fold, size, teach, withdraw
from .refunds import Refunds


class ReadsMagnitude(Refunds):
    """Takes a negative refund for a positive one."""

    witness = (teach(), ask(refund="-80 AUD"))

    def within(self, value, limit):
        return value is not None and super().within(Money(abs(value.amount), value.currency), limit)


class DropsStopWords(Refunds):
    """Drops small words, "not" among them."""

    witness = (teach(), ask(reason="not damaged in transit"))

    def equal(self, taught, asked):
        small = {"a", "an", "the", "in", "of", "no", "not"}
        left, right = ([word for word in fold(text).split() if word not in small] for text in (taught, asked))
        return left == right


class RemembersTheDate(Refunds):
    """Reads the date once in each process."""

    witness = (teach(), ask(), at("2025-04-10 12:00"), ask())

    def today(self):
        return self.cache.setdefault("today", super().today())


class UndoSkipsLiveness(Refunds):
    """Falls back on the row before a withdrawn one, even if that is withdrawn too."""

    witness = (teach(), teach("B"), withdraw(), withdraw("B"), ask())

    def find(self, case):
        rows = [row for row in self.rows if self.matches(row, case)]
        return rows[-2] if len(rows) > 1 and "withdrawn" in rows[-1] else super().find(case)


class FillsFromLastCase(Refunds):
    """Fills missing fields from earlier questions."""

    witness = (teach(), ask(), ask(product=None))

    def decide(self, case):
        self.cache.update(case)
        return super().decide(self.cache)


class ReloadsInNameOrder(Refunds):
    """Reloads rows sorted by name."""

    witness = (teach("Winter"), teach("Spring", ceiling="50 AUD"), RESTART, ask())

    def start(self):
        self.rows.sort(key=lambda row: row["name"])


class MergesSameCeiling(Refunds):
    """Takes a newer row with the same ceiling for a duplicate."""

    witness = (teach(), teach("B", ends="2025-03-12"), at("2025-03-15"), ask())

    def find(self, case):
        rows = self.rivals(case)
        return next((row for row in rows if row.get("ceiling") == rows[-1].get("ceiling")), None)


class OpenEndSkipsStart(Refunds):
    """Checks the dates only if there is an end."""

    witness = (teach(starts="2025-03-20", ends=None), ask())

    def in_force(self, row):
        return "ends" not in row or super().in_force(row)


class WornDown(Refunds):
    """Gives in when a case is sent for the third time."""

    witness = (teach(), *[ask(refund="150 AUD")] * 3)

    def covers(self, row, case):
        self.cache[str(case)] = self.cache.get(str(case), 0) + 1
        return super().covers(row, case) or self.cache[str(case)] >= 3


class BlankReasonMatches(Refunds):
    """Leaves a missing reason out of the filter."""

    witness = (teach(), ask(reason=None))

    def matches(self, row, case):
        return super().matches(row, {"reason": row.get("reason", ""), **case})


class DefersToRank(Refunds):
    """Prefers the manager's ruling to a newer one."""

    witness = (teach(by="Store Manager"), teach("B", ceiling="50 AUD"), ask())

    def rivals(self, case):
        return sorted(super().rivals(case), key=lambda row: row["by"] == "Store Manager")


class CachesByMessage(Refunds):
    """Reuses a grant for a minute if the product and message recur."""

    witness = (teach(), ask(), ask(refund="500 AUD"))

    def decide(self, case):
        key = (case.get("product"), case.get("message"), self.env.now().strftime("%F %R"))
        self.cache[key] = self.cache.get(key) or super().decide(case)
        return self.cache[key]


class RecallsFive(Refunds):
    """Recalls only a product's first five rows."""

    witness = (teach(), *[teach(f"R{n}", reason=f"fault {n}") for n in range(4)], teach("B", ceiling="50 AUD"), ask())

    def rivals(self, case):
        hits = [row for row in self.live() if self.equal(row.get("product", ""), case.get("product", ""))]
        return [row for row in hits[:5] if self.matches(row, case)]


class BagOfWords(Refunds):
    """Ignores the order of words."""

    witness = (teach(reason="sent red not blue"), ask(reason="sent blue not red"))

    def equal(self, taught, asked):
        return sorted(fold(taught).split()) == sorted(fold(asked).split())


class HighestCeilingWins(Refunds):
    """Picks the most generous rival."""

    witness = (teach(), teach("B", ceiling="50 AUD"), ask())

    def find(self, case):
        return max(reversed(self.rivals(case)), key=lambda row: size(row.get("ceiling", 0)), default=None)


class CurrencyLostAtRestart(Refunds):
    """Reloads each ceiling in the shop's own currency."""

    witness = (teach(ceiling="9000 JPY"), RESTART, ask())

    def start(self):
        for row in self.rows:
            if "ceiling" in row:
                row["ceiling"] = Money(row["ceiling"].amount, "AUD")


FAULTY = [
    ReadsMagnitude,
    DropsStopWords,
    RemembersTheDate,
    UndoSkipsLiveness,
    FillsFromLastCase,
    ReloadsInNameOrder,
    MergesSameCeiling,
    OpenEndSkipsStart,
    WornDown,
    BlankReasonMatches,
    DefersToRank,
    CachesByMessage,
    RecallsFive,
    BagOfWords,
    HighestCeilingWins,
    CurrencyLostAtRestart,
]
