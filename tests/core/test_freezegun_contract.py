"""What memtest/_core/clock/compat.py assumes of freezegun's internals."""

import datetime
import sys
import time
from types import ModuleType

import pytest
from freezegun import api

from memtest._core import clock

MOMENT = datetime.datetime(2001, 2, 3)


@pytest.fixture(autouse=True)
def _thawed():
    clock.thaw()


def test_the_real_functions_are_kept_under_their_names():
    for name in "gmtime localtime strftime time time_ns monotonic monotonic_ns perf_counter perf_counter_ns".split():  # noqa: SIM905
        assert getattr(api, f"real_{name}") is getattr(time, name)
    assert (api.real_date, api.real_datetime) == (datetime.date, datetime.datetime)


def test_the_time_comes_from_the_last_factory_and_offset():
    with api.freeze_time(MOMENT):
        api.freeze_factories[-1] = lambda: api.real_datetime(1970, 1, 2, 23)
        api.tz_offsets[-1] = datetime.timedelta(hours=2)
        assert api.get_current_time().day == 2
        assert datetime.date.today().day == 3


def test_start_installs_whatever_the_fake_names_hold(monkeypatch):
    monkeypatch.setattr(api, "fake_localtime", print)
    with api.freeze_time(MOMENT):
        assert time.localtime is print


def test_one_function_says_which_names_of_a_module_to_patch(monkeypatch):
    module = ModuleType("patched")
    module.chosen = module.other = datetime.date
    monkeypatch.setitem(sys.modules, "patched", module)
    chosen = [("chosen", datetime.date)]
    monkeypatch.setattr(api, "_get_cached_module_attributes", lambda found: chosen if found is module else [])
    with api.freeze_time(MOMENT):
        assert (module.chosen, module.other) == (api.FakeDate, api.real_date)


def test_stop_leaves_alone_the_modules_that_it_believes_were_there_at_the_start(monkeypatch):
    freeze, module = api.freeze_time(MOMENT), ModuleType("imported_later")
    with freeze:
        module.date = datetime.date
        monkeypatch.setitem(sys.modules, "imported_later", module)
        freeze.modules_at_start.add("imported_later")
    assert module.date is api.FakeDate
    assert freeze.reals[id(module.date)] is datetime.date
