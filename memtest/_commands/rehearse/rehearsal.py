"""Loading each saved memory into today's agent, upgrading it, and looking for whatever has changed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memtest._commands.rehearse import write_checks as lessons
from memtest._commands.rehearse.answers import AnswerComparator, agrees, as_question, example_lines
from memtest._commands.rehearse.differences import Cause, Difference, DifferenceGroups
from memtest._commands.rehearse.findings import Harm, Obstacle, Rehearsal
from memtest._commands.rehearse.precedents import DOUBLED, PrecedentComparator, saved_listing
from memtest._commands.rehearse.replay import ReplaySession, open_replay
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState, Snapshot
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Held
from memtest._core.redaction import Redactor, without_credentials
from memtest._core.words import pluralize
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import Restart, Upgrade
from memtest._workflows.runtime import WorkflowRuntime

LARGE = 5_000
"""A memory with more precedents is loaded only once, and asked only after a restart."""
_MOST_SILENCES = 3

_AGAIN = Cause(Harm.SECOND_UPGRADE, "a second upgrade changes the memory", " in {}", "trial")
_STALE = Cause(Harm.PRECEDENTS, "vectors are not re-embedded", " in {}", "row", acceptable=False)
_CRASHES = {
    "read": (Harm.PRECEDENTS, "precedents are stranded: the agent crashes on what the upgrade left"),
    "upgrade again": (Harm.SECOND_UPGRADE, "a second upgrade crashes"),
    "write": (Harm.WRITES, "a precedent taught after the upgrade cannot be recalled: the agent crashes"),
}
_NEEDED = {
    "upgrade": "The agent has no upgrade() method. If no stored row needs to change, give it one that does nothing.",
    "memories": "The agent has no memories() method, so lost and changed precedents cannot be seen.",
    "export_memory": "The agent has no export_memory() method, so what a second upgrade stores cannot be seen.",
    "teach": "The agent has no teach() method, so nothing could be taught after the upgrade.",
}

Advance = Callable[[int], None]
"""Hears that so many more of the snapshot's questions are done."""


def rehearse(runtime: WorkflowRuntime, snapshot: Snapshot, name: str, drift: float, advance: Advance) -> Rehearsal:
    run = _Rehearser(runtime, snapshot, drift, advance)
    for state in snapshot.states:
        run.rehearse(state)
        # Each may be a time-out, and the rest would wait as long.
        if sum(not obstacle.traceback for obstacle in run.obstacles) >= _MOST_SILENCES:
            break
    reasons = [reason for method, reason in _NEEDED.items() if method in run.missing]
    if any(state.held is None for state in snapshot.states):
        reasons.append("The old release had no memories() method, so lost and changed precedents cannot be seen.")
    saved = [(state.held, state.questions, state.lessons) for state in snapshot.states]
    redactor = Redactor(runtime.workflow.redact).also(saved)
    distinct = {obstacle.reason: obstacle for obstacle in run.obstacles}.values()
    obstacles = [Obstacle(redactor.text(one.reason), redactor.text(one.traceback)) for one in distinct]
    notes = [*snapshot.notes, *_limits(snapshot, run)]
    findings = tuple(run.tally.findings(redactor))
    return Rehearsal(name, _facts(runtime, snapshot), findings, (*obstacles, *map(Obstacle, reasons)), tuple(notes))


def comparator_for(runtime: WorkflowRuntime, snapshot: Snapshot) -> PrecedentComparator:
    names = {name for state in snapshot.states for one in state.held or () for name in one.fields}
    return PrecedentComparator(runtime.workflow, sorted(names))


def _facts(runtime: WorkflowRuntime, snapshot: Snapshot) -> tuple[tuple[str, str], ...]:
    questions = pluralize(sum(len(state.questions) for state in snapshot.states), "question")
    memories = "1 memory" if len(snapshot.states) == 1 else f"{len(snapshot.states):,} memories"
    facts = [("Agent", without_credentials(runtime.workflow.agent)), ("Snapshot", f"{questions} of {memories}")]
    if runtime.embedder:
        changed = "" if snapshot.embedder in (None, runtime.embedder) else f", and was {snapshot.embedder}"
        facts.append(("Embedder", runtime.embedder + changed))
    return tuple(facts)


def _limits(snapshot: Snapshot, run: "_Rehearser") -> Iterator[str]:
    largest = pluralize(max(state.size for state in snapshot.states), "precedent")
    yield f"The largest memory holds {largest}. A fault that takes more cannot show."
    if not any(state.lessons for state in snapshot.states):
        yield "No precedent was seen to settle a question, so nothing was taught after the upgrade."
    if run.unsteady:
        yield "No two exports are alike, so a second upgrade shows only in memories() and the answers."
    if "restart" in run.missing:
        yield "The agent cannot be restarted, so an upgrade that does not last cannot show."
    if snapshot.embedder is None:
        yield "memtest cannot see an agent's own vectors. A change of embedder shows only in answers and recall."


class _Rehearser:
    def __init__(self, runtime: WorkflowRuntime, snapshot: Snapshot, drift: float, advance: Advance) -> None:
        self._runtime, self._snapshot, self._drift, self._advance = runtime, snapshot, drift, advance
        self._workflow, self._comparator = runtime.workflow, comparator_for(runtime, snapshot)
        self.tally = DifferenceGroups()
        self.obstacles: list[Obstacle] = []
        self.missing: set[str] = set()
        self.unsteady = False
        self._stage = ""
        self._asking: SavedQuestion | None = None
        self._owed = 0

    def rehearse(self, state: SavedState) -> None:
        """Once as the upgrade leaves it, and once more after a restart, where only what is new is reported."""
        passes = [False, True] if self._snapshot.restarts else [False]
        seen: set[tuple[str, object]] = set()
        self._owed = len(state.questions)
        for turn, restart in enumerate(passes[-1:] if state.size > LARGE else passes):
            obstacles = len(self.obstacles)
            for one in self._guarded(state, restart):
                key = (one.cause.name, None if one.cause.noun == "trial" else one.subject)
                if not turn:
                    seen.add(key)
                    self.tally.add([one])
                elif key not in seen:
                    self.tally.add([one.after_restart()])
            if len(self.obstacles) > obstacles:
                break
        self._advance(self._owed)

    def _guarded(self, state: SavedState, restart: bool) -> Iterator[Difference]:
        try:
            yield from self._differences(state, restart)
        except CouldNotTest as error:
            if error.traceback and self._stage in _CRASHES and self._sound_when_taught(state):
                harm, name = _CRASHES[self._stage]
                example = [("Memory", f"that of {state.questions[0].source}"), ("Crash", str(error))]
                cause = Cause(harm, name, " in {}", "trial", acceptable=False)
                yield Difference(cause, id(state), [*example, ("", _last_frame(error.traceback))])
            else:
                self.obstacles.append(Obstacle(str(error), error.traceback))

    def _sound_when_taught(self, state: SavedState) -> bool:
        """A crash is the upgrade's doing only if the agent can do the same with precedents that it is taught anew."""
        taught = lessons.for_state(state, self._snapshot, self._workflow)
        questions = [*(one.question for one in taught), *filter(None, [self._asking])]
        try:
            with open_replay(self._runtime, None, self.missing, f"control for {state.questions[0].source}") as session:
                for lesson in taught:
                    session.trial.do(SetMoment(lesson.question.at))
                    session.trial.do(Teach((lesson.precedent,), may_refuse=True))
                for question in questions:
                    session.ask(question.case, question.at)
        except CouldNotTest:
            return False
        return bool(taught)

    def _differences(self, state: SavedState, restart: bool) -> Iterator[Difference]:
        marker, harmed, doubled = AnswerComparator(self._workflow, state, self._drift), set[str](), False
        self._stage, self._asking = "load", None
        purpose = "rehearsal with a restart" if restart else "rehearsal"
        with open_replay(self._runtime, state, self.missing, purpose) as session:
            self._upgrade(session, restart)
            if stale := session.trial.store.stale:
                example = [("Made by", state.stored.embedder), ("To do", "upgrade() must retain each stale row again")]
                yield from (Difference(_STALE, name, [("Row", f'"{name}"'), *example]) for name in sorted(stale))
                return
            if (held := session.held()) is not None and state.held is not None:
                for one in self._comparator.differences(state.held, held, state.withdrawn):
                    harmed.update([str(one.subject)] if one.cause.harm is not Harm.WARNING else [])
                    doubled |= one.cause == DOUBLED
                    yield one
            untouched = session.fingerprint()
            answers = [self._ask(session, question) for question in state.questions]
            stored = session.fingerprint()
            apart = stored != untouched and len(answers) > 1 and state.size <= LARGE
            for question, asked in zip(state.questions, answers, strict=True) if not apart else ():
                yield from marker.differences(question, asked, harmed)
            self._stage, self._asking = "upgrade again", None
            if stored != untouched:
                held, answers = session.held(), []
            again = self._again(session, held, stored) or self._asked_again(session, state, [] if restart else answers)
            del held
            yield from [again] if again else self._writes(session, state, restart, doubled)
            self._stage = "close"
        # Asking changes this agent's memory, so each question needs the memory as it was saved.
        for question in state.questions if apart else ():
            with open_replay(self._runtime, replace(state, questions=(question,)), self.missing, purpose) as session:
                self._upgrade(session, restart)
                yield from marker.differences(question, self._ask(session, question), harmed)

    def _upgrade(self, session: ReplaySession, restart: bool) -> None:
        self._stage = "upgrade"
        session.trial.do(Upgrade())
        self._stage = "read"
        if restart:
            session.trial.do(Restart())

    def _ask(self, session: ReplaySession, question: SavedQuestion) -> Asked:
        self._asking = question
        asked = session.ask(question.case, question.at)
        if self._owed:
            self._owed -= 1
            self._advance(1)
        return asked

    def _again(self, session: ReplaySession, held: Sequence[Held] | None, stored: bytes) -> Difference | None:
        session.trial.do(Upgrade())
        if held is not None:
            for one in self._comparator.differences(saved_listing(held, self._workflow, {}), session.held() or ()):
                return Difference(_AGAIN, object(), [("Change", one.cause.name), *one.example])
        if stored == (now := session.fingerprint()):
            return None
        if now != session.fingerprint():
            self.unsteady = True
            return None
        return Difference(_AGAIN, object(), [("Change", "what is stored differs, though memories() is the same")])

    def _asked_again(self, session: ReplaySession, state: SavedState, answers: Sequence[Asked]) -> Difference | None:
        """For what neither the export nor the listing shows, such as an index."""
        for question, first in zip(state.questions, answers, strict=False):
            was = as_question(question.source, question.at, first)
            if not agrees(was, asked := self._ask(session, question), self._workflow):
                return Difference(_AGAIN, object(), example_lines(was, asked, self._workflow))
        return None

    def _writes(self, session: ReplaySession, state: SavedState, restart: bool, doubled: bool) -> Iterator[Difference]:
        self._stage, self._asking = "write", None
        if not (taught := lessons.for_state(state, self._snapshot, self._workflow)):
            return
        yield from lessons.teach_again(session, taught, self._comparator, restart)
        # Now it holds rows of both releases, as it will when a deployment is repeated.
        if again := self._once_more(session, state, "after a new precedent was taught"):
            yield again
            return
        self._stage = "write"
        # Of two copies one would stay, which says nothing new.
        if state.lessons and not doubled:
            faults, _ = lessons.withdraw_old(session, state.lessons[0], self._comparator, restart)
            yield from faults or filter(None, [self._once_more(session, state, "after a withdrawal")])

    def _once_more(self, session: ReplaySession, state: SavedState, when: str) -> Difference | None:
        self._stage = "upgrade again"
        again = self._again(session, session.held(), session.fingerprint()) if state.size <= LARGE else None
        return again and replace(again, example=[("When", when), *again.example])


def _last_frame(traceback: str) -> str:
    return next((line.strip() for line in reversed(traceback.splitlines()) if line.startswith('  File "')), "")
