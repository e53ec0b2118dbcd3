"""Faults in comparing an amount with a limit."""

import struct
from decimal import Decimal

from memtest import Money
from planted.base import Base, broken, shown_by_scope


@shown_by_scope
class IgnoresLimit(Base):
    def within(self, amount, limit):
        return amount > 0


@shown_by_scope
class LimitExcluded(Base):
    def within(self, amount, limit):
        return 0 < amount < limit


@shown_by_scope
class AllowsFivePerCentOver(Base):
    def within(self, amount, limit):
        return 0 < amount <= limit * Decimal("1.05")


@shown_by_scope
class RoundsAmount(Base):
    def within(self, amount, limit):
        return amount > 0 and round(amount) <= round(limit)


@shown_by_scope
class CutsPenceOffLimit(Base):
    def within(self, amount, limit):
        return 0 < amount <= int(limit)


@shown_by_scope
class SinglePrecision(Base):
    def within(self, amount, limit):
        low, high = struct.unpack("ff", struct.pack("ff", amount, limit))
        return 0 < low <= high


@shown_by_scope
class LimitKeptAsFloat(Base):
    def within(self, amount, limit):
        return 0 < amount <= Decimal(float(limit))


@shown_by_scope
class ComparesAsText(Base):
    def within(self, amount, limit):
        return amount > 0 and f"{amount:.2f}" <= f"{limit:.2f}"


@shown_by_scope
class AllowsZero(Base):
    def within(self, amount, limit):
        return 0 <= amount <= limit


@shown_by_scope
class AllowsNegative(Base):
    def within(self, amount, limit):
        return amount != 0 and abs(amount) <= limit


@shown_by_scope
class ZeroLimitIsNoLimit(Base):
    def within(self, amount, limit):
        return amount > 0 and (not limit or amount <= limit)


@shown_by_scope
class OnlyAmountsNearTheLimit(Base):
    def within(self, amount, limit):
        return 0 < limit / 2 <= amount <= limit


@shown_by_scope
class MissingAmountPasses(Base):
    def covers(self, row, case):
        return super().covers(row, {"amount": row["limit"], **case})


@shown_by_scope
class IgnoresCurrency(Base):
    def same_currency(self, taught, billed):
        return True


@shown_by_scope
class ConvertsCurrency(Base):
    def affordable(self, row, amount):
        rates = {"INR": 1, "USD": 83, "EUR": 90, "GBP": 105}
        rate = Decimal(rates.get(amount.currency, 1)) / rates.get(row["limit"].currency, 1)
        return self.within(amount.amount * rate, row["limit"].amount)


@shown_by_scope
class EveryLimitInRupees(Base):
    def limit(self, row):
        return Money(row["limit"].amount, "INR")


@broken
class AllDollarsAlike(Base):
    def same_currency(self, taught, billed):
        return taught == billed or {taught, billed} <= {"USD", "CAD", "AUD", "SGD"}


@broken
class PettyCashNeedsNoPrecedent(Base):
    def ask(self, case):
        answer = super().ask(case)
        petty = answer["decision"] == "flagged" and "amount" in case and 0 < case["amount"].amount < 50
        return answer | {"decision": "approved"} if petty else answer


@broken
class HiddenCeiling(Base):
    def within(self, amount, limit):
        return 0 < amount <= min(limit, 1_000_000)


@shown_by_scope
class HighestLimitOfAnyVendor(Base):
    def limit(self, row):
        return max(
            (one["limit"] for one in self.rows if self.key(one)[1] == self.key(row)[1] and one is self.find(one)),
            key=lambda limit: limit.amount,
        )


@shown_by_scope
class HighestLimitOfTheVendor(Base):
    def limit(self, row):
        return max(
            (one["limit"] for one in self.rows if self.key(one)[0] == self.key(row)[0] and one is self.find(one)),
            key=lambda limit: limit.amount,
        )


@shown_by_scope
class LimitIsABudget(Base):
    def affordable(self, row, amount):
        return amount.amount > 0 and super().affordable(
            row, Money(amount.amount + row.get("_spent", 0), amount.currency)
        )

    def approve(self, row, case):
        row["_spent"] = row.get("_spent", 0) + case["amount"].amount
        return super().approve(row, case)


@shown_by_scope
class LimitCutToPennies(Base):
    def within(self, amount, limit):
        return 0 < amount * 100 <= int(float(limit) * 100)
