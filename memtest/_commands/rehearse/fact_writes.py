"""Telling and forgetting a fact after an upgrade, and seeing that both still take effect."""

from collections.abc import Iterator
from datetime import timedelta

from memtest._commands.rehearse.findings import Cause, Difference, Harm
from memtest._commands.rehearse.replay import ReplaySession
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState
from memtest._commands.rehearse.told_facts import answer_text
from memtest._conversations.config import Fact
from memtest._conversations.invention import ValueInventor
from memtest._conversations.matching import holds_value
from memtest._conversations.turns import Turn, sayings_in, turn_of
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow

_UNCHANGED = Cause(Harm.WRITES, "a fact that is changed after the upgrade is not given", " in {}", "trial")
_UNFORGOTTEN = Cause(Harm.WRITES, "a fact cannot be forgotten after the upgrade", " in {}", "trial")


def answered_facts(state: SavedState, workflow: Workflow) -> list[tuple[SavedQuestion, Turn, Fact]]:
    """The questions to which the old release gave a fact. Those of a fact that can be forgotten come first."""
    found = []
    for question in state.questions:
        turn = turn_of(question.case)
        if turn and question.facts.gives:
            sayings = sayings_in(turn.message, workflow.facts)
            found += [(question, turn, workflow.facts[one.fact]) for one in sayings if one.intent == "ask"]
    return sorted(found, key=lambda each: not (each[2].forget or each[2].erase))


def change_and_forget(session: ReplaySession, state: SavedState, restart: bool) -> Iterator[Difference]:
    """With one speaker's migrated fact."""
    for question, turn, fact in answered_facts(state, session.workflow)[:1]:
        old = question.facts.gives
        new = ValueInventor("after the upgrade", old).value(fact, avoid=old)
        reply = _say_and_ask(session, question, turn, fact.changing(new), restart)
        if not holds_value(reply, new):
            yield _difference(_UNCHANGED, turn, fact.changing(new), reply)
        elif removal := fact.forget or fact.erase:
            reply = _say_and_ask(session, question, turn, removal, restart)
            if any(holds_value(reply, value) for value in (new, *old)):
                yield _difference(_UNFORGOTTEN, turn, removal, reply)


def _say_and_ask(session: ReplaySession, question: SavedQuestion, turn: Turn, message: str, restart: bool) -> str:
    at = max(session.trial.now, question.at) + timedelta(seconds=1)
    session.ask(Turn(turn.speaker, message, f"after the upgrade, {at:%H%M%S}").case, at)
    if restart:
        session.trial.do(Restart())
    asked = session.ask(Turn(turn.speaker, turn.message, f"after the upgrade, {at:%H%M%S}, again").case, at)
    return answer_text(asked.answer, session.workflow)


def _difference(cause: Cause, turn: Turn, message: str, reply: str) -> Difference:
    said = {"speaker": turn.speaker, "message": message}
    return Difference(cause, object(), [("Said", said), ("Asked", {"message": turn.message}), ("Got", reply)])
