"""Ways of reading the frozen time that are right in any zone, on both sides of a change of daylight saving.

freezegun's own apply one offset to every instant. Each of these finds the instant, and leaves the rest to Python.
"""

import sys
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

Moment = Callable[[], datetime | None]
"""The frozen moment, in the scenario's zone. None while the real time runs."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _TimeFunction(staticmethod):  # type: ignore[type-arg]
    """Like a built-in function, it takes no `self` as a class's attribute, and is copied and pickled by its name."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        super().__init__(function)
        vars(self).update(__module__="time", __name__=name, __qualname__=name)

    def __reduce__(self) -> str:
        return self.__name__


def time_functions(moment: Moment, real: Any, exempt: Collection[str]) -> dict[str, Any]:
    """For the `time` module, by name. `real` has the real ones, which callers in the `exempt` packages still get."""

    def nanoseconds() -> int:
        frozen = moment()
        caller = sys._getframe(1).f_back
        if frozen is None or (caller and str(caller.f_globals.get("__name__")).partition(".")[0] in exempt):
            return int(real.time_ns())
        return (frozen - _EPOCH) // timedelta(microseconds=1) * 1000

    def of_seconds(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(nanoseconds() // 10**9 if seconds is None else seconds)

    def strftime(pattern: str, fields: Any = None) -> Any:
        return real.strftime(pattern, real.localtime(nanoseconds() // 10**9) if fields is None else fields)

    def asctime(fields: Any = None) -> Any:
        return real.asctime(real.localtime(nanoseconds() // 10**9) if fields is None else fields)

    def clock_gettime(clock: int) -> Any:
        return nanoseconds() / 10**9 if clock == real.CLOCK_REALTIME else real.clock_gettime(clock)

    def clock_gettime_ns(clock: int) -> Any:
        return nanoseconds() if clock == real.CLOCK_REALTIME else real.clock_gettime_ns(clock)

    functions: dict[str, Callable[..., Any]] = {
        "time": lambda: nanoseconds() / 10**9,
        "time_ns": lambda: nanoseconds(),
        "gmtime": of_seconds(real.gmtime),
        "localtime": of_seconds(real.localtime),
        "ctime": of_seconds(real.ctime),
        "strftime": strftime,
        "asctime": asctime,
        "clock_gettime": clock_gettime,
        "clock_gettime_ns": clock_gettime_ns,
    }
    return {name: _TimeFunction(name, function) for name, function in functions.items() if hasattr(time, name)}


def datetime_methods(moment: Moment, real: type[datetime]) -> dict[str, Any]:
    """For the stand-in subclass of `real`, by name. They use the scenario's zone even where TZ has no effect."""

    def local_zone() -> tzinfo | None:
        frozen = moment()
        return frozen.tzinfo if frozen else None

    def converted(cls: Any, value: datetime, tz: tzinfo | None) -> Any:
        # Not combine(), which drops `fold` for a subclass.
        return cls(*value.timetuple()[:6], value.microsecond, tz, fold=value.fold)

    def now(cls: Any, tz: tzinfo | None = None) -> Any:
        frozen = moment()
        value = frozen.astimezone(UTC).astimezone(tz or frozen.tzinfo) if frozen else real.now(tz)
        return converted(cls, value, tz)

    def utcnow(cls: Any) -> Any:
        return now(cls, UTC).replace(tzinfo=None)

    def fromtimestamp(cls: Any, timestamp: float, tz: tzinfo | None = None) -> Any:
        return converted(cls, real.fromtimestamp(timestamp, tz or local_zone()), tz)

    def aware(value: datetime) -> datetime:
        return value.replace(tzinfo=local_zone()) if value.utcoffset() is None else value

    def timestamp(self: datetime) -> float:
        return real.timestamp(aware(self))

    def astimezone(self: datetime, tz: tzinfo | None = None) -> datetime:
        if tz is not None and tz is self.tzinfo:
            return self
        there = real.astimezone(real.astimezone(aware(self), UTC), tz or local_zone())
        if tz is None:
            return there.replace(tzinfo=timezone(there.utcoffset() or timedelta(), there.tzname() or ""), fold=0)
        return there

    return {
        "now": classmethod(now),
        "today": classmethod(now),
        "utcnow": classmethod(utcnow),
        "fromtimestamp": classmethod(fromtimestamp),
        "timestamp": timestamp,
        "astimezone": astimezone,
    }
