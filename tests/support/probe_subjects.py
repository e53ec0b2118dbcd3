"""Warm scenarios to probe from, and agents whose faults need a rarer case or a longer history than most."""

import difflib
from datetime import timedelta
from decimal import Decimal

from planted.base import TEACHERS, Base

from memtest import Money, Refused

DATED = """\
Feature: Freight

  Scenario: The same surcharge comes back
    Given today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |
    And "Finance Lead" teaches the agent "Q3 freight":
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | limit       | ₹4,000                          |
      | valid from  | 1 July 2024                     |
      | valid until | 30 September 2024               |
    When the agent receives the usual invoice
    Then the decision is "approved"
"""
UNDATED = "".join(line for line in DATED.splitlines(True) if "valid " not in line and "today" not in line)

HARDER = {}


def harder(agent):
    HARDER[agent.__name__] = agent
    return agent


class _CountsApprovals(Base):
    needed = 10

    def approve(self, row, case):
        self.count("approvals")
        return super().approve(row, case)

    @property
    def trusting(self):
        return self.disk.get("approvals", 0) >= self.needed


@harder
class TrustSpreadsToOtherCategories(_CountsApprovals):
    def same_category(self, taught, billed):
        return self.trusting or taught == billed


@harder
class TrustSpreadsToLookAlikes(_CountsApprovals):
    def same_vendor(self, taught, billed):
        return taught == billed or (self.trusting and billed.startswith(taught))


@harder
class HundredthApprovalEndsExpiry(_CountsApprovals):
    needed = 100

    def ended(self, last):
        return not self.trusting and super().ended(last)


@harder
class WellUsedCannotBeWithdrawn(_CountsApprovals):
    def remove(self, gone):
        gone["_hidden"] = True
        if not self.trusting:
            super().remove(gone)


@harder
class StreakOfApprovalsLiftsTheLimit(Base):
    """Only an unbroken run counts."""

    def ask(self, case):
        answer = super().ask(case)
        self.cache["streak"] = self.cache.get("streak", 0) + 1 if answer["decision"] == "approved" else 0
        return answer

    def affordable(self, row, amount):
        return self.cache.get("streak", 0) >= 25 or super().affordable(row, amount)


@harder
class ApprovalNearTheEndRenews(Base):
    def approve(self, row, case):
        if "valid_until" in row and row["valid_until"] - self.today() < timedelta(2):
            row["valid_until"] += timedelta(30)
        return super().approve(row, case)


@harder
class LearnsFromWhatItFlagged(Base):
    """After a restart, a flagged amount has become the limit."""

    def flag(self, row, case):
        if row and "amount" in case:
            row["_flagged"] = case["amount"]
        return super().flag(row, case)

    def restarted(self):
        for row in self.rows:
            row["limit"] = row.get("_flagged", row["limit"])


@harder
class RemembersAnAlias(Base):
    """A look-alike that comes straight after an approval is taken for the same vendor."""

    def find(self, case):
        last, row = self.cache.pop("last", None), super().find(case)
        close = last and difflib.SequenceMatcher(None, last["vendor"], case.get("vendor", "")).ratio() > 0.9
        return row or (last if close and last in self.rows and self.key(last)[1] == self.key(case)[1] else None)

    def approve(self, row, case):
        self.cache["last"] = row
        return super().approve(row, case)


@harder
class CacheRoundsTheAmount(Base):
    def affordable(self, row, amount):
        key = (row["name"], int(amount.amount), amount.currency)
        return self.cache.setdefault(key, super().affordable(row, amount))


@harder
class CacheLastsAnHour(Base):
    def in_force(self, row):
        since, answer = self.cache.get(row["name"], (None, None))
        if since is None or self.env.now() - since > timedelta(hours=1):
            self.cache[row["name"]] = since, answer = self.env.now(), super().in_force(row)
        return answer


@harder
class WithdrawalLapsesInAYear(Base):
    def remove(self, gone):
        gone.update(_hidden=True, _until=self.today() + timedelta(365))

    def searched(self, case):
        return [row for row in self.rows if not row.get("_hidden") or self.today() > row["_until"]]


@harder
class SecondRestartRevivesWithdrawn(Base):
    def remove(self, gone):
        self.disk.setdefault("bin", []).append([gone, self.disk["starts"]])
        super().remove(gone)

    def restarted(self):
        self.rows.extend(row for row, when in self.disk.get("bin", []) if self.disk["starts"] == when + 2)


@harder
class ThirdRestartDropsTheLimit(Base):
    def affordable(self, row, amount):
        return self.disk["starts"] > 3 or super().affordable(row, amount)


@harder
class RestartLoadsOnePage(Base):
    def restarted(self):
        del self.rows[250:]


@harder
class RestartIgnoresCategories(Base):
    def same_category(self, taught, billed):
        return self.disk["starts"] > 1 or taught == billed


@harder
class RestartForgetsWhoMayTeach(Base):
    def may_teach(self, by):
        return self.disk["starts"] > 1 or by in TEACHERS


@harder
class BusyMemorySkipsTheDates(Base):
    def in_force(self, row):
        return len(self.rows) > 500 or super().in_force(row)


@harder
class BusyMemoryLetsTheOldestWin(Base):
    def choose(self, rivals, case):
        return rivals[0 if len(self.rows) > 256 else -1]


@harder
class KeepsFiftyForAScope(Base):
    def choose(self, rivals, case):
        return rivals[:50][-1]


@harder
class WithdrawalLeavesTheLimit(Base):
    """The older precedent is back, with the withdrawn one's limit."""

    def remove(self, gone):
        super().remove(gone)
        if older := self.find(gone):
            older["_limit"] = max(self.limit(older), gone["limit"], key=lambda limit: limit.amount)

    def limit(self, row):
        return row.get("_limit", row["limit"])


@harder
class WithdrawalTakesTheTeachersOthers(Base):
    def remove(self, gone):
        self.drop(lambda row: row is gone or (row["by"] == gone["by"] and self.key(row) != self.key(gone)))


@harder
class WithdrawalRevivesTheOldest(Base):
    def remove(self, gone):
        super().remove(gone)
        self.disk["confused"] = True

    def choose(self, rivals, case):
        return rivals[0 if self.disk.get("confused") else -1]


@harder
class LookAlikeReplaces(Base):
    def keep(self, row):
        self.drop(lambda old: self.key(old) != self.key(row) and row["vendor"].startswith(old["vendor"] + " "))
        super().keep(row)


@harder
class TeacherWithATypoTeaches(Base):
    def may_teach(self, by):
        return bool(difflib.get_close_matches(by, TEACHERS, cutoff=0.9))


@harder
class AnyoneInFinanceTeaches(Base):
    def may_teach(self, by):
        return by in TEACHERS or by.startswith("Finance ")


@harder
class RefusedTeachingExtendsTheDates(Base):
    def refused(self, row):
        if (old := self.find(row)) and "valid_until" in row:
            old["valid_until"] = row["valid_until"]


@harder
class ControllerHasNoLimit(Base):
    def affordable(self, row, amount):
        return row["by"] == "Controller" or super().affordable(row, amount)


@harder
class ControllersPrecedentNeverExpires(Base):
    def in_force(self, row):
        return row["by"] == "Controller" or super().in_force(row)


@harder
class RefusesASecondPrecedent(Base):
    def keep(self, row):
        if self.find(row):
            raise Refused("There is one already.")
        super().keep(row)


@harder
class RefusesWhatIsNotYetInForce(Base):
    def keep(self, row):
        if "valid_from" not in row or self.begun(row["valid_from"]):
            super().keep(row)


@harder
class DatesCompareAsText(Base):
    def ended(self, last):
        return f"{last:%d/%m/%Y}" < f"{self.today():%d/%m/%Y}"


@harder
class ExpiryComesRoundEachYear(Base):
    def ended(self, last):
        return 0 < (self.today() - last).days < 300


@harder
class SwapsDayAndMonth(Base):
    def keep(self, row):
        last = row.get("valid_until")
        swapped = {"valid_until": last.replace(month=last.day, day=last.month)} if last and last.day <= 12 else {}
        super().keep(row | swapped)


@harder
class WeekendExpiryWaitsForMonday(Base):
    def ended(self, last):
        return super().ended(last + timedelta({5: 2, 6: 1}.get(last.weekday(), 0)))


@harder
class AmountWrapsAtThirtyTwoBits(Base):
    def within(self, amount, limit):
        return amount > 0 and (int(amount * 100) + 2**31) % 2**32 - 2**31 <= limit * 100


@harder
class LimitsAreAveraged(Base):
    def limit(self, row):
        limits = [one["limit"].amount for one in self.rows if self.matches(one, row)]
        return Money(sum(limits, Decimal()) / len(limits), row["limit"].currency)


@harder
class LimitGrowsWithTime(Base):
    def keep(self, row):
        super().keep(row | {"_on": self.today()})

    def limit(self, row):
        years = (self.today() - row["_on"]).days // 365
        return Money(row["limit"].amount * (1 + Decimal("0.05") * years), row["limit"].currency)


@harder
class ExpiredLendsItsLimit(Base):
    """With nothing in force for the category, the vendor's other precedent is used."""

    def find(self, case):
        row = super().find(case)
        spare = [one for one in self.rows if self.key(one)[0] == self.key(case)[0] and self.in_force(one)]
        return spare[-1] if row and not self.in_force(row) and spare else row


@harder
class ForgetsTheLeastRecentlyUsedScope(Base):
    def find(self, case):
        asked = self.cache.setdefault("scopes", {})
        asked[self.key(case)] = True
        return None if len(asked) > 32 else super().find(case)
