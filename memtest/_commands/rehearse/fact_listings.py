"""Comparing two listings of a conversational memory by the values that were told, however the rows are arranged."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from memtest._commands.rehearse.findings import Cause, Difference, Harm
from memtest._commands.rehearse.precedents import PrecedentComparator, entry_text
from memtest._commands.rehearse.snapshot import ListedPrecedent
from memtest._commands.rehearse.told_facts import values_among
from memtest._core.events import Held
from memtest._core.words import fold

_LOST = Cause(Harm.PRECEDENTS, "facts are lost", ": {}", "value")
_ADDED = Cause(Harm.PRECEDENTS, "facts are doubled or revived", ": {}", "value")

Entry = TypeVar("Entry", ListedPrecedent, Held)


@dataclass(frozen=True)
class FactComparator(PrecedentComparator):
    """An entry that holds none of the values is compared field by field."""

    values: Mapping[str, str]
    """By their folded spelling."""

    def differences(
        self, before: Sequence[ListedPrecedent], after: Sequence[Held], withdrawn: Collection[str] = ()
    ) -> Iterator[Difference]:
        (was, others_before), (now, others_after) = self._counted(before), self._counted(after)
        for cause, values in ((_LOST, was - now), (_ADDED, now - was)):
            for value in values:
                counts = f"in {was[value]:,} of {len(before):,} entries, and now in {now[value]:,} of {len(after):,}"
                yield Difference(cause, fold(value), [("Value", {"message": value}), ("Was", counts)])
        yield from super().differences(others_before, others_after, withdrawn)

    def _counted(self, listing: Sequence[Entry]) -> tuple[Counter[str], list[Entry]]:
        """How many entries hold each value, and the entries that hold none."""
        counts, others = Counter[str](), []
        for entry in listing:
            if found := values_among(entry_text(entry), self.values):
                counts.update(found)
            else:
                others.append(entry)
        return counts, others
