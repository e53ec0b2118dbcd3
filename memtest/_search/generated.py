"""Random histories, generated and shrunk by Hypothesis, for what the fixed battery did not think of."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import time

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky

from memtest._core import edge_values
from memtest._search.histories import Move
from memtest._search.script import Changes, FieldChanges, Script
from memtest._search.traits import History

_EXAMPLES = 25
_SETTINGS = settings(
    max_examples=_EXAMPLES,
    deadline=None,
    database=None,
    derandomize=False,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
    print_blob=False,
)


class _HistoryFailed(Exception):
    pass


class StopRound(BaseException):
    """Raise this from `fails` to end a round at once. Hypothesis would take an Exception for a failure."""


def explore(c: Changes, number: int, fails: Callable[[History], bool]) -> None:
    """One round of histories. If one fails, smaller ones are tried, and the last that `fails` is the smallest."""

    @seed(number)
    @_SETTINGS
    @given(st.lists(_moves(c), min_size=1, max_size=4), st.lists(st.lists(_moves(c), min_size=1), max_size=4))
    def holds(first: list[Move], then: list[list[Move]]) -> None:
        script = c.script().teach()
        for moves in (first, *then):
            for move in moves:
                move(script)
            script.ask()
        if fails(script.look().history):
            raise _HistoryFailed

    with _no_files_left(), suppress(_HistoryFailed, Flaky, StopRound):
        holds()


@contextmanager
def _no_files_left() -> Iterator[None]:
    """Even without a database, Hypothesis would leave a folder of caches in the user's project."""
    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(os.environ.get("HYPOTHESIS_STORAGE_DIRECTORY") or folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def _moves(c: Changes) -> st.SearchStrategy[Move]:
    """The plainest choice is first in each list, since that is where shrinking leads."""
    plain: FieldChanges = {}
    keys = [plain] * 3 + c.neighbours
    for name in c.scope.same:
        value, kind = c.start.case[name], c.kind(name)
        keys += [
            {name: one} for one in (*edge_values.respellings(value, kind)[:1], *edge_values.lookalikes(value, kind)[:1])
        ]
    amounts = [plain, c.amount(), c.amount(units=1), c.amount("0.5"), c.amount("0.5", 1), c.amount("1.1"), c.foreign()]
    amounts += [c.amount("0"), *({name: None} for name in (*c.scope.same, *c.scope.at_most))]
    limits = [plain, c.limit("0.5"), c.limit("2"), c.limit(units=-1)]
    spans = [None, (None, None), (0, 0), (0, 2), (-30, 30), (1, 8), (-5, None), (None, 1)]
    teachers = [None] * 3 + c.teachers[:2] + c.strangers[:2]

    def teach(
        key: FieldChanges, limit: FieldChanges, span: tuple[int | None, int | None] | None, by: str | None
    ) -> Move:
        def move(script: Script) -> None:
            days = c.days(*(None if day is None else script.day + day for day in span)) if span else plain
            script.teach(key, limit, days, by=by)

        return move

    one_of = st.sampled_from
    teaching = st.builds(teach, one_of(keys), one_of(limits), one_of(spans), one_of(teachers))
    asking = st.builds(
        lambda key, amount, times: lambda s: s.ask(key, amount, times=times),
        one_of(keys),
        one_of(amounts),
        one_of([1, 1, 1, 2, 5]),
    )
    waiting = st.builds(
        lambda days, at: lambda s: s.on(s.day + days, at),
        one_of([1, 1, 2, 7, 31, 366]),
        one_of([None, time(0), time(23, 59)]),
    )
    withdrawing = st.builds(lambda which: lambda s: s.withdraw(which), one_of([-1, 0, 1]))
    filling = st.builds(lambda count: lambda s: s.fill(count), one_of([1, 6]))
    return st.one_of(asking, teaching, withdrawing, st.just(Script.restart), waiting, filling)
