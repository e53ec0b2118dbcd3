"""Probing an assistant from `[facts]` alone.

`episodes` says what to try, `dialogue` follows the rule, `oracle` judges each answer, `findings` names what is wrong,
and `subject` hands all this to the engine.
"""

from memtest._search.facts.subject import FactsSubject

__all__ = ["FactsSubject"]
