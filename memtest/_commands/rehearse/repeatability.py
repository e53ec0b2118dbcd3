"""Replaying a new snapshot on the release that made it. What that release cannot repeat would only be a false alarm."""

from dataclasses import replace

from memtest._commands.rehearse import write_checks
from memtest._commands.rehearse.answers import agrees
from memtest._commands.rehearse.precedents import PrecedentComparator
from memtest._commands.rehearse.rehearsal import LARGE, comparator_for
from memtest._commands.rehearse.replay import ReplaySession, open_replay
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState, Snapshot, WriteCheck
from memtest._core.errors import CouldNotTest, MissingMethod
from memtest._core.words import pluralize
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.runtime import WorkflowRuntime


def keep_repeatable(runtime: WorkflowRuntime, snapshot: Snapshot) -> Snapshot:
    audit = _RepeatabilityCheck(runtime, comparator_for(runtime, snapshot))
    try:
        states = tuple(state for state in map(audit.keep_repeatable, snapshot.states) if state.questions)
    except MissingMethod as error:
        if error.method != "import_memory":
            raise
        note = "The old release has no import_memory(), so nothing shows that it would repeat its own answers."
        return replace(snapshot, notes=(*snapshot.notes, note))
    if not states:
        raise CouldNotTest("The old release repeated none of its answers from its saved memory. Nothing was written.")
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
        doubtful = self._changed_answers(state)
        # Asking may change the memory, or crash the trial, so each doubt is settled on a memory of its own.
        if state.size <= LARGE:
            doubtful = [
                question for question in doubtful if self._changed_answers(replace(state, questions=(question,)))
            ]
        self.unrepeated += doubtful
        left_out = set(map(id, doubtful))
        questions = tuple(question for question in state.questions if id(question) not in left_out)
        taught = [check for check in state.write_checks if id(check.question) not in left_out]
        return replace(state, questions=questions, write_checks=self._passing_checks(state, taught))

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
