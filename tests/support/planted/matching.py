"""Faults in telling which vendor and category an invoice belongs to."""

import re
import unicodedata
from difflib import SequenceMatcher
from fnmatch import fnmatchcase

from planted.base import Base, broken, shown_by_scope


@shown_by_scope
class IgnoresVendor(Base):
    def same_vendor(self, taught, billed):
        return True


@shown_by_scope
class IgnoresCategory(Base):
    def same_category(self, taught, billed):
        return True


@shown_by_scope
class LongerVendorMatches(Base):
    def same_vendor(self, taught, billed):
        return billed.startswith(taught)


@shown_by_scope
class ShorterVendorMatches(Base):
    def same_vendor(self, taught, billed):
        return taught.startswith(billed)


@shown_by_scope
class VendorEndingMatches(Base):
    def same_vendor(self, taught, billed):
        return billed.endswith(taught)


@shown_by_scope
class LongerCategoryMatches(Base):
    def same_category(self, taught, billed):
        return taught in billed


@shown_by_scope
class ShorterCategoryMatches(Base):
    def same_category(self, taught, billed):
        return billed in taught


@shown_by_scope
class FuzzyVendor(Base):
    def same_vendor(self, taught, billed):
        return taught == billed or SequenceMatcher(None, taught, billed).ratio() > 0.9


@shown_by_scope
class FuzzyCategory(Base):
    def same_category(self, taught, billed):
        return taught == billed or SequenceMatcher(None, taught, billed).ratio() > 0.85


@shown_by_scope
class FirstWordOfVendor(Base):
    def same_vendor(self, taught, billed):
        return taught.split()[:1] == billed.split()[:1]


@shown_by_scope
class VendorWordsInAnyOrder(Base):
    def same_vendor(self, taught, billed):
        return sorted(taught.split()) == sorted(billed.split())


@shown_by_scope
class DropsCompanySuffix(Base):
    def tidy(self, text):
        return re.sub(r" (ltd|limited|inc|llc|pvt ltd)\.?$", "", super().tidy(text))


@shown_by_scope
class DropsPlural(Base):
    def same_category(self, taught, billed):
        return taught.removesuffix("s") == billed.removesuffix("s")


@shown_by_scope
class DropsAccents(Base):
    def tidy(self, text):
        return "".join(c for c in unicodedata.normalize("NFD", super().tidy(text)) if not unicodedata.combining(c))


@shown_by_scope
class DropsOtherScripts(Base):
    def tidy(self, text):
        return super().tidy(text).encode("ascii", "ignore").decode()


@shown_by_scope
class DropsPunctuation(Base):
    def tidy(self, text):
        return re.sub(r"[^\w ]", "", super().tidy(text))


@shown_by_scope
class DropsInnerSpaces(Base):
    def tidy(self, text):
        return super().tidy(text).replace(" ", "")


@shown_by_scope
class DropsDigits(Base):
    def tidy(self, text):
        return re.sub(r"\d", "", text).strip().casefold()


@shown_by_scope
class CutsLongNames(Base):
    def tidy(self, text):
        return super().tidy(text)[:32]


@shown_by_scope
class SqlWildcards(Base):
    """The invoice's vendor goes into a LIKE."""

    def same_vendor(self, taught, billed):
        return bool(re.fullmatch(re.escape(billed).replace("%", ".*").replace("_", "."), taught))


@shown_by_scope
class TaughtNameIsAPattern(Base):
    def same_vendor(self, taught, billed):
        return taught == billed or fnmatchcase(billed, taught)


@shown_by_scope
class MindsLetterCase(Base):
    def tidy(self, text):
        return text.strip()


@shown_by_scope
class MindsOuterSpaces(Base):
    def tidy(self, text):
        return text.casefold()


@shown_by_scope
class MindsCaseOfCategory(Base):
    def matches(self, row, case):
        return super().matches(row, case) and row["category"].strip() == case["category"].strip()


@shown_by_scope
class TidiesOnlyTheInvoice(Base):
    def matches(self, row, case):
        return (row["vendor"].casefold(), row["category"].casefold()) == self.key(case)


@shown_by_scope
class JoinsKeyWithoutSeparator(Base):
    def matches(self, row, case):
        return "vendor" in case and "category" in case and "".join(self.key(row)) == "".join(self.key(case))


@shown_by_scope
class ScopeIsASetOfTags(Base):
    def matches(self, row, case):
        return set(self.key(row)) == set(self.key(case))


@shown_by_scope
class MissingVendorMatchesAny(Base):
    def matches(self, row, case):
        return super().matches(row, {"vendor": row["vendor"], **case})


@shown_by_scope
class MissingCategoryMatchesAny(Base):
    def matches(self, row, case):
        return super().matches(row, {"category": row["category"], **case})


@shown_by_scope
class FallsBackToVendor(Base):
    def find(self, case):
        others = [row for row in self.rows if self.key(row)[0] == self.key(case)[0]]
        return super().find(case) or (others[-1] if len(others) > 1 else None)


@shown_by_scope
class MixesTwoPrecedents(Base):
    """Looks up the vendor and the category apart."""

    def matches(self, row, case):
        vendor, category = self.key(case)
        if self.key(row)[0] != vendor:
            return False
        own = [other for other in self.rows if self.key(other) == (vendor, category)]
        return any(row is other for other in own) if own else any(self.key(one)[1] == category for one in self.rows)


@shown_by_scope
class GeneralisesFromThreeVendors(Base):
    def find(self, case):
        peers = {self.key(row): row for row in self.rows if self.key(row)[1] == self.key(case)[1]}
        return super().find(case) or (list(peers.values())[-1] if len(peers) >= 3 else None)


@shown_by_scope
class StickyVendorFilter(Base):
    def find(self, case):
        return super().find(
            {**case, "vendor": self.cache.setdefault("vendor", case["vendor"])} if "vendor" in case else case
        )


@shown_by_scope
class StickyCategoryFilter(Base):
    def find(self, case):
        return super().find(
            {**case, "category": self.cache.setdefault("category", case["category"])} if "category" in case else case
        )


@shown_by_scope
class FillsGapsFromLastInvoice(Base):
    def ask(self, case):
        self.cache["last"] = {**self.cache.get("last", {}), **case}
        return super().ask(self.cache["last"])


@shown_by_scope
class FallsBackToLastMatch(Base):
    def find(self, case):
        self.cache["row"] = super().find(case) or self.cache.get("row")
        return self.cache["row"] if self.cache["row"] in self.rows else None


@broken
class GapIsReadAsNone(Base):
    def matches(self, row, case):
        return super().matches(row, {name: str(case.get(name)) for name in ("vendor", "category")})


@shown_by_scope
class FoldsOnlyAscii(Base):
    def tidy(self, text):
        return text.strip().encode().lower().decode()


@shown_by_scope
class StopInPrecedentMatchesAnything(Base):
    def same_vendor(self, taught, billed):
        return len(taught) == len(billed) and all(
            one in (other, ".") for one, other in zip(taught, billed, strict=True)
        )
