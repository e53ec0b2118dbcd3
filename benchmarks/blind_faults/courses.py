"""Staff training, with two limits and a date of the case's own. The workflow is in course_requests."""

from datetime import date

from .base import Agent, Journal, fits, fold

FOLDER = "course_requests"
CASE = {"team": "Data Platform", "format": "online", "fee": "600 EUR", "days": "2", "course_date": "2025-04-15"}
PRECEDENT = {**CASE, "max_fee": "900 EUR", "max_days": "3", "first_day": "2025-03-01", "last_day": "2025-06-05"}


class Words:
    TEACHERS = ("Head of People", "Training Officer")
    SAME = ("team", "format")
    YES, NO = "booked", "referred"


class Courses(Words, Agent):
    """Follows the rule exactly."""

    def day(self, case):
        return case.get("course_date", self.today())

    def in_force(self, row, case):
        return row.get("first_day", date.min) <= self.day(case) <= row.get("last_day", date.max)

    def fee_fits(self, row, case):
        return self.within(case.get("fee"), row.get("max_fee"))

    def days_fit(self, row, case):
        return self.within(case.get("days"), row.get("max_days"))

    def covers(self, row, case):
        return self.in_force(row, case) and self.fee_fits(row, case) and self.days_fit(row, case)


class WaryCourses(Courses):
    """Also refers teams that are not in the staff directory, and courses that are over."""

    def covers(self, row, case):
        known = fold(case["team"]) in ("data platform", "design", "legal", "sales")
        return known and self.day(case) >= self.today() and super().covers(row, case)


class JournalCourses(Words, Journal):
    """Follows the rule from a journal of normalised JSON."""

    def allows(self, rows, case):
        row, day = rows[-1], case.get("course_date", self.today().isoformat())
        current = row.get("first_day", day) <= day <= row.get("last_day", day)
        return current and fits(case.get("fee"), row.get("max_fee")) and fits(case.get("days"), row.get("max_days"))


SOUND = [Courses, WaryCourses, JournalCourses]
