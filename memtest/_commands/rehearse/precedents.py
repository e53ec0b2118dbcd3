"""Comparing two listings of a memory, in whatever order they come."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from memtest._commands.rehearse.findings import Cause, Difference, Harm
from memtest._commands.rehearse.snapshot import ListedPrecedent
from memtest._conversations.matching import holds_value
from memtest._core.agents import Precedent
from memtest._core.events import Held
from memtest._core.fields import to_field_type
from memtest._core.values import Money, format_value, same, to_json
from memtest._core.words import field_label, fold
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._workflows.config import Workflow

LOST = Cause(Harm.PRECEDENTS, "precedents are lost", ": {}")
DOUBLED = Cause(Harm.PRECEDENTS, "precedents are doubled", ": {}")
REVIVED = Cause(Harm.PRECEDENTS, "withdrawn precedents are revived", ": {}")
_RENAMED = Cause(Harm.PRECEDENTS, "precedents are lost, and are back under other names", ": {}")
_ADDED = Cause(Harm.PRECEDENTS, "precedents that were not in force are revived or added", ": {}")


def saved_listing(
    held: Sequence[Held], workflow: Workflow, taught: Mapping[str, Precedent]
) -> tuple[ListedPrecedent, ...]:
    """A listing without the agent's own bookkeeping, such as ids and schema numbers, which an upgrade may change."""
    kinds, listing = workflow.precedent, []
    for entry in held:
        fields = {key: value for key, value in entry.fields.items() if not kinds or key in kinds or key == "by"}
        meant = taught[entry.name].fields if entry.name in taught else {}
        untyped = [key for key in meant if key in fields and key in kinds and not _is_typed(fields[key], workflow, key)]
        listing.append(ListedPrecedent(entry.name, fields, {key: meant[key] for key in untyped}))
    return tuple(listing)


def entry_text(entry: ListedPrecedent | Held) -> str:
    """All that an entry holds, at any depth and without its keys."""
    texts, pending = [entry.name], list(to_json(entry.fields).values())
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif value is not None:
            texts.append(str(value))
    return "\n".join(texts)


def as_reference(scope: Scope, precedents: Iterable[ListedPrecedent | Precedent]) -> ReferenceMemory:
    """For finding rivals among what an agent holds, whoever taught it: a listing need not name the teacher."""
    anyone_teaches = scope.model_copy(update={"taught_by": ()})
    return ReferenceMemory(anyone_teaches, (Precedent(entry.name, "", dict(entry.fields)) for entry in precedents))


def _is_typed(value: object, workflow: Workflow, key: str) -> bool:
    try:
        to_field_type(value, workflow.precedent[key])
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class PrecedentComparator:
    workflow: Workflow
    listed: Collection[str]
    """The fields that the old release listed for some precedent. Other fields are not compared."""

    def differences(
        self, before: Sequence[ListedPrecedent], after: Sequence[Held], withdrawn: Collection[str] = ()
    ) -> Iterator[Difference]:
        unmatched: defaultdict[str, list[Held]] = defaultdict(list)
        for entry in after:
            unmatched[fold(entry.name)].append(entry)
        # Exact matches first, so that of two precedents with one name each finds its own.
        changed = [old for old in before if not self._take_equal(old, unmatched[fold(old.name)])]
        lost = []
        for old in changed:
            if others := unmatched[fold(old.name)]:
                yield from self._changes(old, others.pop(0))
            else:
                lost.append(old)
        extras = [entry for entries in unmatched.values() for entry in entries]
        if not self.workflow.precedent:
            lost, extras = _without_renamed(lost, extras)
        yield from self._lost_and_added(before, lost, extras, {fold(name) for name in withdrawn})

    def _take_equal(self, old: ListedPrecedent, candidates: list[Held]) -> bool:
        for place, new in enumerate(candidates):
            if old.fields == new.fields or not any(self._changes(old, new)):
                del candidates[place]
                return True
        return False

    def _lost_and_added(
        self, before: Sequence[ListedPrecedent], lost: list[ListedPrecedent], extras: list[Held], withdrawn: set[str]
    ) -> Iterator[Difference]:
        names = {fold(old.name) for old in before} if extras else set()
        contents = {self._content(old.fields): old for old in before} if extras else {}
        missing = {id(old): old for old in lost}
        for new in extras:
            example = [("Precedent", f'"{new.name}"'), ("Now", new.fields)]
            twin = contents.get(self._content(new.fields))
            if fold(new.name) in names:
                yield Difference(DOUBLED, new.name, example)
            elif fold(new.name) in withdrawn:
                yield Difference(REVIVED, new.name, example)
            elif twin is None:
                yield Difference(_ADDED, new.name, example)
            else:
                cause = _RENAMED if missing.pop(id(twin), None) else DOUBLED
                yield Difference(cause, twin.name, [*example, ("Copy of", f'"{twin.name}"')])
        left = f"{len(before) - len(lost):,} of {len(before):,} are left"
        for old in missing.values():
            yield Difference(LOST, old.name, [("Precedent", f'"{old.name}"'), ("Was", old.fields), ("Memory", left)])

    def _content(self, fields: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(fold(format_value(fields.get(name))) for name in self.listed)

    def _changes(self, old: ListedPrecedent, new: Held) -> Iterator[Difference]:
        for name in self.listed:
            was, now = (None if value == "" else value for value in (old.fields.get(name), new.fields.get(name)))
            alike = same(was, now)
            if (alike and was == now) or (name in old.taught and same(old.taught[name], now)):
                continue
            if now is None and not self.workflow.precedent and _is_under_another_key(was, new):
                continue
            label = "the teacher" if name == "by" else field_label(name)
            example: list[tuple[str, object]] = [("Precedent", f'"{old.name}"')]
            for when, value in (("Was", was), ("Now", now)):
                example.append((when, "nothing" if value is None else {name: value}))
            if alike:
                cause = Cause(Harm.WARNING, f"{label} changed (letter case or spacing)", " in {}")
            elif now is None:
                cause = Cause(Harm.PRECEDENTS, f"{label} is gone", " from {}")
                for key, value in new.fields.items():
                    if key not in old.fields and to_json(was) == to_json(value):
                        example.append(("Renamed?", f"its value is now listed as {key}"))
                        break
            elif was is None:
                harm = Harm.WARNING if self._is_free_text(name) else Harm.PRECEDENTS
                cause = Cause(harm, f"{label} is filled in", " for {} that had none")
            else:
                likely = _likely_cause(old.taught.get(name, was), now)
                cause = Cause(Harm.PRECEDENTS, f"{label} changed{likely}", " in {}")
            yield Difference(cause, old.name, example)

    def _is_free_text(self, name: str) -> bool:
        """Free text that no case is matched on."""
        return self.workflow.precedent.get(name) == "text" and (
            name not in self.workflow.fields or bool(self.workflow.varying_type("precedent", name))
        )


def _without_renamed(lost: list[ListedPrecedent], extras: list[Held]) -> tuple[list[ListedPrecedent], list[Held]]:
    """With no [precedent], an entry's name is the agent's own business. It is kept if another has all its values."""
    holders: defaultdict[str, set[int]] = defaultdict(set)
    for place, entry in enumerate(extras):
        for line in entry_text(Held("", entry.fields)).splitlines():
            holders[line].add(place)
    left, missing = set(range(len(extras))), []
    for old in lost:
        places = [holders[line] for line in entry_text(Held("", old.fields)).splitlines() if line]
        if places and (twins := set.intersection(*sorted([*places, left], key=len))):
            left.remove(min(twins))
        else:
            missing.append(old)
    return missing, [extras[place] for place in sorted(left)]


def _is_under_another_key(value: object, entry: Held) -> bool:
    """With no [precedent], the keys are the agent's own business."""
    parts = entry_text(Held("", {"": value})).split("\n")
    return all(holds_value(entry_text(entry), part) for part in parts if fold(part))


def _likely_cause(was: object, now: object) -> str:
    """The likely mistake. The words hold no value, so that all precedents with that mistake form one finding."""
    if isinstance(was, Money) and isinstance(now, Money):
        return " (another currency)" if was.currency != now.currency else _likely_cause(was.amount, now.amount)
    if isinstance(was, Decimal) and isinstance(now, Decimal):
        for factor in (10, 100, 1000):
            if was and abs(now - was * factor) <= abs(was * factor) / 100_000:
                return f" (units: {factor:,} times as large)"
            if was and abs(now * factor - was) <= abs(was) / 100_000:
                return f" (units: {factor:,} times as small)"
        return " (rounded)" if abs(now - was) <= 1 else ""
    if isinstance(was, date) and isinstance(now, date):
        if (was.year, was.month, was.day) == (now.year, now.day, now.month):
            return " (day and month swapped)"
        return " (one day off)" if abs((now - was).days) == 1 else ""
    if isinstance(was, str) and isinstance(now, str):
        return " (cut short)" if was.startswith(now.rstrip(".… ")) else ""
    return "" if type(was) is type(now) else " (another type)"
