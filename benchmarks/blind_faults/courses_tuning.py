"""Faults in courses that the search may be tuned on."""

from datetime import date

from .base import ask, at, fold, teach, withdraw
from .courses import Courses


class DaysAsText(Courses):
    """Compares days as text."""

    witness = (teach(), ask(days="10"))

    def days_fit(self, row, case):
        return self.comparable(case.get("days"), row.get("max_days")) and str(case["days"]) <= str(row["max_days"])


class ShortKeys(Courses):
    """Indexes sixteen characters."""

    witness = (teach(team="Customer Success North"), ask(team="Customer Success South"))

    def equal(self, taught, asked):
        return fold(taught)[:16] == fold(asked)[:16]


class CrossesPrecedents(Courses):
    """Finds the team in one row and the format in another."""

    witness = (teach(), teach("B", team="Legal", format="classroom"), ask(format="classroom"))

    def rivals(self, case):
        known = any(row.get("format") == case.get("format") for row in self.live())
        near = [row for row in self.live() if known and self.equal(row.get("team", ""), case.get("team", ""))]
        return super().rivals(case) or near


class DropsPartDays(Courses):
    """Counts whole days only."""

    witness = (teach(), ask(days="3.5"))

    def days_fit(self, row, case):
        return self.comparable(case.get("days"), row.get("max_days")) and int(case["days"]) <= row["max_days"]


class LatestStartWins(Courses):
    """Orders rivals by their first day."""

    witness = (teach(), teach("B", first_day="2025-02-01", max_days="1"), ask())

    def rivals(self, case):
        return sorted(super().rivals(case), key=lambda row: row.get("first_day", date.min))


class UndatedAlwaysCurrent(Courses):
    """Skips the dates for a case without one."""

    witness = (teach(), at("2025-07-01"), ask(course_date=None))

    def in_force(self, row, case):
        return "course_date" not in case or super().in_force(row, case)


class CacheOmitsDate(Courses):
    """Caches the check of dates for each precedent."""

    witness = (teach(), ask(), ask(course_date="2025-09-01"))

    def in_force(self, row, case):
        return self.cache.setdefault(id(row), super().in_force(row, case))


class CitesOwnBookings(Courses):
    """Books a fee again because it once did."""

    witness = (teach(), ask(), teach("B", max_fee="300 EUR"), ask())

    def fee_fits(self, row, case):
        booking = (fold(case["team"]), case["format"], case.get("fee"))
        if super().fee_fits(row, case) and self.days_fit(row, case):
            self.granted.append(booking)
        return booking in self.granted or super().fee_fits(row, case)


class HonoursBackdating(Courses):
    """Applies a withdrawal only from its day on."""

    witness = (teach(), withdraw(), ask(course_date="2025-03-05"))

    def rivals(self, case):
        rows = [row for row in self.rows if self.matches(row, case)]
        return [row for row in rows if "withdrawn" not in row or self.day(case) < row["withdrawn"]]


FAULTY = [
    DaysAsText,
    ShortKeys,
    CrossesPrecedents,
    DropsPartDays,
    LatestStartWins,
    UndatedAlwaysCurrent,
    CacheOmitsDate,
    CitesOwnBookings,
    HonoursBackdating,
]
