"""One freezegun freeze that lasts across trials. This is the only module that uses freezegun's internals.

As it comes, freezegun stops the monotonic clocks, exempts modules by prefix and by any of five frames on the stack,
wakes lazy modules as it scans them, and adds a zone's offset twice in `datetime.now(tz)`.
"""

import datetime as datetime_module
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, tzinfo
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any
from unittest.mock import patch

import freezegun.api

api: Any = freezegun.api

_HEAVY = frozenset(
    {"babel", "chromadb", "huggingface_hub", "numpy", "onnxruntime", "openpyxl", "pandas", "polars", "psycopg"}
    | {"pyarrow", "scipy", "sentence_transformers", "sklearn", "sqlalchemy", "tokenizers", "torch", "transformers"}
)
"""Libraries that break or crawl if they are imported with the stand-in classes in place; pandas segfaults."""

_REAL = _HEAVY | {"_pytest", "execnet", "memtest", "pytest_bdd", "rich", "tqdm", "urllib3", "xdist"}
"""Top-level packages that keep the real time, by exact name."""

_MONOTONIC = ("monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns")
_CALENDAR = ("date", "datetime", "gmtime", "localtime", "strftime", "time", "time_ns")


def _namespace(module: object) -> dict[str, Any]:
    # Straight from the dict, since getattr would wake a lazy module. cffi's libraries only claim to be modules.
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


def _caller_keeps_real_time() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0] in _REAL


def _now(cls: Any, tz: tzinfo | None = None) -> Any:
    if not api.freeze_factories:
        return api.real_datetime.now(tz)
    utc = api.get_current_time()
    return api.datetime_to_fakedatetime(tz.fromutc(utc.replace(tzinfo=tz)) if tz else utc + api.tz_offsets[-1])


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
        self._utc: datetime | None = None

    def start(self) -> None:
        if self._undo is not None:
            return
        calendar = {id(getattr(api, f"real_{name}")) for name in _CALENDAR}

        def to_patch(module: ModuleType) -> list[tuple[str, Any]]:
            names = _namespace(module)
            if str(names.get("__name__")).partition(".")[0] in _REAL:
                return []
            return [(name, value) for name, value in list(names.items()) if id(value) in calendar]

        freeze = api.freeze_time(datetime(2000, 1, 1))
        freeze.ignore = ()
        with patch.object(api, "_get_cached_module_attributes", to_patch):
            freeze.start()
        api.freeze_factories[-1] = self._current
        for name in _MONOTONIC:
            setattr(time, name, getattr(api, f"real_{name}"))
        self._undo = ExitStack()
        self._undo.callback(_end, freeze)
        self._undo.enter_context(patch.object(api, "_should_use_real_time", _caller_keeps_real_time))
        self._undo.enter_context(patch.object(api.FakeDatetime, "now", classmethod(_now)))
        sys.meta_path.insert(0, _HeavyImports)
        self._undo.callback(sys.meta_path.remove, _HeavyImports)

    def move(self, to: datetime | None) -> None:
        """To a zone-aware moment, or with None to the real time."""
        if self._undo is not None:
            self._utc = to.astimezone(UTC).replace(tzinfo=None) if to else None
            api.tz_offsets[-1] = to.utcoffset() if to else timedelta(seconds=api.real_localtime().tm_gmtoff)

    def stop(self) -> None:
        if self._undo is not None:
            self._undo.close()
            self._undo = None

    def _current(self) -> Any:
        return self._utc or api.real_datetime.now(UTC).replace(tzinfo=None)


def _end(freeze: Any) -> None:
    """Stop the freeze, and take the stand-ins out of the modules that were imported during it."""
    imported = [module for name, module in list(sys.modules.items()) if name not in freeze.modules_at_start]
    freeze.modules_at_start = set(sys.modules)
    freeze.stop()
    if api.freeze_factories:
        return
    for names in map(_namespace, imported):
        names.update({name: real for name, value in names.items() if (real := freeze.reals.get(id(value)))})


FREEZER = Freezer()
