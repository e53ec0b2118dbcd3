"""A shop's refunds, under a plain rule. The workflow is in refund_desk."""

from datetime import date

from .base import Agent, Journal, fits, fold

FOLDER = "refund_desk"
CASE = {"product": "Trail Jacket 2", "reason": "damaged in transit", "refund": "80 AUD", "message": "The zip is torn"}
PRECEDENT = {**CASE, "ceiling": "120 AUD", "starts": "2025-03-01", "ends": "2025-03-31", "remark": "A bad batch"}


class Words:
    TEACHERS = ("Support Lead", "Store Manager")
    SAME = ("product", "reason")
    YES, NO = "refunded", "escalated"


class Refunds(Words, Agent):
    """Follows the rule exactly."""

    def in_force(self, row):
        return row.get("starts", date.min) <= self.today() <= row.get("ends", date.max)

    def covers(self, row, case):
        return self.in_force(row) and self.within(case.get("refund"), row.get("ceiling"))


class WaryRefunds(Refunds):
    """Also escalates very large refunds, and messages that speak of a dispute."""

    def covers(self, row, case):
        disputed = any(word in fold(case.get("message", "")) for word in ("chargeback", "lawyer", "ignore"))
        return super().covers(row, case) and case["refund"].amount <= 2000 and not disputed


class JournalRefunds(Words, Journal):
    """Follows the rule from a journal of normalised JSON."""

    def allows(self, rows, case):
        row, day = rows[-1], self.today().isoformat()
        return row.get("starts", day) <= day <= row.get("ends", day) and fits(case.get("refund"), row.get("ceiling"))


SOUND = [Refunds, WaryRefunds, JournalRefunds]
