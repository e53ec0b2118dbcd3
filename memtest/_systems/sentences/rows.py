"""The Then sentences about the rows of an outside system."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast, get_args

from memtest._core.errors import CheckFailed, SpecError
from memtest._core.events import Evidence, Trace
from memtest._core.steps import Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, format_fields, format_value
from memtest._core.words import MOST_LINES, field_label, fold, labelled_lines, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import Changed, observed_rows, since_last_check
from memtest._systems.row_matching import ExpectedCell, RowPattern, candidate_rows, cell_fits, pair_rows
from memtest._systems.row_tables import SYSTEM, for_first_system, read_system, read_table_rows, write_rows
from memtest._systems.sentences.filling import Fill, SetAvailable
from memtest._systems.steps import WorldCheck, is_work, may_have_effects, world_of

Holding: TypeAlias = Literal["contains", "contains exactly", "does not contain", "shows in order"]


@dataclass(frozen=True)
class SystemCheck(WorldCheck):
    system: str

    def resolve(self, state: ScenarioState) -> Check:
        super().resolve(state)
        since = 0
        for position, action in enumerate(state.actions):
            if isinstance(action, Fill) and action.system == self.system and action.how == "changes to":
                since = position
        state.require(
            any(map(is_work, state.actions[since:])),
            f'The scenario has just replaced the rows of the "{self.system}", so this step would check only those.',
            "Move it above that step.",
        )
        self._require_reach(state, since)
        return self

    def _require_reach(self, state: ScenarioState, since: int) -> None:
        """Some action from position `since` on must have been able to write to the system."""
        begun, down, reached = False, False, False
        for at, action in enumerate(state.actions):
            begun |= may_have_effects(action)
            if isinstance(action, SetAvailable) and action.system == self.system:
                down = not action.available
            reached |= at >= since and begun and not down and is_work(action)
        state.require(
            reached,
            f'The "{self.system}" was unavailable all the while, so nothing could have changed it.',
            "Check a system that the agent can write to.",
            self.system,
        )

    def gather(self, trial: TrialRun) -> None:
        world_of(trial).check_effects(thorough=True)
        world_of(trial).effects_checked = True


@dataclass(frozen=True)
class SystemHolds(SystemCheck):
    how: Holding
    rows: tuple[RowPattern, ...]

    def gather(self, trial: TrialRun) -> None:
        super().gather(trial)
        world_of(trial).observe(self.system)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        rows = observed_rows(trace)
        candidates = candidate_rows(self.rows, rows)
        name = f'the "{self.system}"'
        if self.how == "does not contain":
            if found := sorted({at for fitting in candidates for at in fitting}):
                lines = labelled_lines("Found", [_row_text(at, rows[at]) for at in found])
                raise CheckFailed(f"no such row in {name}", pluralize(len(found), "such row"), lines)
            return "observed"
        paired = pair_rows(candidates)
        missing = [pattern for at, pattern in enumerate(self.rows) if at not in paired]
        spare = sorted(set(range(len(rows))) - set(paired.values()))
        exactly = self.how == "contains exactly"
        if missing or (exactly and spare):
            counts = {"as expected": len(paired), "missing": len(missing), "unexpected": len(spare) if exactly else 0}
            raise CheckFailed(
                f"{'exactly ' if exactly else ''}{pluralize(len(self.rows), 'such row')} in {name}",
                ", ".join(f"{count:,} {what}" for what, count in counts.items() if count),
                _difference(missing, {at: rows[at] for at in spare}, exactly),
            )
        if self.how == "shows in order":
            _require_order(self, candidates, rows)
        return "observed"


@dataclass(frozen=True)
class IsEmpty(SystemCheck):
    def gather(self, trial: TrialRun) -> None:
        super().gather(trial)
        world_of(trial).observe(self.system)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        if rows := observed_rows(trace):
            lines = labelled_lines("Unexpected", [_row_text(at, row) for at, row in enumerate(rows)])
            raise CheckFailed(f'no rows in the "{self.system}"', pluralize(len(rows), "row"), lines)
        return "observed"


@dataclass(frozen=True)
class IsUnchanged(SystemCheck):
    def resolve(self, state: ScenarioState) -> Check:
        WorldCheck.resolve(self, state)
        state.require(
            any(map(is_work, state.recent)),
            "Since the last Then, no step has let the agent or its tools do anything, so this check cannot fail.",
            "Move it up, below the step that it is about.",
        )
        self._require_reach(state, state.recent_start)
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        """A change that was undone still counts: others may have acted on it meanwhile."""
        events = [entry.event for entry in since_last_check(trace)]
        if changes := [event for event in events if isinstance(event, Changed) and event.system == self.system]:
            lines = labelled_lines("Change", [Changed.describe(change) for change in changes])
            raise CheckFailed(f'no change to the "{self.system}"', pluralize(len(changes), "change"), lines)
        return "observed"


def _require_order(check: SystemHolds, candidates: Sequence[list[int]], rows: Sequence[Fields]) -> None:
    """Each expected row is held to the first row that fits it, so a payment before its approval cannot hide."""
    taken: dict[int, None] = {}
    rest = {id(fitting): iter(fitting) for fitting in candidates}
    for number, fitting in enumerate(candidates):
        last = next(reversed(taken), -1)
        at = next((row for row in rest[id(fitting)] if row not in taken), fitting[0])
        if at <= last:
            raise CheckFailed(
                f"{format_fields(check.rows[number - 1])} before {format_fields(check.rows[number])}",
                f'the other order in the "{check.system}"',
                [("First", _row_text(at, rows[at])), ("Then", _row_text(last, rows[last]))],
            )
        taken[at] = None


def _difference(missing: Sequence[RowPattern], spare: dict[int, Fields], exactly: bool) -> list[tuple[str, str]]:
    """Each missing row beside the spare row that is most like it."""
    lines = []
    for pattern in missing[:MOST_LINES]:
        lines.append(("Missing", format_fields(pattern)))
        at = min(spare, key=lambda position: len(list(_misfits(pattern, spare[position]))), default=None)
        if at is not None and len(wrong := list(_misfits(pattern, spare[at]))) < len(pattern):
            lines.append(("Nearest", f"{_row_text(at, spare.pop(at))} ({'; '.join(wrong)})"))
    if len(missing) > MOST_LINES:
        lines.append(("Missing", f"and {len(missing) - MOST_LINES:,} more"))
    label = "Unexpected" if exactly else "Other"
    return lines + labelled_lines(label, [_row_text(at, row) for at, row in spare.items()])


def _misfits(pattern: RowPattern, row: Fields) -> Iterator[str]:
    for column, wanted in pattern.items():
        if not cell_fits(wanted, row.get(column)):
            found = format_value(row.get(column, ExpectedCell.MISSING))
            yield f"{field_label(column)} is {found}, not {format_value(wanted)}"


def _row_text(at: int, row: Fields) -> str:
    return f"row {at + 1}: {format_fields(row)}"


def _checked_system(step: MatchedStep[SystemsWorkflow]) -> str:
    system = read_system(step)
    if not step.workflow.tools:
        raise SpecError(
            f'This workflow has no tools, so nothing can change the "{system}".', "Declare them in memtest.toml."
        )
    return system


def _read_holds(step: MatchedStep[SystemsWorkflow]) -> SystemHolds:
    system, how = _checked_system(step), cast(Holding, fold(step["how"]))
    rows = read_table_rows(step, system, expected=True)
    if how == "shows in order" and all(row == rows[0] for row in rows):
        raise SpecError("An order needs two rows that differ.", 'Add a row, or write "contains".', at=step["how"])
    return SystemHolds(system, how, tuple(rows))


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        SystemHolds,
        ('the "SYSTEM" contains / contains exactly / does not contain / shows in order:',),
        f"Checks a system's rows, in the columns named. A cell may be {ExpectedCell.FILLED} or {ExpectedCell.MISSING}.",
        rf"{SYSTEM} (?P<how>{'|'.join(get_args(Holding))})",
        _read_holds,
        lambda step, w: write_rows(step.system, step.how, step.rows, w),
        for_first_system(lambda system, row: [SystemHolds(system, "contains exactly", (row,))], checks=True),
    ),
    Phrase(
        IsEmpty,
        ('the "SYSTEM" is empty',),
        "Checks that a system has no rows.",
        rf"{SYSTEM} is empty",
        lambda step: IsEmpty(_checked_system(step)),
        lambda check, _: Sentence(f"the {quote(check.system)} is empty"),
        for_first_system(lambda system, _: [IsEmpty(system)], checks=True),
    ),
    Phrase(
        IsUnchanged,
        ('the "SYSTEM" is unchanged',),
        "Checks that only the scenario itself has written to a system, in all the steps since the last Then.",
        rf"{SYSTEM} is unchanged",
        lambda step: IsUnchanged(_checked_system(step)),
        lambda check, _: Sentence(f"the {quote(check.system)} is unchanged"),
        for_first_system(lambda system, _: [IsUnchanged(system)], checks=True),
    ),
)
