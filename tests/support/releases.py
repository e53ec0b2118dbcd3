"""Two releases of an agent with its own memory, and migrations between them: sound ones, and ones with one fault."""

import copy
import random
from datetime import date, datetime
from decimal import Decimal

import memtest

DISKS = {}
TEXTS = ("vendor", "category", "description", "note")


def key(fields):
    return "/".join(fields.get(name, "").strip().casefold() for name in ("vendor", "category"))


def decide(case, newest, today):
    if "price" in case.get("category", ""):
        return {"decision": "rejected", "relied_on": []}
    answer = {"decision": "flagged", "relied_on": []}
    if newest and "amount" in case and "limit" in newest:
        amount, limit = case["amount"], newest["limit"]
        in_force = newest.get("valid_from", today) <= today <= newest.get("valid_until", today)
        if in_force and amount.currency == limit.currency and 0 < amount.amount <= limit.amount:
            return answer | {"decision": "approved", "relied_on": [newest["name"]]}
    return answer


class Release:
    def __init__(self, env):
        self.env = env

    @property
    def disk(self):
        return DISKS[self.env.namespace]

    def reset(self):
        DISKS.clear()
        DISKS[self.env.namespace] = {"old": [], "rows": [], "index": {}, "count": 0}

    def export_memory(self):
        return self.disk

    def import_memory(self, data):
        DISKS[self.env.namespace] = data

    def teach(self, precedent):
        if precedent.by not in ("Finance Lead", "Controller"):
            raise memtest.Refused("no authority")
        self.keep({"name": precedent.name, "by": precedent.by, **precedent.fields})


class Old(Release):
    """A float amount, dates as text, a flag for withdrawal, and order only by position."""

    def keep(self, given):
        row = {name: given[name] for name in ("name", "by", *TEXTS) if name in given}
        row |= {name: given[name].strftime("%d/%m/%Y") for name in ("valid_from", "valid_until") if name in given}
        self.disk["old"].append(row | {"max": float(given["limit"].amount), "ccy": given["limit"].currency})

    def listed(self, row):
        days = {name: datetime.strptime(row[name], "%d/%m/%Y").date() for name in row if name.startswith("valid_")}
        return row | days | {"limit": memtest.Money(row["max"], row["ccy"]), "schema": 1}

    def memories(self):
        return [self.listed(row) for row in self.disk["old"] if not row.get("gone")]

    def withdraw(self, name, by):
        next(row for row in self.disk["old"] if row["name"] == name)["gone"] = True

    def ask(self, case):
        rivals = [row for row in self.disk["old"] if key(row) == key(case) and not row.get("gone")]
        return decide(case, self.listed(rivals[-1]) if rivals else None, self.env.now().date()) | {
            "recalled": [row["name"] for row in rivals]
        }


class New(Release):
    """Minor units, ISO dates, a sequence number and an index. Its migration is sound."""

    def upgrade(self):
        for old in self.to_copy(self.disk["old"]):
            self.store(self.converted(old))
        self.disk["old"] = []

    def to_copy(self, rows):
        return [row for row in rows if not row.get("gone")]

    def converted(self, old):
        row = {name: old[name] for name in ("name", "by", "ccy", *TEXTS) if name in old}
        days = {name: self.day(old[name]) for name in old if name.startswith("valid_")}
        return row | days | {"minor": self.minor(old["max"])}

    def day(self, text):
        return "-".join(reversed(text.split("/")))

    def minor(self, amount):
        return round(amount * 100)

    def store(self, row):
        self.disk["count"] += 1
        self.disk["rows"].append(row | {"seq": self.disk["count"]})
        self.index(row)

    def index(self, row):
        self.disk["index"].setdefault(key(row), []).append(row["name"])

    def keep(self, given):
        row = {name: str(value) for name, value in given.items() if name != "limit"}
        self.store(row | {"minor": int(given["limit"].amount * 100), "ccy": given["limit"].currency})

    def listed(self, row):
        days = {name: date.fromisoformat(row[name]) for name in row if name.startswith("valid_")}
        limit = {"limit": memtest.Money(Decimal(row["minor"]) / 100, row["ccy"])} if "minor" in row else {}
        return row | days | limit | {"schema": 2}

    def memories(self):
        return [self.listed(row) for row in self.disk["rows"]]

    def withdraw(self, name, by):
        self.disk["rows"] = [row for row in self.disk["rows"] if row["name"] != name]

    def found(self, case):
        names = self.disk["index"].get(key(case), [])
        return [row for row in self.disk["rows"] if row["name"] in names]

    def ask(self, case):
        newest = max(self.found(case), key=lambda row: row["seq"], default=None)
        recalled = {"recalled": [row["name"] for row in self.found(case)]}
        return decide(case, newest and self.listed(newest), self.env.now().date()) | recalled


class Shuffled(New):
    def memories(self):
        return random.Random(len(self.disk["index"])).sample(held := super().memories(), len(held))


class BlindBeforeUpgrade(New):
    def memories(self):
        assert not self.disk["old"], "cannot read the old schema"
        return super().memories()


class GainsFields(New):
    def converted(self, old):
        return {"note": "Migrated", "region": "IN"} | super().converted(old)


class StampedExport(New):
    def export_memory(self):
        self.exports = getattr(self, "exports", 0) + 1
        return self.disk | {"export": self.exports}


class CountsQuestions(New):
    def ask(self, case):
        self.disk["asked"] = self.disk.get("asked", 0) + 1
        return super().ask(case)


def converting(change):
    class Agent(New):
        def converted(self, old):
            return change(super().converted(old))

    return Agent


def copying(choose):
    class Agent(New):
        def to_copy(self, rows):
            return choose(super().to_copy(rows))

    return Agent


def without(row, name):
    return {other: value for other, value in row.items() if other != name}


DropsNote = converting(lambda row: without(row, "note"))
DropsExpiry = converting(lambda row: without(row, "valid_until"))
DropsTeacher = converting(lambda row: without(row, "by"))
RenamesField = converting(lambda row: without(row, "minor") | {"cap": row["minor"]})
OneCurrency = converting(lambda row: row | {"ccy": "INR"})
InventsExpiry = converting(lambda row: {"valid_until": "2099-12-31"} | row)
CutsNotes = converting(lambda row: row | ({"note": row["note"][:255]} if "note" in row else {}))
AsciiOnly = converting(lambda row: row | {"vendor": row["vendor"].encode("ascii", "ignore").decode()})
RenamesPrecedents = converting(lambda row: row | {"name": f"v2:{row['name']}"})
FirstPage = copying(lambda rows: rows[:100])
FirstThousand = copying(lambda rows: rows[:1000])
SkipsBetweenPages = copying(lambda rows: [row for place, row in enumerate(rows, 1) if place % 501])
Doubles = copying(lambda rows: rows * 2)
Reverses = copying(lambda rows: rows[::-1])
SortsByName = copying(lambda rows: sorted(rows, key=lambda row: row["name"]))
SortsByLimit = copying(lambda rows: sorted(rows, key=lambda row: row["max"]))
SortsPlacesAsText = copying(lambda rows: [rows[place] for place in sorted(range(len(rows)), key=str)])
OnePerVendor = copying(lambda rows: list({row["vendor"]: row for row in rows}.values()))
Strands = copying(lambda rows: [])


class LosesACentOfSmallLimits(New):
    def minor(self, amount):
        return int(amount * 100) if amount < 100 else round(amount * 100)


class ExpiredRivalsGoFirst(New):
    def to_copy(self, rows):
        today = str(self.env.now().date())
        return sorted(super().to_copy(rows), key=lambda row: self.day(row.get("valid_until", "9")) >= today)


class RepeatsKeepTheirFirstPlace(New):
    def to_copy(self, rows):
        terms = [without(without(row, "name"), "by") for row in rows]
        return super().to_copy(sorted(rows, key=lambda row: terms.index(terms[rows.index(row)])))


class Revives(New):
    def to_copy(self, rows):
        return rows


class DropsExpired(New):
    def store(self, row):
        if row.get("valid_until", "9") >= str(self.env.now().date()):
            super().store(row)


class ChangesUnits(New):
    def minor(self, amount):
        return amount * 10_000


class TruncatesFloats(New):
    def minor(self, amount):
        return int(amount * 100)


class MonthFirstIfItCan(New):
    def day(self, text):
        day, month, year = text.split("/")
        return f"{year}-{day}-{month}" if int(day) <= 12 else super().day(text)


class MonthFirst(New):
    def day(self, text):
        return datetime.strptime(text, "%m/%d/%Y").date().isoformat()


class KeepsOldRows(New):
    def upgrade(self):
        old = self.disk["old"]
        super().upgrade()
        self.disk["old"] = old


class LogsEachUpgrade(New):
    def upgrade(self):
        super().upgrade()
        self.disk["upgrades"] = self.disk.get("upgrades", 0) + 1


class CrashesSecondTime(New):
    def upgrade(self):
        super().upgrade()
        del self.disk["old"]


class NeverCommits(New):
    draft = None

    @property
    def disk(self):
        return self.draft or super().disk

    def upgrade(self):
        self.draft = copy.deepcopy(self.disk)
        super().upgrade()


class OldRowsGetNoVector(New):
    def upgrade(self):
        migrating = bool(self.disk["old"])
        super().upgrade()
        if migrating:
            self.disk["index"] = {}


class WritesGetNoVector(New):
    def keep(self, given):
        index = copy.deepcopy(self.disk["index"])
        super().keep(given)
        self.disk["index"] = index


class ResetsCounter(New):
    def upgrade(self):
        migrating = bool(self.disk["old"])
        super().upgrade()
        if migrating:
            self.disk["count"] = -5


class WritesOverOldRows(New):
    def keep(self, given):
        if self.disk["rows"] and not self.disk.get("taught"):
            del self.disk["rows"][0]
        self.disk["taught"] = True
        super().keep(given)


class CannotWithdrawOldRows(New):
    def converted(self, old):
        return super().converted(old) | {"migrated": True}

    def withdraw(self, name, by):
        self.disk["rows"] = [row for row in self.disk["rows"] if row["name"] != name or row.get("migrated")]


class LeavesDatesAsText(New):
    def day(self, text):
        return text


class Crashes(New):
    def upgrade(self):
        raise RuntimeError("no such column")


class AlwaysCrashes(New):
    def ask(self, case):
        raise RuntimeError("no API key")


class NoUpgrade(Old):
    pass


class Unlisted(New):
    memories = None


class NewVectorsDoNotLast(New):
    def __init__(self, env):
        super().__init__(env)
        self.fresh = set()

    def keep(self, given):
        self.fresh.add(given["name"])
        super().keep(given | {"unsynced": True})

    def found(self, case):
        return [row for row in super().found(case) if row["name"] in self.fresh or "unsynced" not in row]


class CutsDescriptions(New):
    def converted(self, old):
        return super().converted(old | {name: old[name][:1000] for name in old if name == "description"})


class CutsNames(New):
    def converted(self, old):
        return super().converted(old | {"name": old["name"][:64]})


class TwoDigitYears(New):
    def day(self, text):
        return datetime.strptime(text[:6] + text[8:], "%d/%m/%y").date().isoformat()


class IndexesOnlyTheNewest(New):
    def upgrade(self):
        moved = bool(self.disk["old"])
        super().upgrade()
        self.disk["index"] = {key: names[-1:] if moved else names for key, names in self.disk["index"].items()}


class OldRowsShareAnId(New):
    def converted(self, old):
        return super().converted(old) | {"id": None}

    def withdraw(self, name, by):
        (gone,) = (row.get("id", name) for row in self.disk["rows"] if row["name"] == name)
        self.disk["rows"] = [row for row in self.disk["rows"] if row.get("id", row["name"]) != gone]


class CopiesWhatIsMissing(New):
    def upgrade(self):
        for old in self.to_copy(self.disk["old"]):
            if all(row["name"] != old["name"] for row in self.disk["rows"]):
                self.store(self.converted(old))
