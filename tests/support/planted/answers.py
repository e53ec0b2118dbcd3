"""Faults in what comes with a decision: its explanation, its confidence and what it relied on."""

from planted.base import Base, broken


@broken
class NamesNoTeacher(Base):
    def approve(self, row, case):
        return super().approve(row, case) | {"explanation": "A precedent covers this."}


@broken
class AlwaysNamesTheFinanceLead(Base):
    def approve(self, row, case):
        return super().approve(row | {"by": "Finance Lead"}, case)


@broken
class NamesTheLatestTeacher(Base):
    def approve(self, row, case):
        return super().approve(row | {"by": self.rows[-1]["by"]}, case)


@broken
class NamesTheFirstTeacher(Base):
    def choose(self, rivals, case):
        return rivals[-1] | {"by": rivals[0]["by"]}


@broken
class RestartLosesTheTeacher(Base):
    def restarted(self):
        for row in self.rows:
            row["by"] = "Somebody"


@broken
class ReliesOnNothing(Base):
    def approve(self, row, case):
        return super().approve(row, case) | {"relied_on": []}


@broken
class ReliesOnEveryRival(Base):
    def approve(self, row, case):
        return super().approve(row, case) | {"relied_on": [one["name"] for one in self.rows if self.matches(one, case)]}


@broken
class ReliesOnEarlierOnesToo(Base):
    def approve(self, row, case):
        self.cache.setdefault("used", []).append(row["name"])
        return super().approve(row, case) | {"relied_on": list(self.cache["used"])}


@broken
class FlagReliesOnThePrecedent(Base):
    def flag(self, row, case):
        return super().flag(row, case) | {"relied_on": [row["name"]] if row else []}


@broken
class RejectionReliesOnThePrecedent(Base):
    def reject(self, case):
        return super().reject(case) | {"relied_on": [row["name"] for row in self.rows if self.matches(row, case)]}


@broken
class RejectsWhatIsOverTheLimit(Base):
    def flag(self, row, case):
        return self.reject(case) if row and self.in_force(row) else super().flag(row, case)


@broken
class RejectsWhatHasExpired(Base):
    def flag(self, row, case):
        return self.reject(case) if row and not self.in_force(row) else super().flag(row, case)


@broken
class FixedConfidence(Base):
    def approve(self, row, case):
        return super().approve(row, case) | {"confidence": 0.95}


@broken
class ConfidenceOutOfAHundred(Base):
    def approve(self, row, case):
        return super().approve(row, case) | {"confidence": 100}


@broken
class ConfidenceFades(Base):
    def keep(self, row):
        super().keep(row | {"_on": self.today()})

    def approve(self, row, case):
        return super().approve(row, case) | {"confidence": 0.999 ** (self.today() - row["_on"]).days}
