"""One freezegun freeze that lasts across trials. This is the only module that uses freezegun's internals.

As it comes, freezegun stops the monotonic clocks, exempts modules by prefix and by any of five frames on the stack,
wakes lazy modules as it scans them, knows nothing of daylight saving, and hides the real classes from pydantic.
"""

import copyreg
import datetime as datetime_module
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import freezegun.api

from memtest._core.clock import stand_ins

api: Any = freezegun.api

_HEAVY = frozenset(
    {"babel", "chromadb", "huggingface_hub", "numpy", "onnxruntime", "openpyxl", "pandas", "polars", "psycopg"}
    | {"pyarrow", "scipy", "sentence_transformers", "sklearn", "sqlalchemy", "tokenizers", "torch", "transformers"}
)
"""Libraries that break or crawl if they are imported with the stand-in classes in place; pandas segfaults."""

_REAL = _HEAVY | {"_pytest", "execnet", "memtest", "pytest_bdd", "rich", "tqdm", "urllib3", "xdist"}
"""Top-level packages that keep the real time, by exact name."""

_MONOTONIC = ("monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns")
_FREEZEGUNS_OWN = ("gmtime", "localtime", "strftime", "time", "time_ns")
"""The functions of the calendar that freezegun patches. It leaves out ctime, asctime and clock_gettime."""

_REAL_TIME = SimpleNamespace(**vars(time) | {name: getattr(api, f"real_{name}") for name in _FREEZEGUNS_OWN})
_REAL_DATETIME = SimpleNamespace(**vars(datetime_module) | {"date": api.real_date, "datetime": api.real_datetime})


def _namespace(module: object) -> dict[str, Any]:
    # Straight from the dict, since getattr would wake a lazy module. cffi's libraries only claim to be modules.
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


def _pydantic_schema(cls: type, _: object, handler: Any) -> Any:
    return handler.generate_schema(api.real_datetime if api.real_datetime in cls.__mro__ else api.real_date)


def _reduce_datetime(value: datetime) -> Any:
    """For pickle and copy. freezegun's own drops `fold`."""
    return api.FakeDatetime, value.__reduce_ex__(4)[1]


class _HeavyImports:
    """Lets a heavy library that is first imported in mid-trial see the real classes."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _HEAVY else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        execute = spec.loader.exec_module

        def execute_thawed(module: ModuleType) -> None:
            with patch.multiple(datetime_module, date=api.real_date, datetime=api.real_datetime):
                execute(module)

        spec.loader.exec_module = execute_thawed  # type: ignore[method-assign]
        return spec


class Freezer:
    def __init__(self) -> None:
        self._undo: ExitStack | None = None
        self._frozen: datetime | None = None
        self._functions = stand_ins.time_functions(self._moment, _REAL_TIME, _REAL)

    def start(self) -> None:
        if self._undo is not None:
            return
        self._undo = undo = ExitStack()
        freeze = api.freeze_time(datetime(2000, 1, 1))
        freeze.ignore = ()
        # freezegun installs whatever these names hold when it starts.
        fakes: dict[str, Any] = {f"fake_{name}": self._functions[name] for name in _FREEZEGUNS_OWN}
        with patch.multiple(api, _get_cached_module_attributes=self._patcher(undo), **fakes):
            freeze.start()
        undo.callback(_end, freeze, {id(fake): getattr(_REAL_TIME, name) for name, fake in self._functions.items()})
        api.freeze_factories[-1] = self._utc_now
        for name in _MONOTONIC:
            setattr(time, name, getattr(api, f"real_{name}"))
        undo.enter_context(patch.multiple(time, **self._functions))
        methods = stand_ins.datetime_methods(self._moment, api.real_datetime)
        undo.enter_context(patch.multiple(api.FakeDatetime, **methods))
        schema: dict[str, Any] = {"__get_pydantic_core_schema__": classmethod(_pydantic_schema)}
        undo.enter_context(patch.multiple(api.FakeDate, create=True, **schema))
        copyreg.pickle(api.real_datetime, _reduce_datetime)
        sys.meta_path.insert(0, _HeavyImports)
        undo.callback(sys.meta_path.remove, _HeavyImports)

    def move(self, to: datetime | None) -> None:
        """To a zone-aware moment, or with None to the real time."""
        if self._undo is not None:
            self._frozen = api.real_datetime.combine(to, to.timetz()) if to else None
            # date.today() adds this offset to the time in UTC.
            api.tz_offsets[-1] = to.utcoffset() if to else timedelta(seconds=api.real_localtime().tm_gmtoff)

    def stop(self) -> None:
        if self._undo is not None:
            self._undo.close()
            self._undo, self._frozen = None, None

    def _patcher(self, undo: ExitStack) -> Callable[[ModuleType], list[tuple[str, Any]]]:
        """freezegun asks this which of a module's names to patch. It patches those that freezegun does not know."""
        known = {id(getattr(api, f"real_{name}")) for name in ("date", "datetime", *_FREEZEGUNS_OWN)}
        others = {id(getattr(_REAL_TIME, name)): fake for name, fake in self._functions.items()}

        def to_patch(module: ModuleType) -> list[tuple[str, Any]]:
            names = _namespace(module)
            package = str(names.get("__name__")).partition(".")[0]
            if package == "pydantic" and names.get("datetime") is datetime_module:
                # pydantic knows a date field by `annotation is datetime.date`.
                undo.enter_context(patch.object(module, "datetime", _REAL_DATETIME))
            if package in _REAL:
                return []
            found = []
            for name, value in list(names.items()):
                if id(value) in known:
                    found.append((name, value))
                elif id(value) in others:
                    undo.enter_context(patch.object(module, name, others[id(value)]))
            return found

        return to_patch

    def _utc_now(self) -> Any:
        return (self._frozen or api.real_datetime.now(UTC)).astimezone(UTC).replace(tzinfo=None)

    def _moment(self) -> datetime | None:
        if not api.freeze_factories or api.freeze_factories[-1] == self._utc_now:
            return self._frozen
        # The user's own freeze_time, inside this freeze.
        utc = api.get_current_time()
        moment: datetime = api.real_datetime.combine(utc, utc.time(), UTC).astimezone(timezone(api.tz_offsets[-1]))
        return moment


def _end(freeze: Any, functions: dict[int, Any]) -> None:
    """Stop the freeze, and take the stand-ins out of the modules that were imported during it."""
    imported = [module for name, module in list(sys.modules.items()) if name not in freeze.modules_at_start]
    freeze.modules_at_start = set(sys.modules)
    freeze.stop()
    if api.freeze_factories:
        return
    reals = freeze.reals | functions
    for names in map(_namespace, imported):
        names.update({name: reals[id(value)] for name, value in names.items() if id(value) in reals})


FREEZER = Freezer()
