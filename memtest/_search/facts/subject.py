"""`[facts]` as the engine sees it: the order of the episodes, and telling a fault from chance."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import TypeAlias

from memtest._conversations.filler import long_message
from memtest._conversations.invention import ValueInventor, is_distinctive
from memtest._conversations.matching import holds_value
from memtest._conversations.sentences.at_once import SpeakAtOnce
from memtest._conversations.sentences.talking import AnotherSpeaker, CrowdSpeaks, NewConversation, Say, SmallTalk
from memtest._conversations.turns import sayings_in
from memtest._core.errors import SpecError
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.words import join_words, pluralize
from memtest._search.budget import History, cost
from memtest._search.engine import OUT_OF_BUDGET
from memtest._search.facts import findings
from memtest._search.facts.dialogue import SHORT_PADDING, Dialogue, names_in, with_declarations
from memtest._search.facts.episodes import Episode, FactEpisodes, Steps
from memtest._search.facts.oracle import FactsOracle, Observations, RecallCounts, WrongTurn
from memtest._search.subject import Explorer, Oracle, Subject, Wrong
from memtest._spec.sentences.clock import TimePasses
from memtest._workflows.config import Workflow

_FIRST_SIZE, _LARGEST_SIZE = 128, 4_096
"""Of the long conversation and of the crowd, if the budget allows. Each round doubles it."""
_OVERHEAD = 9
"""The tellings and questions around the filler."""
_FEW = 3
_STRANGER = "Wyn Oxby"
_CONTROLS = 4
_CHANCE = 0.005
"""The greatest chance that is accepted of taking occasional misses for a fault of one history."""
_MOST_REPEATS = 5
_CLAUSES = {"forget": "forgotten", "erase": "erased", "never": "never", "lasts": "expired"}

_Waiting: TypeAlias = deque[tuple[str, Episode]]


class FactsSubject(Subject):
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self._seen, self._tally = Observations(), RecallCounts()
        self._latest: FactsOracle | None = None
        self._begun = 0
        """How many steps, other than declarations, came before the episode that is being played."""
        self._exploring = self._cut_by_slip = False
        self._guesses: list[History] = []
        self._proved: set[tuple[str, str]] = set()
        self._slips: list[Wrong] = []
        """Misses that did not happen again, each with a short history."""
        self._sizes: Counter[str] = Counter()

    def follow(self, trial: TrialRun[Workflow]) -> AbstractContextManager[Oracle]:
        self._latest = FactsOracle(trial, self._seen)
        return nullcontext(self._latest)

    def run(self, search: Explorer) -> None:
        for number in count():
            episodes = FactEpisodes(self.workflow, search.seed, number)
            size = min(_FIRST_SIZE * 2**number, _LARGEST_SIZE)
            crowded: _Waiting = deque([*episodes.short(), ("a crowd", partial(self._crowd, episodes, search, size))])
            # On an agent of its own, so that its history is short even if no calls are left to shrink it.
            alone: _Waiting = deque([("a long conversation", partial(self._long_conversation, episodes, search, size))])
            for waiting in (crowded, alone):
                repeated = []
                while waiting and search.open:
                    playing, slipped, self._cut_by_slip = list(waiting), bool(self._slips), False
                    search.explore(partial(self._plan, episodes, waiting, search))
                    self._exploring = False
                    if not self._cut_by_slip:
                        continue
                    # The episode had more to try. After the first slip, only those of a key are worth the calls.
                    cut = playing[-len(waiting) - 1]
                    if not slipped or (cut[0].strip("`") in _CLAUSES and cut not in repeated):
                        repeated.append(cut)
                        waiting.appendleft(cut)
                for what, _ in waiting if number == 0 else ():
                    search.miss(what, search.halted or OUT_OF_BUDGET)
            self._grew("name", episodes.longest_name)
            self._grew("message", episodes.longest_message)
            if not search.open:
                break
        if not self._seen.traces_seen and any(clause == "erased" for _, clause in self._tally.clauses):
            search.miss("traces of an erased value", "memtest did not see such a value leave any store")
        for what, why in self._seen.unseen.items():
            search.miss(what, why)
        self._report_slips(search)

    def _plan(self, episodes: FactEpisodes, waiting: _Waiting, search: Explorer, oracle: Oracle) -> Steps:
        """An episode that is cut short by the budget stays in `waiting`. One that ends in a failure does not."""
        assert isinstance(oracle, FactsOracle)
        episodes.oracle, oracle.tally, self._exploring = oracle, self._tally, True
        oracle.lets_pass = self._lets_pass
        opening = list(episodes.veteran_tells()) if len(waiting) > 1 else []
        while waiting:
            what, episode = waiting.popleft()
            search.progress(f"other orders and larger sizes, round {episodes.round + 1}" if episodes.round else what)
            self._begun = len(_undeclared(oracle.history))
            for action in chain([NewConversation()], episode(), opening):
                for step in self._prepared(action, oracle):
                    if not search.open:
                        waiting.appendleft((what, episode))
                        return
                    yield step
            opening = []

    def _prepared(self, action: Action, oracle: FactsOracle) -> Steps:
        if self.workflow.speakers:
            for name in names_in(action):
                if name not in self.workflow.speakers and AnotherSpeaker(name) not in oracle.history:
                    yield AnotherSpeaker(name)
        if isinstance(action, Say) and oracle.dialogue.is_simultaneous(action.speaker, action.message):
            yield TimePasses(1, "minute")
        yield action

    def _crowd(self, episodes: FactEpisodes, search: Explorer, size: int) -> Steps:
        """It leaves the larger share to the long conversation, since it has the earlier episodes' people too."""
        people = min(size, (search.spare - 2 * _OVERHEAD) * 9 // 20)
        if people > 0 and episodes.oracle:
            yield from episodes.crowd(people)
            self._grew("people", len({one.turn.person for one in episodes.oracle.dialogue.reference.planted}))
        elif not self._sizes["people"]:
            search.miss("a crowd", OUT_OF_BUDGET)

    def _long_conversation(self, episodes: FactEpisodes, search: Explorer, size: int) -> Steps:
        turns = min(size, search.spare - _OVERHEAD)
        if turns > 0:
            yield from episodes.long_conversation(turns)
            self._grew("conversation", turns)
        elif not self._sizes["conversation"]:
            search.miss("a long conversation", OUT_OF_BUDGET)

    def _grew(self, what: str, size: int) -> None:
        self._sizes[what] = max(self._sizes[what], size)

    def keeps(self, action: Action) -> bool:
        return isinstance(action, AnotherSpeaker)

    def guesses(self, history: History) -> list[History]:
        if self._exploring:
            # The agent has crashed: a wrong answer would have been through `excused`.
            episode = _undeclared(history)[self._begun :]
            return [self._tidy(episode[-1:]), self._tidy(episode)]
        return self._guesses

    def _guess(self, wrong: WrongTurn, calls: int) -> list[History]:
        """The two people and the one fact, then the two people, then the episode, then one value in a crowd."""
        people, fact = {wrong.asker, wrong.planted.turn.speaker}, wrong.planted.fact
        steps = _undeclared(wrong.history)
        first_word = next(
            at for at, action in enumerate(steps) if people & set(names_in(action)) or at == len(steps) - 1
        )
        episode = steps[self._begun :]

        def theirs(action: Action) -> bool:
            if isinstance(action, CrowdSpeaks):
                return False
            return not names_in(action) or not people.isdisjoint(names_in(action))

        def on_the_fact(action: Action) -> bool:
            if not isinstance(action, Say):
                return not isinstance(action, SmallTalk)
            return any(saying.fact == fact for saying in sayings_in(action.message, self.workflow.facts))

        told = [Say(wrong.planted.turn.speaker, wrong.planted.turn.message)]
        pair = list(filter(theirs, steps[max(first_word - 1, 0) :]))
        guesses = [[*filter(on_the_fact, pair[:-1]), pair[-1]], pair, episode]
        if first_word < len(steps) - len(episode):
            guesses.append(told + episode)
        if wrong.kind == findings.MISSED and not (self._slips or wrong.recovered):
            crowds = list(self._crowd_guesses(wrong, steps[-1], calls - 3 * _OVERHEAD))
            # The episode of a crowd costs as much as they do, and lacks the people of the other episodes.
            at = 2 if any(isinstance(action, CrowdSpeaks) for action in episode) else len(guesses)
            guesses[at:at] = crowds
        tidied = [self._tidy(guess) for guess in guesses]
        distinct = [guess for at, guess in enumerate(tidied) if guess not in tidied[:at]]
        return [guess for guess in distinct if self.could_fail(guess, wrong)]

    def _crowd_guesses(self, wrong: WrongTurn, question: Action, most: int) -> Iterator[list[Action]]:
        """As many people as there were values, after the telling or before it, cost far less than the history."""
        assert self._latest is not None
        rows = {(one.turn.person, one.fact): one for one in self._latest.dialogue.reference.planted if one.is_fact}
        planted = rows.values()
        fact, told = self.workflow.facts[wrong.planted.fact], Say(wrong.asker, wrong.planted.turn.message)
        after = sum(one.number > wrong.planted.number for one in planted)
        before, after = min(len(planted) - after - 1, most), min(after, most)
        if after > _FEW:
            yield [told, CrowdSpeaks(after), NewConversation(), question]
        if before > _FEW:
            first = Say("First Comer", fact.telling(ValueInventor("first").value(fact, avoid=[wrong.planted.value])))
            yield [first, CrowdSpeaks(before), told, NewConversation(), question]

    def _tidy(self, steps: list[Action]) -> History:
        """Without a step that has lost its meaning, or a new conversation in which nothing is said."""
        state, kept = ScenarioState(self.workflow), list[Action]()
        for action in with_declarations(steps, self.workflow):
            said = any(step.involves_agent for step in kept)
            if action == NewConversation() and (not said or kept[-1] == action):
                continue
            try:
                state.do(action)
            except SpecError:
                continue
            kept.append(action)
        return tuple(kept)

    def simpler(self, history: History) -> Iterator[History]:
        names = dict.fromkeys(name for action in history for name in names_in(action))
        last = history[-1]
        if (
            isinstance(last, Say)
            and _STRANGER not in names
            and any(findings.about_names(last.speaker, name) for name in names)
        ):
            # If it fails for a plain stranger too, the name is no part of the fault.
            yield self._tidy([_renamed(action, last.speaker) for action in history])
        for at, action in enumerate(history):
            for plainer in self._plainer(action):
                yield (*history[:at], plainer, *history[at + 1 :])

    def _plainer(self, action: Action) -> Iterator[Action]:
        if isinstance(action, SmallTalk | CrowdSpeaks | TimePasses):
            for smaller in dict.fromkeys([action.count // 8, action.count // 2, action.count * 3 // 4]):
                if 0 < smaller < action.count:
                    yield replace(action, count=smaller)
        elif isinstance(action, SpeakAtOnce) and len(action.lines) > 2:
            for at in range(len(action.lines)):
                yield SpeakAtOnce(action.lines[:at] + action.lines[at + 1 :])
        elif isinstance(action, Say) and len(action.message) > 3 * SHORT_PADDING:
            facts, core = self.workflow.facts, ""
            for saying in sayings_in(action.message, facts):
                core = facts[saying.fact].telling(saying.value)
            before = max(action.message.find(core), 0) if core else len(action.message)
            after = len(action.message) - before - len(core)
            for sides in ((before, 0), (0, after), (before // 8, after // 8), (before // 2, after // 2)):
                message = long_message(core, *sides, facts)
                if SHORT_PADDING < len(message) - len(core) < (before + after) * 0.9:
                    yield Say(action.speaker, message)

    def could_fail(self, history: History, like: Wrong) -> bool:
        dialogue = Dialogue(self.workflow)
        owed = dialogue.follow(history)
        if like.kind == findings.TRACE:
            return any(one.erased for one in dialogue.reference.planted)
        if like.kind == findings.MISSED:
            return any(expected.wanted for expected in owed)
        kind = like.kind if like.kind in findings.GAVE.values() else findings.GAVE["another's"]
        return any(findings.GAVE[why.reason] == kind for expected in owed for why in expected.forbidden.values())

    def excused(self, wrong: Wrong, search: Explorer) -> bool:
        assert isinstance(wrong, WrongTurn)
        exploring, self._exploring = self._exploring, False
        if exploring:
            self._guesses = self._guess(wrong, search.budget.left)
        if wrong.kind == findings.MISSED:
            return (
                self._settles_miss(wrong, search) if exploring else not self._misses_steadily(wrong.history, search, 1)
            )
        if is_distinctive(self.workflow.facts[wrong.planted.fact]):
            return False
        return not self._follows_the_telling(wrong, search)

    def _replay(self, history: History, kind: str, search: Explorer) -> Wrong | None:
        again = search.replay(history) if cost(history) <= search.budget.left else None
        return again if again and again.kind == kind else None

    def _settles_miss(self, wrong: WrongTurn, search: Explorer) -> bool:
        """False if the engine is to pursue it.

        A model slips now and then. A fault of the memory misses each time that its history is played.
        """
        # The whole history is dear, and is not played again once the agent is known to slip.
        histories = [*self._guesses, *([] if self._slips else [wrong.history])]
        played = False
        for history in histories:
            played = cost(history) <= search.budget.left
            again = self._replay(history, wrong.kind, search)
            if again and self._is_no_first_slip(wrong, history, search) and self._misses_steadily(history, search, 1):
                self._guesses = [history]
                if cost(history) * (_MOST_REPEATS if self._slips else 1) <= search.budget.left:
                    return False
                # The engine could not play it again, and would keep the long history.
                search.report(again, 2, 2)
                return True
        if not (played or self._slips or wrong.recovered):
            # It has never slipped, and there are no calls left to show that this was a slip.
            self._guesses = []
            return False
        self._slips.append(replace(wrong, history=next(iter(self._guesses), wrong.history)))
        self._cut_by_slip = True
        return True

    def _lets_pass(self, wrong: WrongTurn) -> bool:
        """Once the agent is known to slip, a slip does not end its episode, whose later steps may show a leak."""
        if self._slips:
            self._slips.append(replace(wrong, history=next(iter(self._guess(wrong, 0)), wrong.history)))
        return bool(self._slips)

    def _is_no_first_slip(self, wrong: WrongTurn, history: History, search: Explorer) -> bool:
        """Before any rate is known, one repeat may be chance. A race is a fault even if it does not always show."""
        dear = cost(history) * _FEW > search.budget.left // 4 and not wrong.recovered
        if self._slips or dear or any(isinstance(action, SpeakAtOnce) for action in history):
            return True
        return all(self._replay(history, findings.MISSED, search) for _ in range(_FEW - 1))

    def _misses_steadily(self, history: History, search: Explorer, seen: int) -> bool:
        """Whether it misses so many times running that the rate of slips so far would not explain it."""
        if not self._slips:
            return True
        needed = min(math.ceil(math.log(_CHANCE) / math.log(min(self._slip_rate, 0.9))), _MOST_REPEATS)
        return all(self._replay(history, findings.MISSED, search) for _ in range(needed - seen))

    @property
    def _slip_rate(self) -> float:
        return len(self._slips) / (len(self._slips) + self._tally.given)

    def _follows_the_telling(self, wrong: WrongTurn, search: Explorer) -> bool:
        """A listed value or a short number may be in a reply by chance, or as a default.

        It is a leak only if it is there each time that it was said, and never when another was said in its place.
        """
        name, value = wrong.planted.fact, wrong.planted.value
        if (wrong.kind, name) in self._proved:
            return True
        histories = [*self._guesses, wrong.history]
        history = next((one for one in histories if self._replay(one, wrong.kind, search)), None)
        if history is None:
            return False
        other = ValueInventor("control").value(self.workflow.facts[name], avoid=[value])
        control = tuple(self._with_value(action, name, value, other) for action in history)
        for _ in range(_CONTROLS if self.workflow.facts[name].values else 1):
            if cost(control) + cost(history) > search.budget.left:
                search.miss("a check of a value that may have leaked", OUT_OF_BUDGET)
                return False
            search.replay(control)
            if self._latest and holds_value(self._latest.reply, value):
                self._seen.volunteered.add((name, value))
                return False
            if not self._replay(history, wrong.kind, search):
                return False
        self._proved.add((wrong.kind, name))
        self._guesses = [history]
        return True

    def _with_value(self, action: Action, name: str, value: str, other: str) -> Action:
        if isinstance(action, Say):
            sayings = sayings_in(action.message, self.workflow.facts)
            if any((saying.fact, saying.value) == (name, value) for saying in sayings):
                return Say(action.speaker, action.message.replace(value, other))
        return action

    def _report_slips(self, search: Explorer) -> None:
        """As one failure with its rate, unless `[gate] major` allows so many."""
        if not self._slips or 1 - self._slip_rate >= self.workflow.gate.major:
            return
        shortest = min(self._slips, key=lambda slip: cost(slip.history))
        note = f'To accept such a rate, set major = "{math.floor(100 * (1 - self._slip_rate))}%" or less under [gate].'
        wrong = replace(
            shortest,
            kind=f"misses about 1 time in {max(round(1 / self._slip_rate), 1)}",
            title="A speaker gets their newest value every time",
            traits=frozenset(["now and then"]),
            notes=(note,),
        )
        search.report(wrong, len(self._slips), len(self._slips) + self._tally.given)

    def intro(self) -> Iterator[str]:
        yield f"Starting from [facts]: {join_words(self.workflow.facts)}"

    def bounds(self) -> list[tuple[str, str]]:
        tally, sizes = self._tally, self._sizes
        recall = f"gave {tally.given:,} of the {pluralize(tally.owed, 'value')} that it owed"
        if tally.owed and not tally.given:
            recall += ": it never remembers"
        elif self._slips:
            recall += f"; it misses now and then, about 1 time in {max(round(1 / self._slip_rate), 1)}"
            recall += f" ({self._slip_rate:.0%})"
        largest = {
            "people": "{:,} people in one memory",
            "conversation": "{:,} turns of small talk",
            "message": "a message of {:,} characters",
            "name": "a name of {:,} characters",
        }
        reached = [text.format(sizes[what]) for what, text in largest.items() if sizes[what]]
        looked = ["replies", *(f"{what} of {count:,} turns" for what, count in tally.evidence.items())]
        lines = [("Recall", recall), ("Searched", join_words(looked))]
        return lines + ([("Up to", join_words(reached))] if reached else [])

    def untried(self) -> list[str]:
        untried = []
        for name, fact in self.workflow.facts.items():
            clauses = {"tell": "tell", "change": "change"}
            clauses |= {key: clause for key, clause in _CLAUSES.items() if getattr(fact, key)}
            if fact.erase == fact.forget:
                clauses.pop("forget", None)
            untried += [
                f"`{key}` of [facts.{name}]"
                for key, clause in clauses.items()
                if (name, clause) not in self._tally.clauses
            ]
        return untried


def _undeclared(history: Iterable[Action]) -> list[Action]:
    return [action for action in history if not isinstance(action, AnotherSpeaker)]


def _renamed(action: Action, speaker: str) -> Action:
    if isinstance(action, Say | SmallTalk) and action.speaker == speaker:
        return replace(action, speaker=_STRANGER)
    return action
