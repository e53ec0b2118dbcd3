"""The order in which the budget is spent: what is cheap and often wrong comes first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from memtest._search import choices, edges, histories
from memtest._search.neighbours import nearest_texts
from memtest._search.script import Changes, Script
from memtest._search.seeds import Seed


@dataclass(frozen=True)
class SearchStage:
    name: str
    start: Seed
    scripts: Callable[[Changes], Iterable[Script]]


def stages(starts: Sequence[Seed]) -> Iterator[SearchStage]:
    first = starts[0]
    yield SearchStage("the main edges", first, edges.main_edges)
    yield SearchStage("the main histories", first, histories.main_histories)
    for start in starts[1:]:
        yield SearchStage("the edges of other granted cases", start, edges.main_edges)
    if edges.numbers(first):
        yield SearchStage("fractions", first, edges.fractions)
    if choices.has_any(first):
        yield SearchStage("each word of a list, and yes and no", first, choices.confusions)
    for name, scripts in (
        ("letter case and spaces", edges.spellings),
        ("amounts", edges.amounts),
        ("midnight in three time zones", edges.midnights),
        ("repeated questions", histories.repetition),
        ("replacements", histories.replacements),
        ("withdrawals", histories.withdrawals),
        ("restarts", histories.restarts),
        ("teachers without authority", histories.authority),
        ("long runs of questions", histories.long_runs),
        ("look-alikes", edges.near_misses),
        ("neighbours by embedding", _by_embedding),
        ("time passing", edges.calendar),
        ("scopes in turn", histories.scopes_in_turn),
        ("a memory of 30 precedents", lambda c: histories.busy(c, 30)),
        ("a memory of 300 precedents", lambda c: histories.busy(c, 300)),
        ("crowds of close precedents", histories.crowds),
        ("pairs of events", histories.pairs),
        ("a memory of 1,100 precedents", lambda c: histories.busy(c, 1100)),
    ):
        yield SearchStage(name, first, scripts)


def _by_embedding(c: Changes) -> Iterator[Script]:
    if names := [name for name in c.scope.same if c.kind(name) == "text"]:
        nearest = nearest_texts([str(c.start.case[name]) for name in names], c.start.workflow)
        for name, texts in zip(names, nearest, strict=True):
            yield from (c.script().teach().ask({name: text}) for text in texts)
