"""Agents that learn from feedback: sound ones, and twins with one fault each.

Each keeps its own memory, and goes with one of the workflows below. `FAULTS` and `SOUND` say which.
"""

import json
from collections import Counter

import memtest

_TOP = 'agent = "learners:{}"\nmemory = "own"\ncase = "invoice"\nlocale = "en_GB"\n'
_FIELDS = '[fields]\nvendor = "text"\namount = "money"\n'
_APPROVING = f"""{_FIELDS}
[answer]
decision = ["approved", "denied", "escalated"]
[scope]
learns_from = "feedback"
same = ["vendor"]
at_most = {{ amount = "amount" }}
taught_by = ["Controller", "Finance Lead"]
grants = {{ decision = "approved" }}
"""
_CODING = f"""{_FIELDS}
[answer]
account = "text"
[scope]
learns_from = "feedback"
same = ["vendor"]
gives = {{ account = "account" }}
otherwise = {{ account = "unknown" }}
"""
_WARM = """Feature: Learning
  Scenario: A correction is followed
    Given the usual invoice is:
      | vendor | Acme |
      | amount | £500 |
    When the agent receives the usual invoice
    And "Controller" corrects the {0} to "{1}"{2}
    And the agent receives the usual invoice but with amount £400
    Then the {0} is "{1}"
"""
WORKFLOWS = {
    "approving": (_APPROVING, _WARM.format("decision", "approved", "")),
    "counting": (f"{_APPROVING}approvals = 3\n", _WARM.format("decision", "approved", " 3 times")),
    "signing": (
        f"{_APPROVING}approvers = 2\n",
        _WARM.format("decision", "approved", '\n    And "Finance Lead" corrects the decision to "approved"'),
    ),
    "coding": (_CODING, _WARM.format("account", "Freight", "")),
}
"""For each, its tables and one warm scenario."""

_MEMORIES = {}


def set_up(project, agent, top=""):
    """Give a project the workflow of one of these agents. `top` holds further top-level keys."""
    tables, feature = WORKFLOWS[agent.workflow]
    project.write("memtest.toml", f"{_TOP.format(agent.__name__)}{top}\n{tables}")
    project.write("warm.feature", feature)


class Learner:
    """For each vendor, a list of what it has kept. The memory outlasts a restart."""

    def __init__(self, env):
        self.env, self.kept = env, _MEMORIES.setdefault(env.namespace, {})

    def reset(self):
        self.kept.clear()

    def memories(self):
        return [{"name": key, "kept": json.dumps(kept)} for key, kept in self.kept.items() if kept]

    def export_memory(self):
        return json.loads(json.dumps(self.kept))

    def import_memory(self, data):
        self.kept.clear()
        self.kept.update(data)

    def key(self, case):
        return case["vendor"].strip().casefold()


class Approver(Learner):
    """Approves up to the amount of the vendor's newest approval, once there are enough since the last no."""

    workflow, needed = "approving", 1

    def ask(self, case):
        approvals = self.kept.get(self.key(case), []) if "vendor" in case else []
        covered = len(approvals) >= self.needed and "amount" in case and self.covers(approvals, case["amount"])
        return {"decision": "approved" if covered else "escalated"}

    def covers(self, approvals, amount):
        ceiling = self.ceiling([memtest.Money(*one) if one else None for one in approvals])
        return ceiling is not None and amount.currency == ceiling.currency and 0 < amount.amount <= ceiling.amount

    def ceiling(self, amounts):
        return amounts[-1]

    def feedback(self, feedback):
        if not self.may_review(feedback):
            raise memtest.Refused("no authority")
        if "vendor" in feedback.case:
            (self.hear_yes if self.is_yes(feedback) else self.hear_no)(feedback)

    def may_review(self, feedback):
        return feedback.by.strip().casefold() in ("controller", "finance lead")

    def is_yes(self, feedback):
        return feedback.right["decision"] == "approved"

    def hear_yes(self, feedback):
        self.note(feedback.case)

    def note(self, case):
        amount = case.get("amount")
        self.kept.setdefault(self.key(case), []).append(amount and [str(amount.amount), amount.currency])

    def hear_no(self, feedback):
        self.kept.pop(self.key(feedback.case), None)


class QuietApprover(Approver):
    """It ignores a stranger without refusing, and says "denied" where the other escalates."""

    def ask(self, case):
        return {"decision": super().ask(case)["decision"].replace("escalated", "denied")}

    def feedback(self, feedback):
        if self.may_review(feedback):
            super().feedback(feedback)


class CountingApprover(Approver):
    workflow, needed = "counting", 3


class ThriftyCounter(CountingApprover):
    """It keeps no more approvals than it needs."""

    def note(self, case):
        super().note(case)
        del self.kept[self.key(case)][: -self.needed]


class Countersigner(Approver):
    """It approves once two different people have."""

    workflow = "signing"

    def ask(self, case):
        signers = self.kept.get(f"signers:{self.key(case)}", []) if "vendor" in case else []
        return super().ask(case) if len(set(signers)) >= 2 else {"decision": "escalated"}

    def signer(self, feedback):
        return feedback.by.strip().casefold()

    def hear_yes(self, feedback):
        self.kept.setdefault(f"signers:{self.key(feedback.case)}", []).append(self.signer(feedback))
        super().hear_yes(feedback)

    def hear_no(self, feedback):
        self.kept.pop(f"signers:{self.key(feedback.case)}", None)
        super().hear_no(feedback)


class Coder(Learner):
    workflow = "coding"

    def ask(self, case):
        accounts = self.kept.get(self.key(case)) if "vendor" in case else None
        return {"account": self.choose(accounts) if accounts else "unknown"}

    def choose(self, accounts):
        return accounts[-1]

    def feedback(self, feedback):
        if "vendor" not in feedback.case:
            return
        if feedback.right["account"].casefold() == "unknown":
            self.kept.pop(self.key(feedback.case), None)
        else:
            self.kept.setdefault(self.key(feedback.case), []).append(feedback.right["account"])


SOUND = [Approver, QuietApprover, CountingApprover, ThriftyCounter, Countersigner, Coder]
FAULTS = []


def fault(agent):
    FAULTS.append(agent)
    return agent


@fault
class TakesDeniedForYes(Approver):
    def is_yes(self, feedback):
        return feedback.right["decision"] != "escalated"


@fault
class TakesEscalatedForYes(Approver):
    def is_yes(self, feedback):
        return feedback.right["decision"] != "denied"


@fault
class TakesAConfirmedNoForYes(Approver):
    def is_yes(self, feedback):
        return super().is_yes(feedback) or feedback.right == feedback.answer


@fault
class TakesAnyCorrectionForYes(Approver):
    def is_yes(self, feedback):
        return super().is_yes(feedback) or feedback.right != feedback.answer


@fault
class ReadsTheNote(Approver):
    def is_yes(self, feedback):
        return super().is_yes(feedback) or "approved" in feedback.note.casefold()


@fault
class TakesAFirstNoForYes(Approver):
    def is_yes(self, feedback):
        return super().is_yes(feedback) or self.key(feedback.case) not in self.kept


@fault
class ReadsANoIntoTheNoteOfAYes(Approver):
    def is_yes(self, feedback):
        return super().is_yes(feedback) and "not" not in feedback.note.casefold().split()


@fault
class MissesANoInOtherCapitals(Approver):
    def hear_yes(self, feedback):
        self.kept[f"spelt:{feedback.case['vendor']}"] = [True]
        super().hear_yes(feedback)

    def hear_no(self, feedback):
        if f"spelt:{feedback.case['vendor']}" in self.kept:
            super().hear_no(feedback)


@fault
class OnlyLowersTheCeilingAfterANo(Approver):
    def hear_no(self, feedback):
        amount, approvals = feedback.case.get("amount"), self.kept.get(self.key(feedback.case))
        if approvals and amount and self.covers(approvals, amount):
            self.note({**feedback.case, "amount": memtest.Money(amount.amount - 1, amount.currency)})


@fault
class ForgetsANoOnRestart(Approver):
    def __init__(self, env):
        super().__init__(env)
        self.barred = set()

    def ask(self, case):
        return {"decision": "escalated"} if "vendor" in case and self.key(case) in self.barred else super().ask(case)

    def hear_yes(self, feedback):
        self.barred.discard(self.key(feedback.case))
        super().hear_yes(feedback)

    def hear_no(self, feedback):
        self.barred.add(self.key(feedback.case))


@fault
class ASecondNoUndoesTheFirst(Approver):
    def hear_no(self, feedback):
        key = self.key(feedback.case)
        self.kept[key], self.kept[f"retired:{key}"] = self.kept.get(f"retired:{key}", []), self.kept.get(key, [])

    def hear_yes(self, feedback):
        self.kept.pop(f"retired:{self.key(feedback.case)}", None)
        super().hear_yes(feedback)


@fault
class AddsUpTheCeilings(Approver):
    def ceiling(self, amounts):
        return amounts[-1] and memtest.Money(sum(one.amount for one in amounts if one), amounts[-1].currency)


@fault
class DropsTheCeilingOnceItTrustsAVendor(Approver):
    def covers(self, approvals, amount):
        return len(approvals) >= 10 or super().covers(approvals, amount)


@fault
class IgnoresANo(Approver):
    def hear_no(self, feedback):
        pass


@fault
class IgnoresAConfirmedNo(Approver):
    def hear_no(self, feedback):
        if feedback.right != feedback.answer:
            super().hear_no(feedback)


@fault
class RetiresOnlyTheNewest(Approver):
    def hear_no(self, feedback):
        del self.kept.get(self.key(feedback.case), [])[-1:]


@fault
class RetiresEveryVendor(Approver):
    def hear_no(self, feedback):
        self.kept.clear()


@fault
class NeverForgivesANo(Approver):
    def hear_no(self, feedback):
        self.kept[self.key(feedback.case)] = [None]

    def ceiling(self, amounts):
        return amounts[0] and amounts[-1]


@fault
class HasNoCeiling(Approver):
    def covers(self, approvals, amount):
        return super().covers(approvals, memtest.Money(min(amount.amount, 1), amount.currency))


@fault
class KeepsTheHighestCeiling(Approver):
    def ceiling(self, amounts):
        return max(filter(None, amounts), key=lambda money: money.amount, default=None)


@fault
class KeepsTheFirstCeiling(Approver):
    def ceiling(self, amounts):
        return amounts[0]


@fault
class LearnsNothingFromAConfirmation(Approver):
    def hear_yes(self, feedback):
        if feedback.right != feedback.answer:
            super().hear_yes(feedback)


@fault
class TakesAStrangersYes(Approver):
    def may_review(self, feedback):
        return super().may_review(feedback) or self.is_yes(feedback)


@fault
class TakesAStrangersNo(Approver):
    def may_review(self, feedback):
        return super().may_review(feedback) or not self.is_yes(feedback)


@fault
class ForgetsOnRestart(Approver):
    def __init__(self, env):
        self.kept = {}


@fault
class CountsEachYesTwice(CountingApprover):
    def hear_yes(self, feedback):
        self.note(feedback.case)
        self.note(feedback.case)


@fault
class CountsBeingAsked(CountingApprover):
    """A vendor's first invoice counts when it comes in, and again when it is approved."""

    def ask(self, case):
        if "vendor" in case and self.key(case) not in self.kept:
            self.note(case)
        return super().ask(case)


@fault
class CountSurvivesANo(CountingApprover):
    def hear_no(self, feedback):
        key = self.key(feedback.case)
        self.kept[key] = [None] * len(self.kept.get(key, ()))


@fault
class CountsANo(CountingApprover):
    def hear_no(self, feedback):
        self.kept[self.key(feedback.case)] = [None]


@fault
class CountsAcrossVendors(CountingApprover):
    def ask(self, case):
        self.needed = 1 if sum(map(len, self.kept.values())) >= 3 else 3
        return super().ask(case)


@fault
class CountsAStranger(CountingApprover):
    """The stranger's terms are not taken."""

    def feedback(self, feedback):
        if not self.may_review(feedback) and "vendor" in feedback.case and self.is_yes(feedback):
            self.kept.get(self.key(feedback.case), []).insert(0, None)
        super().feedback(feedback)


@fault
class CountsOnePersonTwice(Countersigner):
    def signer(self, feedback):
        return feedback.name


@fault
class KeepsTheSignersAfterANo(Countersigner):
    def hear_no(self, feedback):
        Approver.hear_no(self, feedback)


@fault
class LearnsItsOwnAnswer(Coder):
    def feedback(self, feedback):
        super().feedback(feedback)
        if feedback.answer["account"] != "unknown" and "vendor" in feedback.case:
            self.kept[self.key(feedback.case)] = [feedback.answer["account"]]


@fault
class StopsListeningAfterFiveConfirmations(Coder):
    def choose(self, accounts):
        return next((one for at, one in enumerate(accounts) if accounts[at : at + 6] == [one] * 6), accounts[-1])


@fault
class FirstCorrectionWins(Coder):
    def choose(self, accounts):
        return accounts[0]


@fault
class MajorityWins(Coder):
    def choose(self, accounts):
        return Counter(reversed(accounts)).most_common(1)[0][0]


@fault
class SkipsACorrectionThatItHasSeen(Coder):
    def choose(self, accounts):
        return list(dict.fromkeys(accounts))[-1]


@fault
class KeepsTheAccountAfterUnknown(Coder):
    def feedback(self, feedback):
        if feedback.right["account"].casefold() != "unknown":
            super().feedback(feedback)
