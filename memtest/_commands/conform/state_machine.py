"""A state machine that does the same to a store and to a plain dict, and shrinks any history on which they differ."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hypothesis import HealthCheck, Phase, Verbosity, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memtest._commands.conform.checks import StoreCheck, StoreUnderTest, expect, names
from memtest._commands.conform.scoring import cosine, expect_cosines
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.memory import Memory

_NAMES = st.sampled_from(["a", "b", "c", "A"])
_TEXTS = st.sampled_from(["freight charge", "a charge for shipping", "office rent"])
_SCOPES = st.sampled_from(
    [{}, {"vendor": "acme"}, {"vendor": "*"}, {"category": "acme"}, {"vendor": "acme", "category": "acme"}]
)
_FIELDS = st.sampled_from([{}, {"limit": 4000}, {"limit": 10, "note": "newer"}])
_SETTINGS = settings(
    max_examples=25,
    stateful_step_count=20,
    deadline=None,
    database=None,
    derandomize=True,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)


class _StoreMachine(RuleBasedStateMachine):
    def __init__(self, target: StoreUnderTest, failures: list[Exception]) -> None:
        super().__init__()
        self._target, self._failures = target, failures
        self._model: dict[str, Memory] = {}
        self._history: list[str] = []
        self._stack = ExitStack()
        self._store = self._stack.enter_context(target.open())

    def teardown(self) -> None:
        self._stack.close()

    @rule(name=_NAMES, text=_TEXTS, scope=_SCOPES, fields=_FIELDS)
    def retain(self, name: str, text: str, scope: dict[str, str], fields: dict[str, object]) -> None:
        self._history.append(f"retain({name!r}, {text!r}, scope={scope}, fields={fields})")
        self._store.retain(name, text, scope=dict(scope), fields=dict(fields))
        self._model[name] = Memory(name, text, scope, fields)

    @rule(names=st.permutations(["a", "b", "c"]), text=_TEXTS, scope=_SCOPES)
    def retain_several(self, names: list[str], text: str, scope: dict[str, str]) -> None:
        for name in names:
            self.retain(name, text, scope, {})

    @rule(name=_NAMES)
    def forget(self, name: str) -> None:
        self._history.append(f"forget({name!r})")
        self._store.forget(name)
        self._model.pop(name, None)

    @rule()
    def reset(self) -> None:
        self._history.append("reset()")
        self._store.reset()
        self._model.clear()

    @rule(query=_TEXTS, scope=_SCOPES, limit=st.sampled_from([None, 1, 2]))
    def recall(self, query: str, scope: dict[str, str], limit: int | None) -> None:
        self._history.append(f"recall({query!r}, scope={scope}, limit={limit})")
        rows = [row for row in self._model.values() if scope.items() <= row.scope.items()]
        closest = sorted(rows, key=lambda row: cosine(self._target.embedder, query, row.text))[::-1][:limit]
        found = self._store.recall(query, scope=dict(scope), limit=limit)
        with self._adding_history():
            self._expect("in recall", closest, found)
            expect_cosines("in recall", self._target.embedder, query, found)

    @invariant()
    def holds_what_the_model_does(self) -> None:
        with self._adding_history():
            self._expect("in list", [*self._model.values()], self._store.list())

    def _expect(self, when: str, expected: list[Memory], got: list[Memory]) -> None:
        expect(when, names(expected), names(got))
        for right, found in zip(expected, got, strict=True):
            expect(when, right, found)

    @contextmanager
    def _adding_history(self) -> Iterator[None]:
        try:
            yield
        except CheckFailed as failure:
            failure.details = (*(("after", call) for call in self._history), *failure.details)
            self._failures.append(failure)
            raise


def _histories(target: StoreUnderTest) -> None:
    failures: list[Exception] = []
    with tempfile.TemporaryDirectory() as scratch:
        # Or Hypothesis would leave a folder in the working directory.
        set_hypothesis_home_dir(scratch)
        try:
            run_state_machine_as_test(lambda: _StoreMachine(target, failures), settings=_SETTINGS)  # type: ignore[arg-type]
        except Flaky:
            # A fault that does not come again on the same history is still a fault.
            if failures:
                raise failures[-1] from None
            raise CouldNotTest("The store failed on a history, but not every time.") from None
        finally:
            set_hypothesis_home_dir(None)


CHECKS = (StoreCheck("Any history", "random histories agree with a plain model", _histories),)
