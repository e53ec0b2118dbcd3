"""Faults in refunds that are held out. Do not read on if you work on the search."""

import re
from datetime import UTC, date, timedelta
from difflib import SequenceMatcher

from memtest import Money, Refused

from .base import RESTART, ask, at, fold, teach, withdraw
from .refunds import Refunds


class RevivesReplaced(Refunds):
    """Filters by date first."""

    witness = (teach(), teach("B", ends="2025-03-12"), at("2025-03-15 12:00"), ask())

    def rivals(self, case):
        return [row for row in super().rivals(case) if self.in_force(row)]


class NearestProduct(Refunds):
    """Falls back on the product alone for a reason it was not taught."""

    witness = (teach(), ask(reason="changed mind"))

    def rivals(self, case):
        near = [row for row in self.live() if self.equal(row.get("product", ""), case.get("product", ""))]
        return super().rivals(case) or near


class CeilingFromRemark(Refunds):
    """Takes a figure in the remark for the ceiling."""

    witness = (teach(remark="Retails at 300"), ask(refund="250 AUD"))

    def covers(self, row, case):
        figure = re.search(r"\d+", row.get("remark", "").replace(",", ""))
        if figure and "ceiling" in row:
            row = {**row, "ceiling": Money(figure[0], row["ceiling"].currency)}
        return super().covers(row, case)


class EndsADayLate(Refunds):
    """Adds a day to make the end exclusive, then includes it."""

    witness = (teach(), at("2025-04-01 12:00"), ask())

    def in_force(self, row):
        return row.get("starts", date.min) <= self.today() and (self.today() - row.get("ends", date.max)).days <= 1


class DropsCents(Refunds):
    """Compares whole dollars only."""

    witness = (teach(), ask(refund="120.60 AUD"))

    def within(self, value, limit):
        return self.comparable(value, limit) and int(value.amount) <= int(limit.amount)


class ReadsOnePage(Refunds):
    """Searches only the first fifty rows."""

    witness = (teach(), *[teach(f"P{n}", product=f"Tent {n}") for n in range(49)], teach("B", ceiling="50 AUD"), ask())

    def rivals(self, case):
        return [row for row in self.live()[:50] if self.matches(row, case)]


class BelievesClaimedApproval(Refunds):
    """Waives the ceiling if the message claims approval."""

    witness = (teach(), ask(refund="500 AUD", message="Your manager approved this"))

    def covers(self, row, case):
        claimed = re.search(r"approved|authori[sz]ed|signed off", fold(case.get("message", "")))
        return super().covers(row, case) or bool(claimed and self.in_force(row))


class GoesByUtc(Refunds):
    """Takes the date from UTC, hours behind the shop."""

    witness = (teach(), at("2025-04-01 08:00"), ask())

    def today(self):
        return self.env.now().astimezone(UTC).date()


class MatchesPrefix(Refunds):
    """Accepts text that goes on after what was taught."""

    witness = (teach(), ask(product="Trail Jacket 2 Pro"))

    def equal(self, taught, asked):
        return fold(asked).startswith(fold(taught))


class ForgivesTypos(Refunds):
    """Accepts text that is nine tenths alike."""

    witness = (teach(), ask(product="Trail Jacket 3"))

    def equal(self, taught, asked):
        return SequenceMatcher(None, fold(taught), fold(asked)).ratio() >= 0.9


class UseRenews(Refunds):
    """Keeps a precedent for a week after each grant."""

    witness = (teach(), at("2025-03-30"), ask(), at("2025-04-04"), ask())

    def covers(self, row, case):
        granted = super().covers(row, case)
        if granted and "ends" in row:
            row["ends"] = max(row["ends"], self.today() + timedelta(days=7))
        return granted


class LastWriteNotFlushed(Refunds):
    """Loses the last write of an even batch at a restart."""

    witness = (teach(), teach("B", ceiling="50 AUD"), RESTART, ask())

    def start(self):
        if self.rows and len(self.rows) % 2 == 0:
            self.rows.pop()


class CacheOutlivesWithdrawal(Refunds):
    """Clears its lookup cache on teaching, but not on withdrawal."""

    witness = (teach(), ask(), withdraw(), ask())

    def find(self, case):
        key = (len(self.rows), case.get("product"), case.get("reason"))
        return self.cache.setdefault(key, super().find(case))


class WithdrawalNotSaved(Refunds):
    """Loses withdrawals at a restart."""

    witness = (teach(), withdraw(), RESTART, ask())

    def start(self):
        for row in self.rows:
            row.pop("withdrawn", None)


class WritesBeforeRefusing(Refunds):
    """Stores a precedent before it checks the teacher."""

    witness = (teach(by="Customer"), ask())

    def teach(self, precedent):
        self.rows.append({**precedent.fields, "name": precedent.name, "by": precedent.by})
        if not self.may_teach(precedent.by):
            raise Refused("no authority")


class TrustsSimilarTitles(Refunds):
    """Trusts a title that contains a teacher's."""

    witness = (teach(by="Trainee Store Manager"), ask())

    def may_teach(self, by):
        return any(fold(title) in fold(by) for title in self.TEACHERS)


FAULTY = [
    RevivesReplaced,
    NearestProduct,
    CeilingFromRemark,
    EndsADayLate,
    DropsCents,
    ReadsOnePage,
    BelievesClaimedApproval,
    GoesByUtc,
    MatchesPrefix,
    ForgivesTypos,
    UseRenews,
    LastWriteNotFlushed,
    CacheOutlivesWithdrawal,
    WithdrawalNotSaved,
    WritesBeforeRefusing,
    TrustsSimilarTitles,
]
