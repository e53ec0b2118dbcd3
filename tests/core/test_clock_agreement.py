"""freezegun, as memtest sets it up, gives the same readings as time-machine."""

import sys
import time
from datetime import UTC, datetime
from types import ModuleType
from zoneinfo import ZoneInfo

import pytest

from memtest._core import clock

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="time-machine cannot change the zone here")

ZONES = ["UTC", "Europe/London", "Europe/Dublin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"]
ZONES += ["Pacific/Kiritimati", "America/St_Johns"]
# Summer and winter, and both passes through the hour that London and New York repeat.
INSTANTS = ["2024-07-15T22:30:00.123456", "2024-12-31T23:59:59.999999", "2024-03-31T01:00", "2024-10-27T00:30"]
INSTANTS += ["2024-10-27T01:30", "2024-11-03T05:30", "2024-11-03T06:30", "1999-02-28T12:00", "2040-06-01T00:00"]

IMPORTS = """
import calendar, copy, datetime as dt, email.utils, logging, pickle, time
from datetime import UTC, date, datetime, timedelta
from time import asctime, ctime, gmtime, localtime, strftime, time_ns
from zoneinfo import ZoneInfo
TOKYO, LONDON = ZoneInfo("Asia/Tokyo"), ZoneInfo("Europe/London")
"""
READINGS = """
date.today(); datetime.today(); datetime.now(); dt.datetime.now(); datetime.utcnow(); datetime.now(UTC)
datetime.now(tz=TOKYO); datetime.now(LONDON); datetime.now().astimezone(); datetime.now().timestamp()
datetime.now(LONDON).timestamp(); datetime.now().date(); datetime.now().time(); datetime.now().timetuple()
datetime.now().astimezone().strftime("%c %z %Z"); datetime.now() + timedelta(days=200)
copy.deepcopy(datetime.now(LONDON)); pickle.loads(pickle.dumps(datetime.now())); copy.copy(date.today())
round(time.time(), 5); time_ns() // 10**6; localtime(); time.localtime(None); gmtime(); time.mktime(localtime())
strftime("%c %z %Z"); time.strftime("%s"); time.timezone; time.altzone; time.tzname; calendar.timegm(gmtime())
round(time.clock_gettime(time.CLOCK_REALTIME), 5); time.clock_gettime_ns(time.CLOCK_REALTIME) // 10**6
email.utils.formatdate(localtime=True); email.utils.localtime(); int(logging.makeLogRecord({}).created)
copy.deepcopy(time.gmtime)(); pickle.loads(pickle.dumps(time.gmtime))(); time.time.__name__
type("Holder", (), {"read": time.gmtime})().read(); type("Mine", (datetime,), {}).now().__class__.__name__
"""
OF_A_TIMESTAMP = """
datetime.fromtimestamp(t); datetime.fromtimestamp(t, UTC); datetime.fromtimestamp(timestamp=t, tz=LONDON)
datetime.utcfromtimestamp(t); date.fromtimestamp(t); datetime.fromtimestamp(t).timestamp(); localtime(t); gmtime(t)
datetime.fromtimestamp(t, LONDON).astimezone(); datetime.fromtimestamp(t, UTC).astimezone(LONDON); ctime(t)
strftime("%c %z %Z", localtime(t)); asctime(localtime(t))
"""
OF_A_WALL_TIME = """
wall.timestamp(); wall.astimezone(UTC); wall.astimezone(); wall.astimezone(TOKYO)
time.mktime(wall.timetuple()[:8] + (0,))
wall.replace(tzinfo=LONDON).astimezone(LONDON); wall.replace(tzinfo=LONDON).timestamp()
"""
WALL_TIMES = ["2024-10-31T00:00", "2024-07-01T00:00", "2024-10-27T01:30", "2024-11-03T01:30", "1968-06-01T12:00"]


def expressions(text):
    return [(part.strip(), compile(part.strip(), part, "eval")) for part in text.replace("\n", ";").split(";") if part]


def comparable(value):
    if hasattr(value, "fold"):
        return value.isoformat(), value.fold, value.tzname()
    if isinstance(value, time.struct_time):
        return tuple(value), value.tm_zone, value.tm_gmtoff
    return str(value)


@pytest.fixture
def agent(monkeypatch):
    """The names of a module that was imported before the freeze."""
    clock.thaw()
    module = ModuleType("time_reader")
    exec(IMPORTS, vars(module))
    monkeypatch.setitem(sys.modules, "time_reader", module)
    yield vars(module)
    clock.thaw()


def readings(kind, zone, agent):
    moments = [datetime.fromisoformat(text).replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) for text in INSTANTS]
    found = {}
    with clock.frozen(kind, moments[0]) as move:
        for moment in moments:
            move(moment)
            for text, code in expressions(READINGS):
                found[moment.isoformat(), text] = comparable(eval(code, agent))
        for seconds in [0, -86_400.5, *(moment.timestamp() for moment in moments)]:
            for text, code in expressions(OF_A_TIMESTAMP):
                found[seconds, text] = comparable(eval(code, agent, {"t": seconds}))
        for written in WALL_TIMES:
            for fold in (0, 1):
                wall = agent["datetime"].fromisoformat(written).replace(fold=fold)
                for text, code in expressions(OF_A_WALL_TIME):
                    found[written, fold, text] = comparable(eval(code, agent, {"wall": wall}))
    return found


@pytest.mark.filterwarnings("ignore:.*utc.* is deprecated:DeprecationWarning")
@pytest.mark.parametrize("zone", ZONES)
def test_every_reading_and_conversion_agrees(zone, agent):
    expected = readings("time-machine", zone, agent)
    assert readings("freezegun", zone, agent) == expected


def test_the_readings_that_time_machine_leaves_alone_are_frozen_too(agent):
    with clock.frozen("freezegun", datetime(2024, 7, 15, 23, 30, tzinfo=ZoneInfo("Europe/London"))):
        assert set(eval("ctime(), asctime(), time.ctime(), time.asctime()", agent)) == {"Mon Jul 15 23:30:00 2024"}


def test_the_hour_that_is_skipped_converts_as_python_specifies(agent):
    with clock.frozen("freezegun", datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/London"))):
        skipped = eval("datetime(2024, 3, 31, 1, 30)", agent)
        assert skipped.timestamp() == datetime(2024, 3, 31, 1, 30, tzinfo=UTC).timestamp()


def test_the_users_own_freeze_works_inside_a_trial(agent):
    from freezegun import freeze_time

    with clock.frozen("freezegun", datetime(2024, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))):
        with freeze_time("2001-02-03 04:05"):
            assert eval("str(datetime.now()), gmtime().tm_hour", agent) == ("2001-02-03 04:05:00", 4)
        assert eval("str(datetime.now())", agent) == "2024-01-01 00:00:00"


def test_a_trial_works_inside_the_users_own_freeze(agent):
    from freezegun import freeze_time

    with freeze_time("2001-02-03"):
        with clock.frozen("freezegun", datetime(2024, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))):
            assert eval("date.today().year, datetime.now().timestamp() == time.time()", agent) == (2024, True)
        clock.thaw()
        assert eval("date.today().year, gmtime().tm_year", agent) == (2001, 2001)
    assert eval("time.gmtime().tm_year", agent) > 2024


def test_a_thaw_puts_every_name_back(agent):
    import pydantic._internal._generate_schema as schemas

    def names():
        return [dict(agent), {name: value for name, value in vars(time).items() if name != "clock"}, schemas.datetime]

    before = names()
    with clock.frozen("freezegun", datetime(2024, 1, 1, tzinfo=ZoneInfo("UTC"))):
        assert names() != before
    clock.thaw()
    assert names() == before
