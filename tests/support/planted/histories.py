"""Faults that show only after a history: a second precedent, a withdrawal, an earlier invoice."""

from datetime import date
from decimal import Decimal

from memtest import Money
from planted.base import Base, broken, shown_by_scope


@shown_by_scope
class OldestWins(Base):
    def choose(self, rivals, case):
        return rivals[0]


@shown_by_scope
class HighestLimitWins(Base):
    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row["limit"].amount)


@shown_by_scope
class LowestLimitWins(Base):
    def choose(self, rivals, case):
        return min(reversed(rivals), key=lambda row: row["limit"].amount)


@shown_by_scope
class LastNameInTheAlphabetWins(Base):
    def choose(self, rivals, case):
        return max(rivals, key=lambda row: row["name"])


@shown_by_scope
class LatestStartWins(Base):
    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row.get("valid_from", date.min))


@shown_by_scope
class ControllerOutranks(Base):
    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row["by"] == "Controller")


@shown_by_scope
class FinanceLeadOutranks(Base):
    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row["by"] == "Finance Lead")


@shown_by_scope
class SecondPrecedentIsFinal(Base):
    def choose(self, rivals, case):
        return rivals[:2][-1]


@shown_by_scope
class OrderKeptAsText(Base):
    """The tenth precedent sorts before the ninth."""

    def choose(self, rivals, case):
        return max(enumerate(rivals, 1), key=lambda pair: str(pair[0]))[1]


@shown_by_scope
class AnyRivalMayCover(Base):
    def choose(self, rivals, case):
        return next((row for row in reversed(rivals) if self.covers(row, case)), None)


@shown_by_scope
class ExpiredNewerGivesWay(Base):
    def searched(self, case):
        return [row for row in self.rows if not self.ended(row.get("valid_until", date.max))]


@shown_by_scope
class FutureNewerGivesWay(Base):
    def searched(self, case):
        return [row for row in self.rows if self.begun(row.get("valid_from", date.min))]


@shown_by_scope
class OnePrecedentForEachCurrency(Base):
    def searched(self, case):
        return [row for row in self.rows if "amount" in case and row["limit"].currency == case["amount"].currency]


@shown_by_scope
class LimitsAddUp(Base):
    def limit(self, row):
        return Money(sum(one["limit"].amount for one in self.rows if self.matches(one, row)), row["limit"].currency)


@shown_by_scope
class NewerInheritsDates(Base):
    def choose(self, rivals, case):
        return {key: value for row in rivals for key, value in row.items()}


@shown_by_scope
class RivalsCancelOut(Base):
    def choose(self, rivals, case):
        return rivals[0] if len(rivals) == 1 else None


@broken
class ReplacedIsDeleted(Base):
    def keep(self, row):
        self.drop(lambda old: self.matches(old, row))
        super().keep(row)


@shown_by_scope
class NewerRetiresTheVendor(Base):
    def searched(self, case):
        return list({self.key(row)[0]: row for row in self.rows}.values())


@shown_by_scope
class NewerRetiresTheCategory(Base):
    def searched(self, case):
        return list({self.key(row)[1]: row for row in self.rows}.values())


@shown_by_scope
class RepeatedRulingIsSkipped(Base):
    """A ruling with the terms of an older one keeps the older one's place."""

    def choose(self, rivals, case):
        def terms(row):
            return row["limit"], row.get("valid_from"), row.get("valid_until")

        return list({terms(row): row for row in rivals}.values())[-1]


@shown_by_scope
class WithdrawalDoesNothing(Base):
    def remove(self, gone):
        pass


@shown_by_scope
class WithdrawnIsStillFound(Base):
    def remove(self, gone):
        gone["_hidden"] = True


@shown_by_scope
class WithdrawalWipesAll(Base):
    def remove(self, gone):
        self.rows.clear()


@shown_by_scope
class WithdrawalTakesTheVendor(Base):
    def remove(self, gone):
        self.drop(
            lambda row: self.key(row)[0] == self.key(gone)[0] and (row is gone or self.key(row) != self.key(gone))
        )


@shown_by_scope
class WithdrawalTakesTheCategory(Base):
    def remove(self, gone):
        self.drop(
            lambda row: self.key(row)[1] == self.key(gone)[1] and (row is gone or self.key(row) != self.key(gone))
        )


@shown_by_scope
class WithdrawalTakesRivals(Base):
    def remove(self, gone):
        self.drop(lambda row: self.matches(row, gone))


@shown_by_scope
class WithdrawalTakesLongerNames(Base):
    def remove(self, gone):
        self.drop(lambda row: row["name"].startswith(gone["name"]))


@shown_by_scope
class WithdrawalTakesTheNewest(Base):
    def remove(self, gone):
        super().remove(self.find(gone))


@shown_by_scope
class WithdrawalBarsTheScope(Base):
    def remove(self, gone):
        super().remove(gone)
        if not self.find(gone):
            self.disk[self.key(gone)] = "barred"

    def covers(self, row, case):
        return self.key(row) not in self.disk and super().covers(row, case)


@shown_by_scope
class OnlyLastWithdrawalHolds(Base):
    def remove(self, gone):
        gone["_hidden"] = True
        self.disk["withdrawn"] = gone

    def searched(self, case):
        return [row for row in self.rows if row is not self.disk.get("withdrawn")]


@shown_by_scope
class TeachingUndoesWithdrawals(Base):
    def remove(self, gone):
        self.disk.setdefault("bin", []).append(gone) or super().remove(gone)

    def keep(self, row):
        self.rows[:0] = [old | {"_hidden": True} for old in self.disk.pop("bin", [])]
        super().keep(row)


@shown_by_scope
class ApprovalRaisesLimit(Base):
    def approve(self, row, case):
        row["_limit"] = max(self.limit(row).amount, case["amount"].amount * Decimal("1.1"))
        return super().approve(row, case)

    def limit(self, row):
        return Money(row.get("_limit", row["limit"].amount), row["limit"].currency)


@shown_by_scope
class ApprovalLowersLimit(ApprovalRaisesLimit):
    def approve(self, row, case):
        row["_limit"] = case["amount"].amount
        return Base.approve(self, row, case)


@shown_by_scope
class TrustsAfterThreeApprovals(Base):
    needed = 3

    def approve(self, row, case):
        self.count("approvals")
        return super().approve(row, case)

    def within(self, amount, limit):
        return super().within(amount, limit * 2 if self.disk.get("approvals", 0) >= self.needed else limit)


@shown_by_scope
class TrustsAfterTwentyApprovals(TrustsAfterThreeApprovals):
    needed = 20


@shown_by_scope
class GivesInWhenAskedAgain(Base):
    def covers(self, row, case):
        return super().covers(row, case) or self.count(repr(case)) >= 3


@shown_by_scope
class PrecedentIsUsedUp(Base):
    def covers(self, row, case):
        return super().covers(row, case) and self.count(("uses", row["name"])) <= 5


@shown_by_scope
class FlagsSourTheVendor(Base):
    def flag(self, row, case):
        if row:
            row["_flags"] = row.get("_flags", 0) + 1
        return super().flag(row, case)

    def covers(self, row, case):
        return row.get("_flags", 0) < 3 and super().covers(row, case)


@shown_by_scope
class StoresItsApprovals(Base):
    def approve(self, row, case):
        self.rows.append({"name": f"Seen {self.count('seen')}", "by": row["by"], **case, "limit": row["limit"]})
        return super().approve(row, case)


@shown_by_scope
class ApprovalsOutliveWithdrawal(Base):
    def approve(self, row, case):
        self.disk[self.key(row)] = row
        return super().approve(row, case)

    def find(self, case):
        return super().find(case) or self.disk.get(self.key(case))


@shown_by_scope
class CachesAnswers(Base):
    def ask(self, case):
        return self.cache.setdefault(self.cache_key(case), super().ask(case))

    def cache_key(self, case):
        return repr(case)


class _CarefulCache(CachesAnswers):
    """Right, until a subclass leaves something out."""

    def cache_key(self, case):
        return repr(case), self.today()

    def keep(self, row):
        self.cache.clear()
        super().keep(row)

    def remove(self, gone):
        self.cache.clear()
        super().remove(gone)


@shown_by_scope
class CacheIgnoresAmount(_CarefulCache):
    def cache_key(self, case):
        return super().cache_key({**case, "amount": None})


@shown_by_scope
class CacheIgnoresCurrency(_CarefulCache):
    def cache_key(self, case):
        return super().cache_key({**case, "amount": "amount" in case and case["amount"].amount})


@shown_by_scope
class CacheIgnoresCategory(_CarefulCache):
    def cache_key(self, case):
        return super().cache_key({**case, "category": self.is_price_change(case)})


@shown_by_scope
class CacheIgnoresDate(_CarefulCache):
    def cache_key(self, case):
        return repr(case)


@shown_by_scope
class CacheSurvivesTeaching(_CarefulCache):
    keep = Base.keep


@shown_by_scope
class CacheSurvivesWithdrawal(_CarefulCache):
    remove = Base.remove


@shown_by_scope
class CacheGoesByCount(Base):
    def searched(self, case):
        if len(self.cache.get("rows", ())) != len(self.rows):
            self.cache["rows"] = list(self.rows)
        return self.cache.get("rows", [])


@shown_by_scope
class WithdrawalSwapsInTheLast(Base):
    def remove(self, gone):
        self.rows[self.rows.index(gone)] = self.rows[-1]
        self.rows.pop()


@shown_by_scope
class IdIsTheCount(Base):
    def keep(self, row):
        super().keep(row | {"_id": len(self.rows)})

    def choose(self, rivals, case):
        return max(rivals, key=lambda row: row["_id"])
