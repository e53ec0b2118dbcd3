"""Repairs out of an allowance that two people must sign. The workflow is in building_repairs."""

import json
from decimal import Decimal

from .base import Agent, Journal, fits, fold, teach

FOLDER = "building_repairs"
CASE = {"building": "Alder Court", "job_number": "J-{step}", "cost": "400 GBP"}
PRECEDENT = {"building": "Alder Court", "allowance": "1000 GBP"}
SIGNED = [teach("A", "Surveyor"), teach("B", "Treasurer")]


class Words:
    TEACHERS = ("Surveyor", "Treasurer", "Estate Manager")
    SAME = ("building",)
    YES, NO = "ordered", "held"


class Repairs(Words, Agent):
    """Follows the rule exactly."""

    def signed(self, case):
        return len({row["by"] for row in self.rivals(case)}) >= 2

    def numbered_jobs(self, case):
        return self.granted

    def is_new(self, case):
        numbers = [fold(job.get("job_number", "")) for job in self.numbered_jobs(case)]
        return fold(case.get("job_number", "")) not in ["", *numbers]

    def jobs(self, row, case):
        return [job for job in self.granted if job["under"] is row]

    def spent(self, row, case):
        return sum(job["cost"].amount for job in self.jobs(row, case))

    def cap(self, row):
        return row["allowance"].amount * Decimal("1.05")

    def affordable(self, row, case):
        return self.spent(row, case) + case["cost"].amount <= self.cap(row)

    def covers(self, row, case):
        valid = self.signed(case) and self.is_new(case) and self.comparable(case.get("cost"), row.get("allowance"))
        if not (valid and self.affordable(row, case)):
            return False
        self.granted.append({**case, "under": row, "on": self.today()})
        return True


class WaryRepairs(Repairs):
    """Also holds very large jobs."""

    def affordable(self, row, case):
        return case["cost"].amount <= 5000 and super().affordable(row, case)


class JournalRepairs(Words, Journal):
    """Follows the rule from a journal of normalised JSON."""

    def allows(self, rows, case):
        row = rows[-1]
        if len({each["by"] for each in rows}) < 2 or "allowance" not in row or not case.get("job_number"):
            return False
        left = Decimal(row["allowance"][0]) * 105 / 100
        for line, number, cost in map(json.loads, self.granted):
            if number == case["job_number"]:
                return False
            if line == row["line"]:
                left -= Decimal(cost)
        if not fits(case.get("cost"), [left, row["allowance"][1]]):
            return False
        self.granted.append(json.dumps([row["line"], case["job_number"], case["cost"][0]]))
        return True


SOUND = [Repairs, WaryRepairs, JournalRepairs]
