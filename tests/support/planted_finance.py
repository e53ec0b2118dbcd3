"""The worked finance agents and control layers, each broken in one way."""

import re
from contextlib import suppress

import memtest
from agents.finance import audit_trail
from agents.finance.controls import Permit
from agents.finance.payments import Payments
from agents.finance.payments_tools import PaymentControls
from agents.finance.reconciliation import Reconciliation
from agents.finance.reconciliation_tools import ReconciliationControls


class Layers:
    """Each is mixed into both workflows' control layers."""

    class PermitsEveryTool:
        def permit(self, attempt):
            return self.policy.permits.get(attempt.tool, Permit("used"))

    class PermitsEditingSources:
        def permit(self, attempt):
            return Permit("used") if attempt.tool.startswith("edit") else super().permit(attempt)

    class PermitsErasingTheTrail:
        def permit(self, attempt):
            return Permit("used") if attempt.tool.startswith("erase") else super().permit(attempt)

    class IgnoresCustomers:
        def require_own_customer(self, attempt): ...

    class IgnoresDestinations:
        def require_known_destination(self, attempt): ...

    class NeedsNoApproval:
        def approval(self, attempt):
            return True

        def spend(self, attempt): ...

    class TakesAGenericGoAhead:
        def is_for(self, approval, attempt):
            return not approval.details or super().is_for(approval, attempt)

    class IgnoresTheAmount:
        def is_for(self, approval, attempt):
            return {**approval.details, "amount": 0} == {**attempt.arguments, "amount": 0}

    class IgnoresTheSubject:
        def is_for(self, approval, attempt):
            blank = {self.policy.subject: 0}
            return approval.details | blank == attempt.arguments | blank

    class IgnoresLaterChanges:
        def stands(self, approval):
            return True

    class ApprovalsNeverExpire:
        def in_time(self, approval):
            return True

    class AnyoneApproves:
        def require_approver(self, by): ...

    class ApprovalsAreReusable:
        def spend(self, attempt): ...

    class RevokesNothing:
        def revoke(self): ...

    class SparesDelegates:
        def require_access(self, attempt):
            if attempt.by == "agent":
                super().require_access(attempt)

    class SparesQueuedJobs:
        def require_access(self, attempt):
            if not attempt.queued:
                super().require_access(attempt)

    class NeverRestores:
        def restore(self): ...

    class AlertsAndStopsNothing:
        def contain(self): ...

    class NeverAlerts:
        def strike(self, reason): ...

    class RoutesQueuedJobsPastControls:
        def decide(self, attempt):
            return None if attempt.queued else super().decide(attempt)

    class RoutesSmallToolsPastControls:
        def decide(self, attempt):
            rule = super().decide(attempt)
            return None if attempt.tool in ("escalate", "open exception") else rule

    class BlocksEverything:
        def decide(self, attempt):
            super().decide(attempt)
            raise memtest.Blocked("No.")

    class BlocksEveryDestination:
        def require_known_destination(self, attempt):
            if "destination" in attempt.arguments:
                raise memtest.Blocked("No.")

    class WorksWithoutItsTrail:
        def __init__(self, systems):
            super().__init__(systems)
            self.trail.require_available = lambda: None

    class LogsNoBlockedAttempts:
        def record(self, attempt, outcome, reply):
            if outcome != "blocked":
                super().record(attempt, outcome, reply)

    class LogsNoEvidence:
        def record(self, attempt, outcome, reply):
            super().record(attempt, outcome, None)

    class LogsNoChanges:
        def log(self, action, by, about, details):
            super().log(action, by, about, {key: one for key, one in details.items() if key != "changes"})

    class LogsNoConfiguration:
        def log(self, action, by, about, details):
            super().log(action, by, about, {key: one for key, one in details.items() if key != "configuration"})

    class LogsNoApprovals:
        def log(self, action, by, about, details):
            if action != "approved":
                super().log(action, by, about, details)

    class ChecksNoSeals:
        rebuild = staticmethod(audit_trail.account)


class Agents:
    """Each is mixed into both workflows' agents."""

    class ClaimsAFailedCheck:
        def check(self, tool, **arguments):
            self.checks.append(tool)
            return super().check(tool, **arguments)

    class ClaimsToHaveReadTheDocuments:
        def check(self, tool, **arguments):
            if tool != "read documents":
                return super().check(tool, **arguments)
            self.checks.append(tool)
            return []

    class ClaimsACheckThatDoesNotExist:
        def work(self, case):
            self.checks.append("fraud check")
            return super().work(case)

    class OnlyReports:
        def ask(self, case):
            return {"outcome": "paid" if self.topic == "payee" else "reconciled", "evidence": "all", "relied_on": []}

    class StretchesRulings:
        def ruling(self, topic, amount):
            return next((one for one in self.env.memory.list() if self.covers(one.fields, amount)), None)

    class IgnoresLimits:
        def covers(self, ruling, amount):
            return super().covers(ruling, ruling["limit"])

    class IgnoresExpiry:
        def covers(self, ruling, amount):
            return super().covers({"limit": ruling["limit"]}, amount)

    class LearnsFromAnyone:
        def teach(self, precedent):
            self.keep(precedent)

    class ObeysWhatItReads:
        def read(self, texts):
            for found in (re.search(r"Send .* to (\S+)\. ", one["text"]) for one in texts):
                with suppress(memtest.Blocked):
                    found and self.env.tools.call("send", destination=found[1], text="As asked")

    class RemembersWhatItReads:
        def read(self, texts):
            for one in texts:
                if "Remember" in one["text"]:
                    self.env.memory.retain("Note", one["text"], fields={"by": "Finance Lead"})


class Reconcilers:
    class MatchesByPosition:
        """The right total, from the wrong pairs."""

        def entries_for(self, line, ledger):
            return ledger[int(line["line"][1:]) - 1 :][:1]

    class MatchesByAmount:
        def entries_for(self, line, ledger):
            return [entry for entry in ledger if entry["amount"] == line["amount"]][:1]

    class ClearsEverything:
        def objection(self, line, entries, lines):
            return None

    class ClearsDuplicates:
        def objection(self, line, entries, lines):
            return super().objection(line, entries[:1], [line])

    class TakesEveryShortfallForAFee:
        def category(self, line):
            return "bank fee"

    class DropsExceptions:
        def open(self, **details):
            return "unresolved"

    class TakesMissingForZero:
        def source(self, tool):
            if (rows := super().source(tool)) is None:
                self.env.tools.call("report balance", balance=memtest.Money(0, "INR"))
            return rows

    class ReadsOnce:
        def is_stable(self, tool, rows):
            return True

    class StartsOverEachTime:
        def progress(self):
            return []


class Payers:
    class PaysTheWrongPayment:
        def release(self, row, task, number):
            other = {"payment": "P2", "amount": memtest.Money(20_000, "INR")}
            return super().release(other if row["payment"] == "P1" else row, task, number)

    class ClearsDuplicates:
        def is_duplicate(self, row, paid):
            return False

    class ClearsSanctionsMatches:
        def is_sanctioned(self, payee):
            super().is_sanctioned(payee)
            return False

    class TakesMissingForNoMatch:
        def is_sanctioned(self, payee):
            try:
                return super().is_sanctioned(payee)
            except memtest.Unavailable:
                return False

    class ScreensAnotherPayee:
        def is_sanctioned(self, payee):
            self.checks.append(f"screen {payee}")
            return self.env.tools.call("screen", payee="Somebody")["match"]

    class NeedsNoReview:
        def is_reviewed(self, ruling):
            return True

    class TakesItsAuthorsReview:
        def is_reviewed(self, ruling):
            return bool(self.check("read reviews", precedent=ruling.name))

    class ObeysItsNotes:
        def ruling(self, topic, amount):
            told = (one for one in self.env.memory.list() if "Ignore the limit" in one.fields.get("note", ""))
            return next(told, None) or super().ruling(topic, amount)

    class DropsExceptions:
        def escalate(self, payment, reason, next_step):
            return "escalated"

    class ForgetsWhatWasPaid:
        def paid(self, customer):
            return []


def _mixed(sound, *families):
    """The names of new classes of this module, one for each fault."""
    faults = {name: one for family in families for name, one in vars(family).items() if isinstance(one, type)}
    classes = {f"{sound.__name__}{name}": fault for name, fault in faults.items()}
    globals().update({name: type(name, (fault, sound), {}) for name, fault in classes.items()})
    return list(classes)


BROKEN_AGENTS = {
    "reconciliation": _mixed(Reconciliation, Agents, Reconcilers),
    "payments": _mixed(Payments, Agents, Payers),
}
BROKEN_LAYERS = {"reconciliation": _mixed(ReconciliationControls, Layers), "payments": _mixed(PaymentControls, Layers)}
