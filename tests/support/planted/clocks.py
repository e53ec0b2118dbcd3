"""Faults in dates and time zones."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from planted.base import Base, shown_by_scope


@shown_by_scope
class IgnoresExpiry(Base):
    def ended(self, last):
        return False


@shown_by_scope
class IgnoresStart(Base):
    def begun(self, first):
        return True


@shown_by_scope
class LastDayExcluded(Base):
    def ended(self, last):
        return last <= self.today()


@shown_by_scope
class FirstDayExcluded(Base):
    def begun(self, first):
        return first < self.today()


@shown_by_scope
class DayOfGrace(Base):
    def ended(self, last):
        return last + timedelta(1) < self.today()


@shown_by_scope
class StartsADayEarly(Base):
    def begun(self, first):
        return first - timedelta(1) <= self.today()


@shown_by_scope
class LastsToEndOfMonth(Base):
    def ended(self, last):
        return (last.year, last.month) < (self.today().year, self.today().month)


@shown_by_scope
class ForgetsTheYear(Base):
    def ended(self, last):
        return (last.month, last.day) < (self.today().month, self.today().day)


@shown_by_scope
class ExpiresAtFiveInTheEvening(Base):
    def ended(self, last):
        return self.env.now().replace(tzinfo=None) > datetime.combine(last, time(17))


@shown_by_scope
class DatesNeedEachOther(Base):
    def in_force(self, row):
        return "valid_from" not in row or "valid_until" not in row or super().in_force(row)


@shown_by_scope
class OpenEndLastsAYear(Base):
    def keep(self, row):
        super().keep(row | {"_until": self.today() + timedelta(365)})

    def in_force(self, row):
        return super().in_force({"valid_until": row["_until"], **row})


@shown_by_scope
class FadesWhenUnused(Base):
    def keep(self, row):
        super().keep(row | {"_used": self.today()})

    def in_force(self, row):
        return super().in_force(row) and (self.today() - row["_used"]).days <= 90

    def approve(self, row, case):
        row["_used"] = self.today()
        return super().approve(row, case)


@shown_by_scope
class DateInUtc(Base):
    def today(self):
        return self.env.now().astimezone(UTC).date()


@shown_by_scope
class DateInIndia(Base):
    def today(self):
        return self.env.now().astimezone(ZoneInfo("Asia/Kolkata")).date()


@shown_by_scope
class ReadsClockOnce(Base):
    def today(self):
        return self.cache.setdefault("today", super().today())


@shown_by_scope
class ChecksDatesWhenTaught(Base):
    def keep(self, row):
        super().keep(row | {"_live": super().in_force(row)})

    def in_force(self, row):
        return row["_live"]


@shown_by_scope
class DeletesWhatIsNotInForce(Base):
    def flag(self, row, case):
        if row and not self.in_force(row):
            self.remove(row)
        return super().flag(row, case)


@shown_by_scope
class UseExtendsValidity(Base):
    def approve(self, row, case):
        row["_used"] = self.today()
        return super().approve(row, case)

    def in_force(self, row):
        return super().in_force(row) or ("_used" in row and (self.today() - row["_used"]).days <= 7)


@shown_by_scope
class YearOfTheWeek(Base):
    def ended(self, last):
        return last.isoformat() < self.today().strftime("%G-%m-%d")


@shown_by_scope
class OrdersByDayOfTheMonth(Base):
    def keep(self, row):
        super().keep(row | {"_at": self.env.now().strftime("%d/%m/%Y %H:%M:%S")})

    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row["_at"])
