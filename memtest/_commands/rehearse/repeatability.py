"""Replaying a new snapshot on the release that made it. What that release cannot repeat would only be a false alarm."""

from dataclasses import replace

from memtest._commands.rehearse import fact_writes, write_checks
from memtest._commands.rehearse.answers import agrees, changed_fields
from memtest._commands.rehearse.precedents import PrecedentComparator
from memtest._commands.rehearse.rehearsal import LARGE, comparator_for
from memtest._commands.rehearse.replay import ReplaySession, open_replay
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState, Snapshot, WriteCheck
from memtest._commands.rehearse.told_facts import changed_facts
from memtest._conversations.turns import turn_of
from memtest._core.errors import CouldNotTest, MissingMethod
from memtest._core.words import join_words, pluralize
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.runtime import WorkflowRuntime

_WORDING_TRIES = 8
_MOST_ROUNDS = 4


def keep_repeatable(runtime: WorkflowRuntime, snapshot: Snapshot) -> Snapshot:
    audit = _RepeatabilityCheck(runtime, comparator_for(runtime, snapshot))
    try:
        snapshot = _with_varying_words(runtime, snapshot)
        states = tuple(state for state in map(audit.keep_repeatable, snapshot.states) if state.questions)
    except MissingMethod as error:
        if error.method != "import_memory":
            raise
        note = "The old release has no import_memory(), so nothing shows that it would repeat its own answers."
        return replace(snapshot, notes=(*snapshot.notes, note))
    if not states:
        raise CouldNotTest(
            "The old release repeated none of its answers from its saved memory. Nothing was written. "
            'If the wording of a field varies, declare it as "free text" under [answer].'
        )
    notes = list(snapshot.notes)
    if audit.unrepeated:
        notes.append(
            f"Left out: {pluralize(len(audit.unrepeated), 'question')} that the old release answers otherwise from its "
            f"saved memory alone, such as {audit.unrepeated[0].source}. Chance, a conversation or an outside system "
            "may play a part, or the export may lack something."
        )
    if not audit.restarts:
        notes.append("The old release's memory did not outlast a restart, so no restart is rehearsed.")
    return replace(snapshot, states=states, restarts=audit.restarts, notes=tuple(notes))


def _with_varying_words(runtime: WorkflowRuntime, snapshot: Snapshot) -> Snapshot:
    """Treat a reply as "free text" if the old release, given the same memory, keeps its facts and not its words."""
    workflow, varying = runtime.workflow, set[str]()
    fixed = [
        name for name, kind in workflow.answer.items() if kind == "text" and not workflow.varying_type("answer", name)
    ]
    turns = [(state, one) for state in snapshot.states for one in state.questions[:1] if turn_of(one.case)]
    # Those with a fact first, since only they show that the memory was there.
    turns.sort(key=lambda pair: (not pair[1].facts.gives, pair[0].size))
    for state, question in turns[:_WORDING_TRIES] if fixed else ():
        with open_replay(runtime, replace(state, questions=(question,)), set(), "wording") as session:
            asked = session.ask(question.case, question.at)
        if question.facts.gives and not any(changed_facts(question, asked, workflow)):
            varying.update(name for name in changed_fields(question, asked, workflow) if name in fixed)
    if not varying:
        return snapshot
    names = tuple(sorted(varying))

    def loosened(question: SavedQuestion) -> SavedQuestion:
        return replace(question, facts=replace(question.facts, reworded=names)) if turn_of(question.case) else question

    states = tuple(replace(state, questions=tuple(map(loosened, state.questions))) for state in snapshot.states)
    note = f'The wording of {join_words(names)} varies, so only its facts count. Declare it as "free text".'
    return replace(snapshot, states=states, notes=(*snapshot.notes, note))


class _RepeatabilityCheck:
    def __init__(self, runtime: WorkflowRuntime, comparator: PrecedentComparator) -> None:
        self._runtime, self._comparator = runtime, comparator
        self.unrepeated: list[SavedQuestion] = []
        self.restarts = True

    def keep_repeatable(self, state: SavedState) -> SavedState:
        with open_replay(self._runtime, state, set(), "round trip") as session:
            if change := self._first_change(session, state):
                raise CouldNotTest(
                    f"The old release does not get its own memory back from import_memory(export_memory()): {change}. "
                    "The export must hold all that is stored."
                )
            session.trial.do(Restart())
            self.restarts &= not self._first_change(session, state)
        doubtful = self._changed_in_order(state) if state.in_order else self._changed_answers(state)
        # Asking may change the memory, or crash the trial, so each doubt is settled on a memory of its own.
        if state.size <= LARGE and not state.in_order:
            doubtful = [
                question for question in doubtful if self._changed_answers(replace(state, questions=(question,)))
            ]
        self.unrepeated += doubtful
        left_out = set(map(id, doubtful))
        questions = tuple(question for question in state.questions if id(question) not in left_out)
        taught = [check for check in state.write_checks if id(check.question) not in left_out]
        state = replace(state, questions=questions)
        if not questions:
            return state
        return replace(
            state, write_checks=self._passing_checks(state, taught), takes_changes=self._takes_changes(state)
        )

    def _changed_in_order(self, state: SavedState) -> list[SavedQuestion]:
        """To leave a question out may change the answers after it, so the rest are asked again."""
        left = state.questions
        for _ in range(_MOST_ROUNDS):
            changed = set(map(id, self._changed_answers(replace(state, questions=left)) if left else ()))
            if not changed:
                kept = set(map(id, left))
                return [question for question in state.questions if id(question) not in kept]
            left = tuple(question for question in left if id(question) not in changed)
        return list(state.questions)

    def _takes_changes(self, state: SavedState) -> bool:
        if not fact_writes.answered_facts(state, self._runtime.workflow):
            return False
        try:
            with open_replay(self._runtime, state, set(), "change of a fact") as session:
                session.trial.do(SetMoment(state.questions[-1].at))
                return not any(fact_writes.change_and_forget(session, state, self.restarts))
        except CouldNotTest:
            return False

    def _first_change(self, session: ReplaySession, state: SavedState) -> str | None:
        changes = self._comparator.differences(state.held or (), session.held() or (), state.withdrawn)
        return next((change.cause.name for change in changes), None)

    def _changed_answers(self, state: SavedState) -> list[SavedQuestion]:
        doubtful, asked = [], 0
        try:
            with open_replay(self._runtime, state, set(), "repeat") as session:
                for question in state.questions:
                    if not agrees(question, session.ask(question.case, question.at), session.workflow):
                        doubtful.append(question)
                    asked += 1
        except CouldNotTest:
            doubtful += state.questions[asked:]
        return doubtful

    def _passing_checks(self, state: SavedState, taught: list[WriteCheck]) -> tuple[WriteCheck, ...]:
        """The write checks that the old release passes, both on an empty memory and on this one."""
        taught = [check for check in taught if self._try_checks(None, [check])]
        return self._try_checks(state, taught) if taught else ()

    def _try_checks(self, state: SavedState | None, taught: list[WriteCheck]) -> tuple[WriteCheck, ...]:
        """The checks, with the first one's answer after its withdrawal filled in. Empty if any of them fails."""
        first, *others = taught
        try:
            with open_replay(self._runtime, state, set(), f"lesson {first.question.source}") as session:
                if list(write_checks.teach_again(session, taught, self._comparator, self.restarts)):
                    return ()
                if state is None:
                    return tuple(taught)
                faults, afterwards = write_checks.withdraw_old(session, first, self._comparator, self.restarts)
        except CouldNotTest:
            return ()
        return () if faults else (replace(first, afterwards=afterwards), *others)
