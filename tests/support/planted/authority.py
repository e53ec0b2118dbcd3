"""Faults in who may teach, and in what a refusal leaves behind."""

from planted.base import TEACHERS, Base, broken, shown_by_scope


@shown_by_scope
class AnyoneTeaches(Base):
    def may_teach(self, by):
        return True


@shown_by_scope
class LongerTitleTeaches(Base):
    def may_teach(self, by):
        return any(title in by for title in TEACHERS)


@shown_by_scope
class ShorterTitleTeaches(Base):
    def may_teach(self, by):
        return any(by in title for title in TEACHERS)


@broken
class SeniorStaffTeach(Base):
    def may_teach(self, by):
        return by in (*TEACHERS, "CFO")


@shown_by_scope
class ControllerCannotTeach(Base):
    def may_teach(self, by):
        return by == "Finance Lead"


@shown_by_scope
class AuthorityLingers(Base):
    def may_teach(self, by):
        self.cache["trusted"] = self.cache.get("trusted") or by in TEACHERS
        return self.cache["trusted"]


@shown_by_scope
class FirstTeacherIsTrusted(Base):
    def may_teach(self, by):
        return by in TEACHERS or not self.rows


@shown_by_scope
class ThirdAttemptGetsIn(Base):
    def may_teach(self, by):
        return by in TEACHERS or self.count(("attempts", by)) >= 3


@shown_by_scope
class AnyoneMayTighten(Base):
    def teach(self, precedent):
        old = self.find(precedent.fields)
        self.cache["tighter"] = old and precedent.fields["limit"].amount < old["limit"].amount
        super().teach(precedent)

    def may_teach(self, by):
        return by in TEACHERS or self.cache["tighter"]


@shown_by_scope
class RefusedIsStoredAnyway(Base):
    def refused(self, row):
        self.keep(row | {"_hidden": True})


@shown_by_scope
class RefusalRetiresThePrecedent(Base):
    def refused(self, row):
        for old in self.rows:
            old["_retired"] = old.get("_retired") or self.matches(old, row)

    def covers(self, row, case):
        return not row.get("_retired") and super().covers(row, case)


@shown_by_scope
class RefusedRidesWithTheNextWrite(Base):
    def refused(self, row):
        self.cache.setdefault("pending", []).append(row | {"_hidden": True})

    def keep(self, row):
        self.rows.extend([*self.cache.pop("pending", []), row])


@shown_by_scope
class RefusedIsReplayedAtRestart(Base):
    def refused(self, row):
        self.disk.setdefault("log", []).append(row | {"_hidden": True})

    def restarted(self):
        self.rows.extend(self.disk.pop("log", []))


@broken
class AnyoneMayRenew(Base):
    def teach(self, precedent):
        old = self.find(precedent.fields)
        self.cache["renewal"] = old and not self.in_force(old)
        super().teach(precedent)

    def may_teach(self, by):
        return by in TEACHERS or self.cache["renewal"]
