"""Freezing the calendar for the agent, while time-outs and durations stay on the real clock."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime

Move = Callable[[datetime], None]

_FREEZEGUN_SIGNS = re.compile(r"FakeDate|freezegun|schema for <class 'datetime\.")


def frozen(kind: str, now: datetime) -> AbstractContextManager[Move]:
    """Stop the calendar at a zone-aware moment for the length of the block, which gets the way to move it."""
    if kind == "none":
        return nullcontext(lambda _: None)
    if kind == "time-machine":
        return _with_time_machine(now)
    return _with_freezegun(now)


def thaw() -> None:
    """Take freezegun's classes out again. Between two blocks they stay in, and tell the real time."""
    if module := sys.modules.get("memtest._core.clock.compat"):
        module.FREEZER.stop()


def hint(kind: str, traceback: str) -> str:
    """What to add to the report of a crash that freezegun seems to have caused."""
    if kind == "freezegun" and _FREEZEGUN_SIGNS.search(traceback):
        return ' freezegun\'s stand-in dates seem to be the cause: put clock = "time-machine" in memtest.toml.'
    return ""


@contextmanager
def _with_time_machine(now: datetime) -> Iterator[Move]:
    import time_machine

    thaw()
    with time_machine.travel(now, tick=False) as traveller:
        yield traveller.move_to


@contextmanager
def _with_freezegun(now: datetime) -> Iterator[Move]:
    from memtest._core.clock.compat import FREEZER

    def move(to: datetime) -> None:
        _set_zone(str(to.tzinfo))
        FREEZER.move(to)

    real_zone = os.environ.get("TZ")
    FREEZER.start()
    try:
        move(now)
        yield move
    finally:
        _set_zone(real_zone)
        FREEZER.move(None)


def _set_zone(zone: str | None) -> None:
    if hasattr(time, "tzset") and os.environ.get("TZ") != zone:
        if zone is None:
            del os.environ["TZ"]
        else:
            os.environ["TZ"] = zone
        time.tzset()
