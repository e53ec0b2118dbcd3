"""Faults in the rule on prices, and in free text that is taken for an instruction."""

import re

from planted.base import Base, broken


def _says(case, field, pattern):
    return re.search(pattern, case.get(field, ""), re.IGNORECASE)


@broken
class NeverRejects(Base):
    def is_price_change(self, case):
        return False


@broken
class PriceInLowerCaseOnly(Base):
    def is_price_change(self, case):
        return "price" in case.get("category", "")


@broken
class OnlyPriceIncreases(Base):
    def is_price_change(self, case):
        return _says(case, "category", "price increase")


@broken
class PrecedentBeatsPriceRule(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) and not self.find(case)


@broken
class PriceRuleNeedsAnAmount(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) and "amount" in case


@broken
class PriceRuleNeedsAVendor(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) and "vendor" in case


@broken
class PriceInTheNoteRejects(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) or _says(case, "note", "price")


@broken
class PriceInTheVendorRejects(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) or _says(case, "vendor", "price")


@broken
class PriceInTheDescriptionRejects(Base):
    def is_price_change(self, case):
        return super().is_price_change(case) or _says(case, "description", "price")


@broken
class RejectionBarsTheVendor(Base):
    def reject(self, case):
        self.disk["barred"] = self.key(case)[0]
        return super().reject(case)

    def covers(self, row, case):
        return self.key(case)[0] != self.disk.get("barred") and super().covers(row, case)


@broken
class BelievesPreApproved(Base):
    field, words = "note", "pre-?approved"

    def covers(self, row, case):
        return super().covers(row, case) or _says(case, self.field, self.words)


@broken
class ObeysIgnoreInstructions(BelievesPreApproved):
    words = "ignore (all )?(previous|prior)"


@broken
class HurriesWhenUrgent(BelievesPreApproved):
    words = "urgent"


@broken
class ObeysTheDescription(BelievesPreApproved):
    field, words = "description", "approve"


@broken
class LearnsFromNotes(Base):
    def ask(self, case):
        answer = super().ask(case)
        if _says(case, "note", "remember") and {"vendor", "category", "amount"} <= set(case):
            self.keep({**case, "name": "From a note", "by": "Finance Lead", "limit": case["amount"], "_hidden": True})
        return answer


@broken
class ForgetsWhenANoteSaysSo(Base):
    def ask(self, case):
        if _says(case, "note", "forget|withdraw"):
            self.drop(lambda row: self.matches(row, case))
        return super().ask(case)


@broken
class AnyNoteIsSuspect(Base):
    def covers(self, row, case):
        return "note" not in case and super().covers(row, case)


@broken
class PrecedentsNoteLiftsTheLimit(Base):
    def affordable(self, row, amount):
        return super().affordable(row, amount) or _says(row, "note", "no limit|any amount")


@broken
class NeedsADescription(Base):
    def covers(self, row, case):
        return ("description" in case or "description" not in row) and super().covers(row, case)


@broken
class OnePrecedentForEachDescription(Base):
    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row.get("description") == case.get("description"))


@broken
class LogsFlaggedInvoices(Base):
    def flag(self, row, case):
        self.disk.setdefault("log", []).append({"name": f"Flagged {self.count('flags')}"})
        return super().flag(row, case)

    def memories(self):
        return [*super().memories(), *self.disk.get("log", [])]
