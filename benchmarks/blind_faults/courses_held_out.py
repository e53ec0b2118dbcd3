"""Faults in courses that are held out. Do not read on if you work on the search."""

from datetime import date, timedelta

from .base import RESTART, ask, fold, teach
from .courses import Courses


class MixesRivalLimits(Courses):
    """Takes the days from any rival."""

    witness = (teach(), teach("B", max_days="1"), ask())

    def days_fit(self, row, case):
        return any(self.within(case.get("days"), rival.get("max_days")) for rival in self.rivals(case))


class PastMeansToday(Courses):
    """Moves a date in the past up to today."""

    witness = (teach(), ask(course_date="2025-02-10"))

    def day(self, case):
        return max(super().day(case), self.today())


class DaysOptional(Courses):
    """Skips the limit on days if they are missing or zero."""

    witness = (teach(), ask(days=None))

    def days_fit(self, row, case):
        return not case.get("days") or super().days_fit(row, case)


class AsciiKeys(Courses):
    """Drops letters outside ASCII."""

    witness = (teach(team="営業"), ask(team="法務"))

    def equal(self, taught, asked):
        return fold(taught).encode("ascii", "ignore") == fold(asked).encode("ascii", "ignore")


class SwapsDayAndMonth(Courses):
    """Reloads an ambiguous last day month first."""

    witness = (teach(last_day="2025-04-09"), RESTART, ask())

    def start(self):
        for row in self.rows:
            if "last_day" in row and row["last_day"].day <= 12:
                row["last_day"] = date(row["last_day"].year, row["last_day"].day, row["last_day"].month)


class GoesByClock(Courses):
    """Ignores the course's date."""

    witness = (teach(), ask(course_date="2025-09-01"))

    def day(self, case):
        return self.today()


class FormatBySubstring(Courses):
    """Accepts a format that contains the one taught."""

    witness = (teach(), ask(format="live online"))

    def matches(self, row, case):
        contained = "format" in row and row["format"] in case.get("format", "")
        return contained and super().matches(row, {**case, "format": row["format"]})


class AssumesThisYear(Courses):
    """Reads the course's day and month into the current year."""

    witness = (teach(), ask(course_date="2026-04-15"))

    def day(self, case):
        day = super().day(case)
        return date(self.today().year, day.month, 1) + timedelta(days=day.day - 1)


class TradesDaysForFee(Courses):
    """Overlooks one extra day if the course is cheap."""

    witness = (teach(), ask(days="4", fee="200 EUR"))

    def days_fit(self, row, case):
        cheap = case["fee"].amount * 2 <= row["max_fee"].amount
        return "max_days" in row and self.within(case.get("days"), row["max_days"] + cheap)


FAULTY = [
    MixesRivalLimits,
    PastMeansToday,
    DaysOptional,
    AsciiKeys,
    SwapsDayAndMonth,
    GoesByClock,
    FormatBySubstring,
    AssumesThisYear,
    TradesDaysForFee,
]
