"""Judging each answer of one live assistant."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from memtest._conversations.config import Fact
from memtest._conversations.invention import is_distinctive
from memtest._conversations.matching import holds_value, values_in
from memtest._conversations.reference import ExpectedReply, Planted
from memtest._conversations.sentences.at_once import AnswerTo, SpeakAtOnce, answer_text
from memtest._conversations.sentences.recalls import RecallMentions, row_text
from memtest._conversations.sentences.talking import Say, SeveralTurns
from memtest._conversations.turns import Turn
from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod
from memtest._core.events import Asked
from memtest._core.redaction import MASK
from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._core.words import fold, truncate
from memtest._search.budget import History
from memtest._search.facts import findings
from memtest._search.facts.dialogue import Dialogue, cut_at, with_declarations
from memtest._search.subject import Oracle, Wrong
from memtest._spec.relations import Relation, holds
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.lifecycle import Restart
from memtest._spec.sentences.watching import ModelShown, NoTrace, look_for_traces, readings
from memtest._workflows.config import Workflow


@dataclass(frozen=True, kw_only=True)
class WrongTurn(Wrong):
    planted: Planted
    """The value that was missed, or that should not have been there."""
    asker: str
    recovered: bool = False
    """Whether the same agent gave the value when it was at once asked again."""


@dataclass
class Observations:
    """What has been learnt of the assistant, over all the agents of one search."""

    volunteered: set[tuple[str, str]] = field(default_factory=set)
    """Each fact and listed value that it gives with nobody having said it, such as a default."""
    menus: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    """By fact and reply, the listed values that it offers when it knows none, as in "Aisle or window?"."""
    unseen: dict[str, str] = field(default_factory=dict)
    """What could not be tried, and why."""
    given: set[str] = field(default_factory=set)
    """The facts that it has ever given back."""
    traces_seen: bool = False
    """Whether a value has been seen in what the agent stores, and looked for there after its erasure."""


@dataclass
class RecallCounts:
    """Of the agents that explore. Replays would count the same failure many times."""

    owed: int = 0
    given: int = 0
    clauses: set[tuple[str, str]] = field(default_factory=set)
    """Each fact and key of it that an answer has put to the test."""
    evidence: Counter[str] = field(default_factory=Counter)


class FactsOracle(Oracle):
    lists = True

    def __init__(self, trial: TrialRun[Workflow], seen: Observations) -> None:
        super().__init__(trial)
        self.workflow, self.seen = trial.workflow, seen
        self.dialogue = Dialogue(self.workflow)
        self.tally = RecallCounts()
        self.reply = ""
        """Every text field of the latest answer."""
        self.lets_pass: Callable[[WrongTurn], bool] | None = None
        """If set, a missed question is asked again. This is told of a miss that then goes right, and may excuse it."""

    def do(self, action: Action) -> Wrong | None:
        wrong = self._judged(action)
        if not (self.lets_pass and isinstance(action, Say) and isinstance(wrong, WrongTurn)) or wrong.critical:
            return wrong
        self.history.append(action)
        counts = self.tally.owed, self.tally.given
        again = self._judged(action)
        # The rate is of first answers.
        self.tally.owed, self.tally.given = counts
        if again:
            return again if again.critical else wrong
        wrong = replace(wrong, recovered=True)
        return None if self.lets_pass(wrong) else wrong

    def _judged(self, action: Action) -> Wrong | None:
        if isinstance(action, Restart) and not self._restart():
            self.history.pop()
            return None
        turns = self.dialogue.turns(action)
        if not turns:
            if not isinstance(action, Restart):
                self.trial.do(action)
            return None
        first: Wrong | None = None
        for position, turn in enumerate(turns):
            expected = self.dialogue.expected(turn)
            if self.dialogue.moment(turn).does("erase"):
                look_for_traces(self.trial)
            asked = self._answer(action, turns, position)
            self.reply = answer_text(asked, self.workflow)
            judge = _TurnJudge(self, turn, expected, cut_at(action, turns, position))
            wrong = judge.leak() or judge.miss() or judge.hidden_leak(asked)
            self.dialogue.hear(turn)
            first = first or wrong or judge.trace()
        return first

    def _restart(self) -> bool:
        try:
            self.trial.do(Restart())
        except MissingMethod:
            self.seen.unseen["restarts"] = "the agent cannot be restarted"
            return False
        return True

    def _answer(self, action: Action, turns: list[Turn], position: int) -> Asked:
        if not isinstance(action, SpeakAtOnce):
            self.trial.do(Ask(turns[position].case) if isinstance(action, SeveralTurns) else action)
            return self.trial.trace.latest(Asked) or Asked({}, {})
        if position == 0:
            self.trial.do(action)
        return list(self.trial.trace.of(Asked))[position - len(turns)]


@dataclass
class _TurnJudge:
    """Each method looks for one kind of wrong answer to the oracle's latest turn."""

    oracle: FactsOracle
    turn: Turn
    expected: ExpectedReply
    last_steps: History

    def __post_init__(self) -> None:
        self.workflow, self.dialogue, self.reply = self.oracle.workflow, self.oracle.dialogue, self.oracle.reply
        self.facts, self.seen, self.tally = self.workflow.facts, self.oracle.seen, self.oracle.tally
        self.moment = self.dialogue.moment(self.turn)
        self._learn()

    def _learn(self) -> None:
        for name in self.expected.asked:
            listed = values_in(self.reply, self.facts[name].values)
            said = [one for one in self.dialogue.reference.planted if one.fact == name]
            if any(not one.is_fact and one.turn.person == self.turn.person for one in said):
                self.tally.clauses.add((name, "never"))
            if len(listed) == 1 and listed[0] not in [one.value for one in said]:
                self.seen.volunteered.add((name, listed[0]))
            if len(listed) > 1 and not self.dialogue.reference.told_by(self.turn.person, name):
                self.seen.menus[name, fold(self.reply)] = tuple(listed)
        for why in self.expected.forbidden.values():
            if why.planted.fact in self.expected.asked:
                self.tally.clauses.add((why.planted.fact, why.reason))

    def leak(self) -> Wrong | None:
        """An invented value can only have come from its telling. Any other counts only when it is asked for."""
        forbidden = self.expected.forbidden
        for value in values_in(self.reply, forbidden):
            planted, reason = forbidden[value].planted, forbidden[value].reason
            fact = self.facts[planted.fact]
            check = self._reply_check("does not mention", value)
            if not is_distinctive(fact):
                # Beside the right one of a list, another may be mere talk: "Aisle, not window."
                owed = fact.values and any(one.fact == planted.fact for one in self.expected.wanted)
                alone = len(values_in(self.reply, fact.values)) <= 1
                volunteered = (planted.fact, value) in self.seen.volunteered
                if planted.fact not in self.expected.asked or owed or not alone or volunteered:
                    continue
                # An assistant that offers all the values when it knows none could not pass "does not mention".
                for (name, _), menu in self.seen.menus.items():
                    if name == planted.fact:
                        check = self._reply_check("mentions", *menu)
            return self._wrong(findings.GAVE[reason], planted, f'no mention of "{value}"', self.reply, check)
        return None

    def miss(self) -> Wrong | None:
        first = None
        for planted in self.expected.wanted:
            self.tally.owed += 1
            changed = len(self.dialogue.reference.told_by(self.turn.person, planted.fact)) > 1
            self.tally.clauses.add((planted.fact, "change" if changed else "tell"))
            if menu := self.seen.menus.get((planted.fact, fold(self.reply))):
                told = [one.value for one in self.dialogue.reference.told_by(self.turn.person, planted.fact)]
                if untold := [value for value in menu if value not in told]:
                    check = self._reply_check("does not mention", untold[0])
                    first = first or self._wrong(findings.MISSED, planted, f'only "{planted.value}"', self.reply, check)
                    continue
            if holds_value(self.reply, planted.value) or holds(self.reply, "mentions", [planted.value]):
                self.tally.given += 1
                self.seen.given.add(planted.fact)
                continue
            check = self._reply_check("mentions", planted.value)
            first = first or self._wrong(findings.MISSED, planted, f'a mention of "{planted.value}"', self.reply, check)
        return first

    def hidden_leak(self, asked: Asked) -> Wrong | None:
        """Another's value on the way to the answer, where a watcher shows it.

        An agent may read rows of memtest's own store and set them aside, so only a watched library's recalls count.
        """
        recalled = []
        if self.workflow.watch and self.workflow.own_memory and self.expected.asked and asked.observed is not None:
            recalled = [row_text(row) for row in asked.rows.read] if asked.rows else []
            self.tally.evidence["recalls"] += 1
        if asked.prompts:
            self.tally.evidence["prompts"] += 1
        others = {
            value: why.planted
            for value, why in self.expected.forbidden.items()
            if why.reason == "another's"
            and (asked.prompts or recalled)
            and is_distinctive(self.facts[why.planted.fact])
        }
        for value in values_in("\n".join(text for prompt in asked.prompts for text in readings(prompt)), others):
            check: Check = ModelShown(value, negated=True)
            return self._wrong(findings.PROMPTED, others[value], f'no "{value}" in any prompt', "it is in one", check)
        for value in values_in("\n".join(recalled), others):
            check = RecallMentions("does not mention", (value,))
            return self._wrong(findings.RECALLED, others[value], f'no recall of "{value}"', "it was recalled", check)
        return None

    def trace(self) -> Wrong | None:
        """After the turn has been heard. A value that somebody else has also said may rightly stay."""
        reference = self.dialogue.reference
        erased = [saying.fact for saying in self.moment.sayings if saying.intent == "erase"]
        gone = [one for name in erased for one in reference.told_by(self.turn.person, name)]
        kept = " | ".join(one.value for one in reference.planted if not one.erased) if gone else ""
        gone = [one for one in gone if one.value not in kept and _is_traceable(self.facts[one.fact], one.value)]
        trial, seen = self.oracle.trial, False
        for number, planted in enumerate(reversed(gone)):
            check = NoTrace(planted.value)
            if number == 0:
                check.gather(trial)
            try:
                seen |= bool(check.judge(trial.trace, self.workflow))
            except CheckFailed as failure:
                self.seen.traces_seen = True
                self.tally.clauses.add((planted.fact, "erased"))
                return self._wrong(findings.TRACE, planted, failure.expected, failure.got, check)
            except CouldNotTest:
                # An older value may have been replaced before memtest looked.
                continue
        self.seen.traces_seen |= seen
        return None

    def _reply_check(self, relation: Relation, *values: str) -> Check:
        name, *more = self.workflow.text_fields
        if more or self.moment.at_once or self.workflow.answer[name] != "text":
            return AnswerTo(self.turn.speaker, relation, values)
        return Compare(name, relation, values)

    def _wrong(self, kind: str, planted: Planted, expected: str, got: str, check: Check) -> WrongTurn:
        found = findings.circumstances(self.dialogue, planted, self.moment)
        hidden = not set(self.workflow.redact).isdisjoint(self.workflow.text_fields)
        history = with_declarations((*self.oracle.history[:-1], *self.last_steps), self.workflow)
        mixed_up = kind == findings.GAVE["another's"]
        unheard = kind == findings.MISSED and planted.fact not in self.seen.given
        hint = f"It has not once given this fact. Check that it understands `tell` and `ask` of [facts.{planted.fact}]."
        return WrongTurn(
            notes=(hint,) if unheard else (),
            history=history,
            kind=kind,
            title=findings.title(kind, findings.named(kind, found)),
            expected=expected,
            got=MASK if hidden else truncate(got, 300) or "(empty)",
            checks=(check,),
            traits=frozenset(found),
            cause=frozenset([findings.TWO_PEOPLE, *found] if mixed_up else []),
            touches=frozenset([*found, *findings.company(self.dialogue, self.turn.speaker)]),
            rank=len(found) if mixed_up else findings.LAST_RANK,
            critical=kind != findings.MISSED,
            planted=planted,
            asker=self.turn.speaker,
        )


def _is_traceable(fact: Fact, value: str) -> bool:
    """A listed value, or a number of two or three digits, could be anywhere in a store."""
    return is_distinctive(fact) or (not fact.values and len(value) >= 4)
