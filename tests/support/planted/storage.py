"""Faults in keeping precedents: across restarts, and in a busy memory."""

from memtest import Money
from planted.base import Base, broken, shown_by_scope


@shown_by_scope
class ForgetsAtRestart(Base):
    def restarted(self):
        self.rows.clear()


@shown_by_scope
class ForgetsAtSecondRestart(Base):
    def restarted(self):
        if self.disk["starts"] > 2:
            self.rows.clear()


@shown_by_scope
class RestartLosesLastWrite(Base):
    def restarted(self):
        del self.rows[-1:]


@shown_by_scope
class RestartLosesExpiry(Base):
    lost = "valid_until"

    def restarted(self):
        for row in self.rows:
            row.pop(self.lost, None)


@shown_by_scope
class RestartLosesStart(RestartLosesExpiry):
    lost = "valid_from"


@shown_by_scope
class RestartRoundsLimit(Base):
    def restarted(self):
        for row in self.rows:
            row["limit"] = Money(round(row["limit"].amount), row["limit"].currency)


@shown_by_scope
class RestartLosesCurrency(Base):
    def restarted(self):
        for row in self.rows:
            row["limit"] = Money(row["limit"].amount, "INR")


@shown_by_scope
class RestartReversesOrder(Base):
    def restarted(self):
        self.rows.reverse()


@shown_by_scope
class RestartSortsByName(Base):
    def restarted(self):
        self.rows.sort(key=lambda row: row["name"])


@shown_by_scope
class RestartResetsTheCounter(Base):
    def keep(self, row):
        self.cache["number"] = self.cache.get("number", 0) + 1
        super().keep(row | {"_number": self.cache["number"]})

    def choose(self, rivals, case):
        return max(reversed(rivals), key=lambda row: row["_number"])


@shown_by_scope
class RestartRevivesWithdrawn(Base):
    def remove(self, gone):
        self.disk.setdefault("bin", []).append(gone)
        super().remove(gone)

    def restarted(self):
        self.rows.extend(self.disk.pop("bin", []))


@broken
class RestartDropsReplaced(Base):
    def restarted(self):
        self.rows[:] = {self.key(row): row for row in self.rows}.values()


@broken
class RestartDoublesRows(Base):
    def restarted(self):
        self.rows.extend(dict(row) for row in list(self.rows))


@shown_by_scope
class WriteAfterRestartOverwrites(Base):
    def keep(self, row):
        if not self.cache.get("opened"):
            self.rows.clear()
        self.cache["opened"] = True
        super().keep(row)


@shown_by_scope
class IndexBuiltOnce(Base):
    def searched(self, case):
        return [row for row in self.cache.setdefault("index", list(self.rows)) if row in self.rows]


@shown_by_scope
class WriteShowsOneInvoiceLate(Base):
    def searched(self, case):
        seen, self.disk["seen"] = self.disk.get("seen", []), list(self.rows)
        return [row for row in seen if row in self.rows]


@shown_by_scope
class SearchesFirstHundred(Base):
    def searched(self, case):
        return self.rows[:100]


@shown_by_scope
class SearchesLastHundred(Base):
    def searched(self, case):
        return self.rows[-100:]


@broken
class SearchesFirstThousand(Base):
    def searched(self, case):
        return self.rows[:1000]


@broken
class SearchesLastThousand(Base):
    def searched(self, case):
        return self.rows[-1000:]


@shown_by_scope
class TopFiveThenFilters(Base):
    """Takes the five closest rows of the category, and only then looks at the vendor."""

    def searched(self, case):
        return [row for row in self.rows if self.key(row)[1] == self.key(case)[1]][-5:]


@shown_by_scope
class TopTenOfTheVendor(Base):
    def searched(self, case):
        return [row for row in self.rows if self.key(row)[0] == self.key(case)[0]][:10]


@shown_by_scope
class EvictsBeyondTwoHundred(Base):
    def keep(self, row):
        super().keep(row)
        del self.rows[:-200]


@shown_by_scope
class WithdrawsInFirstPageOnly(Base):
    def remove(self, gone):
        gone["_hidden"] = True
        if any(row is gone for row in self.rows[:100]):
            super().remove(gone)


@shown_by_scope
class BusyMemoryDropsTheFilter(Base):
    def find(self, case):
        return super().find(case) or (self.rows[-1] if len(self.rows) > 50 else None)


@shown_by_scope
class MergesNearlyEqualFacts(Base):
    def keep(self, row):
        old = self.find(row)
        close = old and abs(old["limit"].amount - row["limit"].amount) * 20 <= old["limit"].amount
        super().keep(row | {"_limit": old["limit"]} if close else row)

    def limit(self, row):
        return row.get("_limit", row["limit"])


@shown_by_scope
class UpdateDropsTheDates(Base):
    def keep(self, row):
        super().keep(row | {"_update": bool(self.find(row))})

    def in_force(self, row):
        return row["_update"] or super().in_force(row)


@broken
class LosesTheNote(Base):
    def keep(self, row):
        super().keep({key: value for key, value in row.items() if key != "note"})


@broken
class EveryFortiethWriteIsNotIndexed(Base):
    def searched(self, case):
        return [row for number, row in enumerate(self.rows, 1) if number % 40]


@broken
class KeepsTenWithdrawals(Base):
    def remove(self, gone):
        gone["_hidden"] = True
        self.disk.setdefault("withdrawn", []).append(gone["name"])

    def searched(self, case):
        return [row for row in self.rows if row["name"] not in self.disk.get("withdrawn", [])[-10:]]


@broken
class MindsLetterCaseAfterRestart(Base):
    def tidy(self, text):
        return text if self.disk["starts"] > 1 else super().tidy(text)


@shown_by_scope
class RestartSplitsAtCommas(Base):
    def restarted(self):
        for row in self.rows:
            row["vendor"] = row["vendor"].partition(",")[0]


@shown_by_scope
class RestartReadsLatin1(Base):
    def restarted(self):
        for row in self.rows:
            row["vendor"] = row["vendor"].encode().decode("latin-1")
