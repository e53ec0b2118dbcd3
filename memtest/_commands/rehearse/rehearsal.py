"""Loading each saved memory into today's agent, upgrading it, and looking for whatever has changed.

Each memory is loaded and upgraded. Its listing and its answers are compared with the saved ones. It is upgraded again,
which must change nothing, and then the write checks teach and withdraw. All this is repeated with restarts.

A crash is a finding only if it comes after the first upgrade, and the agent does not crash on the same precedents
when they are taught anew. Any other crash, and any time-out, is an obstacle: memtest could not test.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memtest._commands.rehearse import fact_writes, write_checks
from memtest._commands.rehearse.answers import AnswerComparator, agrees, as_question, example_lines, is_judged_by_recall
from memtest._commands.rehearse.fact_listings import FactComparator
from memtest._commands.rehearse.findings import Cause, Difference, DifferenceGroups, Harm, Rehearsal
from memtest._commands.rehearse.precedents import DOUBLED, PrecedentComparator, saved_listing
from memtest._commands.rehearse.replay import ReplaySession, open_replay
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState, Snapshot
from memtest._commands.rehearse.teaching import teach
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Held
from memtest._core.redaction import Redactor, without_credentials
from memtest._core.words import fold, pluralize
from memtest._results.result import Finding
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import Restart, Upgrade
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

LARGE = 5_000
"""A memory with more precedents is loaded only once, and asked only after a restart."""
_MOST_TIMEOUTS = 3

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
    "feedback": "The agent has no feedback() method, so nothing could be taught after the upgrade.",
}

Advance = Callable[[int], None]
"""Called with the number of questions that have just been done, for the progress bar."""


def rehearse(runtime: WorkflowRuntime, snapshot: Snapshot, name: str, drift: float, advance: Advance) -> Rehearsal:
    run = _Rehearser(runtime, snapshot, drift, advance)
    for state in snapshot.states:
        run.rehearse(state)
        # Each may be a time-out, and the rest would wait as long.
        if sum(not traceback for _, traceback in run.obstacles) >= _MOST_TIMEOUTS:
            break
    reasons = [reason for method, reason in _NEEDED.items() if method in run.missing]
    if any(state.held is None for state in snapshot.states):
        reasons.append("The old release had no memories() method, so lost and changed precedents cannot be seen.")
    saved = [(state.held, state.questions, state.write_checks) for state in snapshot.states]
    redactor = Redactor(runtime.workflow.redact).also(saved)
    # One obstacle for each distinct reason.
    stops = [(redactor.text(reason), redactor.text(traceback)) for reason, traceback in dict(run.obstacles).items()]
    stops += [(reason, "") for reason in reasons]
    obstacles = tuple(
        Finding("could-not-test", reason, block=traceback, name=f"Could not test {number}")
        for number, (reason, traceback) in enumerate(stops, 1)
    )
    notes = (*snapshot.notes, *_limits(snapshot, run, runtime.workflow))
    return Rehearsal(name, _facts(runtime, snapshot), tuple(run.groups.findings(redactor)), obstacles, notes)


def comparator_for(runtime: WorkflowRuntime, snapshot: Snapshot) -> PrecedentComparator:
    names = {name for state in snapshot.states for entry in state.held or () for name in entry.fields}
    workflow = runtime.workflow
    if workflow.precedent or not workflow.facts:
        return PrecedentComparator(workflow, sorted(names))
    values = [value for state in snapshot.states for value in state.owners]
    values += [value for fact in workflow.facts.values() for value in fact.values]
    values += [value for state in snapshot.states for question in state.questions for value in question.facts.gives]
    return FactComparator(workflow, sorted(names), {fold(value): value for value in values})


def size_text(size: int, workflow: Workflow) -> str:
    return pluralize(size, "precedent" if workflow.precedent else "item")


def _facts(runtime: WorkflowRuntime, snapshot: Snapshot) -> tuple[tuple[str, str], ...]:
    questions = pluralize(sum(len(state.questions) for state in snapshot.states), "question")
    memories = "1 memory" if len(snapshot.states) == 1 else f"{len(snapshot.states):,} memories"
    facts = [("Agent", without_credentials(runtime.workflow.agent)), ("Snapshot", f"{questions} of {memories}")]
    if runtime.embedder:
        changed = "" if snapshot.embedder in (None, runtime.embedder) else f", and was {snapshot.embedder}"
        facts.append(("Embedder", runtime.embedder + changed))
    return tuple(facts)


def _limits(snapshot: Snapshot, run: "_Rehearser", workflow: Workflow) -> Iterator[str]:
    largest = size_text(max(state.size for state in snapshot.states), workflow)
    yield f"The largest memory holds {largest}. A fault that takes more cannot show."
    if not any(state.write_checks or state.takes_changes for state in snapshot.states):
        seen = "No precedent was seen to settle a question" if workflow.precedent else "No value of [facts] was given"
        yield f"{seen}, so nothing was taught after the upgrade."
    questions = [question for state in snapshot.states for question in state.questions]
    if vague := sum(is_judged_by_recall(question, workflow) for question in questions):
        yield f"{vague:,} of the answers held no known fact, so only their recall and other speakers' values count."
    if run.exports_vary:
        yield "No two exports are alike, so a second upgrade shows only in memories() and the answers."
    if "restart" in run.missing:
        yield "The agent cannot be restarted, so an upgrade that does not last cannot show."
    if snapshot.embedder is None:
        yield "memtest cannot see an agent's own vectors. A change of embedder shows only in answers and recall."


class _Rehearser:
    def __init__(self, runtime: WorkflowRuntime, snapshot: Snapshot, drift: float, advance: Advance) -> None:
        self._runtime, self._snapshot, self._drift, self._advance = runtime, snapshot, drift, advance
        self._workflow, self._comparator = runtime.workflow, comparator_for(runtime, snapshot)
        self.groups = DifferenceGroups()
        self.obstacles: list[tuple[str, str]] = []
        """Each reason, with its traceback if the agent crashed."""
        self.missing: set[str] = set()
        self.exports_vary = False
        self._stage = ""
        self._asking: SavedQuestion | None = None
        self._unreported = 0

    def rehearse(self, state: SavedState) -> None:
        """Once as the upgrade leaves it, and once more after a restart, where only what is new is reported."""
        passes = [False, True] if self._snapshot.restarts else [False]
        seen: set[tuple[str, object]] = set()
        self._unreported = len(state.questions)
        for turn, restart in enumerate(passes[-1:] if state.size > LARGE else passes):
            obstacles = len(self.obstacles)
            for difference in self._run_pass(state, restart):
                key = (difference.cause.name, None if difference.cause.noun == "trial" else difference.subject)
                if not turn:
                    seen.add(key)
                    self.groups.add(difference)
                elif key not in seen:
                    self.groups.add(difference.after_restart())
            if len(self.obstacles) > obstacles:
                break
        self._advance(self._unreported)

    def _run_pass(self, state: SavedState, restart: bool) -> Iterator[Difference]:
        try:
            yield from self._differences(state, restart)
        except CouldNotTest as error:
            if error.traceback and self._stage in _CRASHES and self._works_when_taught(state):
                harm, name = _CRASHES[self._stage]
                example = [("Memory", f"that of {state.questions[0].source}"), ("Crash", str(error))]
                cause = Cause(harm, name, " in {}", "trial", acceptable=False)
                yield Difference(cause, id(state), [*example, ("", _last_frame(error.traceback))])
            else:
                self.obstacles.append((str(error), error.traceback))

    def _works_when_taught(self, state: SavedState) -> bool:
        """A crash is the upgrade's doing only if the agent can do the same with precedents that it is taught anew."""
        taught = write_checks.for_state(state, self._snapshot, self._workflow)
        told = fact_writes.answered_facts(state, self._workflow)[:1]
        questions = [*(check.question for check in taught), *(question for question, _, _ in told)]
        if self._asking:
            questions.append(self._asking)
        try:
            with open_replay(self._runtime, None, self.missing, f"control for {state.questions[0].source}") as session:
                for check in taught:
                    session.trial.do(SetMoment(check.question.at))
                    teach(session.trial, [check.precedent])
                for question, turn, fact in told:
                    session.ask(replace(turn, message=fact.telling(question.facts.gives[0])).case, question.at)
                for question in questions:
                    session.ask(question.case, question.at)
        except CouldNotTest:
            return False
        return bool(taught or told)

    def _differences(self, state: SavedState, restart: bool) -> Iterator[Difference]:
        comparator, harmed, doubled = AnswerComparator(self._workflow, state, self._drift), set[str](), False
        self._stage, self._asking = "load", None
        purpose = "rehearsal with a restart" if restart else "rehearsal"
        with open_replay(self._runtime, state, self.missing, purpose) as session:
            self._upgrade(session, restart)
            if stale := session.trial.store.stale:
                example = [("Made by", state.stored.embedder), ("To do", "upgrade() must retain each stale row again")]
                yield from (Difference(_STALE, name, [("Row", f'"{name}"'), *example]) for name in sorted(stale))
                return
            if (held := session.held()) is not None and state.held is not None:
                for difference in self._comparator.differences(state.held, held, state.withdrawn):
                    if difference.cause.harm is not Harm.WARNING:
                        harmed.add(str(difference.subject))
                    doubled |= difference.cause == DOUBLED
                    yield difference
            untouched = session.fingerprint()
            answers = [self._ask(session, question) for question in state.questions]
            stored = session.fingerprint()
            ask_separately = stored != untouched and len(answers) > 1 and state.size <= LARGE and not state.in_order
            if not ask_separately:
                for question, asked in zip(state.questions, answers, strict=True):
                    yield from comparator.differences(question, asked, harmed)
            self._stage, self._asking = "upgrade again", None
            if stored != untouched:
                held, answers = session.held(), []
            again = self._upgrade_again(session, held, stored) or self._ask_again(
                session, state, [] if restart else answers
            )
            del held
            if again:
                yield again
            else:
                yield from self._check_writes(session, state, restart, doubled)
            self._stage = "close"
        # Asking changes this agent's memory, so each question needs the memory as it was saved.
        for question in state.questions if ask_separately else ():
            with open_replay(self._runtime, replace(state, questions=(question,)), self.missing, purpose) as session:
                self._upgrade(session, restart)
                yield from comparator.differences(question, self._ask(session, question), harmed)

    def _upgrade(self, session: ReplaySession, restart: bool) -> None:
        self._stage = "upgrade"
        session.trial.do(Upgrade())
        self._stage = "read"
        if restart:
            session.trial.do(Restart())

    def _ask(self, session: ReplaySession, question: SavedQuestion) -> Asked:
        self._asking = question
        asked = session.ask(question.case, question.at)
        if self._unreported:
            self._unreported -= 1
            self._advance(1)
        return asked

    def _upgrade_again(self, session: ReplaySession, held: Sequence[Held] | None, stored: bytes) -> Difference | None:
        session.trial.do(Upgrade())
        if held is not None:
            for difference in self._comparator.differences(
                saved_listing(held, self._workflow, {}), session.held() or ()
            ):
                return Difference(_AGAIN, object(), [("Change", difference.cause.name), *difference.example])
        if stored == (now := session.fingerprint()):
            return None
        if now != session.fingerprint():
            self.exports_vary = True
            return None
        return Difference(_AGAIN, object(), [("Change", "what is stored differs, though memories() is the same")])

    def _ask_again(self, session: ReplaySession, state: SavedState, answers: Sequence[Asked]) -> Difference | None:
        """Finds a second upgrade's damage to what neither the export nor the listing shows, such as an index."""
        for question, first in zip(state.questions, answers, strict=False):
            facts = question.facts
            if not agrees(question, first, self._workflow):
                # That is the first upgrade's doing, and is already reported.
                facts = replace(facts, gives=(), withholds=())
            was = as_question(question.source, question.at, first, facts)
            if not agrees(was, asked := self._ask(session, question), self._workflow):
                return Difference(_AGAIN, object(), example_lines(was, asked, self._workflow))
        return None

    def _check_writes(
        self, session: ReplaySession, state: SavedState, restart: bool, doubled: bool
    ) -> Iterator[Difference]:
        self._stage, self._asking = "write", None
        if state.takes_changes:
            yield from fact_writes.change_and_forget(session, state, restart)
            yield from filter(None, [self._upgrade_after_write(session, state, "after a fact was changed")])
        if not (taught := write_checks.for_state(state, self._snapshot, self._workflow)):
            return
        yield from write_checks.teach_again(session, taught, self._comparator, restart)
        # Now it holds rows of both releases, as it will when a deployment is repeated.
        if again := self._upgrade_after_write(session, state, "after a new precedent was taught"):
            yield again
            return
        self._stage = "write"
        # Withdrawing a doubled precedent would leave its copy, and the doubling is already reported.
        if state.write_checks and not doubled:
            faults, _ = write_checks.withdraw_old(session, state.write_checks[0], self._comparator, restart)
            yield from faults
            if not faults and (again := self._upgrade_after_write(session, state, "after a withdrawal")):
                yield again

    def _upgrade_after_write(self, session: ReplaySession, state: SavedState, when: str) -> Difference | None:
        self._stage = "upgrade again"
        again = self._upgrade_again(session, session.held(), session.fingerprint()) if state.size <= LARGE else None
        return again and replace(again, example=[("When", when), *again.example])


def _last_frame(traceback: str) -> str:
    return next((line.strip() for line in reversed(traceback.splitlines()) if line.startswith('  File "')), "")
