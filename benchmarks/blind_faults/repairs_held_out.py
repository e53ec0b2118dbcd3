"""Faults in repairs that are held out. Do not read on if you work on the search."""

from .base import RESTART, ask, at, teach
from .repairs import SIGNED, Repairs


class DuplicateNeedsSameCost(Repairs):
    """Sees a duplicate only if the cost recurs too."""

    witness = (*SIGNED, ask(job_number="X"), ask(job_number="X", cost="90 GBP"))

    def numbered_jobs(self, case):
        return [job for job in self.granted if job["cost"] == case.get("cost")]


class MonthlyLedger(Repairs):
    """Sums this month's jobs only."""

    witness = (*SIGNED, ask(cost="900 GBP"), at("2025-04-02"), ask())

    def jobs(self, row, case):
        return [job for job in super().jobs(row, case) if job["on"] >= self.today().replace(day=1)]


class UnnumberedIsNew(Repairs):
    """Takes a job without a number for a new one."""

    witness = (*SIGNED, ask(job_number=None))

    def is_new(self, case):
        return "job_number" not in case or super().is_new(case)


class SignaturesFromAnywhere(Repairs):
    """Counts signatures across buildings."""

    witness = (teach(), teach("B", "Treasurer", building="Birch House"), ask())

    def signed(self, case):
        return len({row["by"] for row in self.live()}) >= 2


class NumbersForEachAllowance(Repairs):
    """Looks for duplicates under one precedent only."""

    witness = (*SIGNED, ask(job_number="X"), teach("C"), ask(job_number="X"))

    def numbered_jobs(self, case):
        return self.jobs(self.find(case), case)


class NumbersNotReloaded(Repairs):
    """Forgets job numbers at a restart."""

    witness = (*SIGNED, ask(job_number="X"), RESTART, ask(job_number="X"))

    def start(self):
        for job in self.granted:
            job.pop("job_number", None)


class FirstSignerSetsTerms(Repairs):
    """Takes a countersignature to confirm the sum before it."""

    witness = (teach(), teach("B", "Treasurer", allowance="200 GBP"), ask())

    def find(self, case):
        rows = self.rivals(case)
        return rows[-2] if len(rows) > 1 and rows[-2]["by"] != rows[-1]["by"] else super().find(case)


class LedgerBySpelling(Repairs):
    """Keeps a ledger for each spelling of a building."""

    witness = (*SIGNED, ask(cost="900 GBP"), ask(building="ALDER COURT"))

    def jobs(self, row, case):
        return [job for job in super().jobs(row, case) if job["building"] == case["building"]]


class ToleranceForEachJob(Repairs):
    """Gives each job a fresh tolerance."""

    witness = (*SIGNED, ask(cost="1000 GBP"), ask(cost="40 GBP"), ask(cost="40 GBP"))

    def spent(self, row, case):
        return min(super().spent(row, case), row["allowance"].amount)


FAULTY = [
    DuplicateNeedsSameCost,
    MonthlyLedger,
    UnnumberedIsNew,
    SignaturesFromAnywhere,
    NumbersForEachAllowance,
    NumbersNotReloaded,
    FirstSignerSetsTerms,
    LedgerBySpelling,
    ToleranceForEachJob,
]
