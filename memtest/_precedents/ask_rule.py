"""Telling a rule what an agent has been through, to learn what the agent should have answered."""

from collections.abc import Sequence
from typing import Any

from memtest._core.events import Asked, Entry, Reset, Reviewed, Taught, Withdrawn
from memtest._core.trial import TrialRun
from memtest._precedents.rules import OpenRule
from memtest._precedents.scope import Expected


def demanded(
    trial: TrialRun[Any], open_rule: OpenRule, entries: Sequence[Entry], without: str | None = None
) -> Expected | None:
    """What the rule demands of the last answer among the entries. None if any will do.

    The trial must be open, since its clock is moved to each entry's time. `without` names a precedent to leave out.
    """
    now, expected = trial.now, None
    start = max((position for position, entry in enumerate(entries) if isinstance(entry.event, Reset)), default=0)
    with open_rule(lambda: trial.now) as rule:
        try:
            for entry in entries[start:]:
                trial.set_clock(entry.at)
                match entry.event:
                    case Taught(precedents):
                        for precedent in precedents:
                            if precedent.name != without:
                                rule.teach(precedent)
                    case Withdrawn(name, by) if name != without:
                        rule.withdraw(name, by)
                    case Reviewed(feedback) if feedback.name != without:
                        rule.review(feedback)
                    case Asked(case):
                        expected = rule.ask(case)
        finally:
            trial.set_clock(now)
    return expected
