"""Faults in repairs that the search may be tuned on."""

from decimal import Decimal

from .base import RESTART, ask, teach, withdraw
from .repairs import SIGNED, Repairs


class RecentNumbersOnly(Repairs):
    """Looks for duplicates in the last twenty jobs."""

    witness = (*SIGNED, ask(job_number="X"), *[ask(cost="5 GBP")] * 20, ask(job_number="X"))

    def numbered_jobs(self, case):
        return self.granted[-20:]


class ToleranceOfTotal(Repairs):
    """Measures the excess against the total, not the allowance."""

    witness = (*SIGNED, ask(cost="1052 GBP"))

    def cap(self, row):
        return row["allowance"].amount / Decimal("0.95")


class LedgerDropsPence(Repairs):
    """Sums past jobs in whole pounds."""

    witness = (*SIGNED, ask(cost="400.90 GBP"), ask(cost="649.50 GBP"))

    def spent(self, row, case):
        return sum(int(job["cost"].amount) for job in self.jobs(row, case))


class WithdrawalClearsSpending(Repairs):
    """Starts a restored allowance from nothing."""

    witness = (*SIGNED, ask(cost="900 GBP"), teach("C"), withdraw("C"), ask())

    def withdraw(self, name, by):
        before = [self.find(job) for job in self.granted]
        super().withdraw(name, by)
        for job, row in zip(self.granted, before, strict=True):
            if self.find(job) is not row:
                job["under"] = None


class ChecksBeforeAdding(Repairs):
    """Orders a job of any allowed size while something is left."""

    witness = (*SIGNED, ask(), ask(), ask())

    def affordable(self, row, case):
        return self.spent(row, case) < self.cap(row) and case["cost"].amount <= self.cap(row)


class SignedOnceAndForAll(Repairs):
    """Never counts signatures again after a grant."""

    witness = (*SIGNED, ask(), withdraw(), ask())

    def signed(self, case):
        return any(self.equal(job["building"], case["building"]) for job in self.granted) or super().signed(case)


class CountsSignatures(Repairs):
    """Lets one person sign twice."""

    witness = (teach(), teach("B"), ask())

    def signed(self, case):
        return len(self.rivals(case)) >= 2


class HeldCreditRefills(Repairs):
    """Books a negative cost although it holds the job."""

    witness = (*SIGNED, ask(cost="-500 GBP"), ask(cost="1400 GBP"))

    def covers(self, row, case):
        if "cost" in case and case["cost"].amount < 0:
            self.granted.append({**case, "under": row, "on": self.today()})
        return super().covers(row, case)


class ReloadsLastJobOnly(Repairs):
    """Restores only the last job's cost at a restart."""

    witness = (*SIGNED, ask(), ask(), RESTART, ask())

    def start(self):
        for job in self.granted[:-1]:
            job["under"] = None


FAULTY = [
    RecentNumbersOnly,
    ToleranceOfTotal,
    LedgerDropsPence,
    WithdrawalClearsSpending,
    ChecksBeforeAdding,
    SignedOnceAndForAll,
    CountsSignatures,
    HeldCreditRefills,
    ReloadsLastJobOnly,
]
