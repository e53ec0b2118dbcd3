"""The frozen calendar, and each of freezegun's traps."""

import importlib.util
import xml.etree.ElementTree as ElementTree

import pytest

CLOCKS = pytest.mark.parametrize("clock", ["freezegun", "time-machine"])


def telling(project, expression, steps, imports="", **keys):
    """An agent that answers with the value of an expression."""
    project.agent(
        f"import datetime as dt, time\nfrom datetime import UTC, date, datetime\n{imports}\n"
        f"class Agent(Sound):\n    def ask(self, case):\n        return {{'explanation': str({expression})}}",
        **keys,
    )
    lines = [f'{before}\nWhen "A" says "When?"\nThen the explanation is "{said}"' for before, said in steps]
    project.write("clock.feature", "Feature: Clock\nScenario: Clock\n" + "\n".join(lines))


@CLOCKS
def test_every_way_to_ask_the_time_agrees_in_any_zone(project, clock):
    ways = (
        "date.today(), dt.datetime.now(), datetime.now(UTC), datetime.fromtimestamp(time.time(), UTC), self.env.now()"
    )
    telling(
        project,
        f"' | '.join(map(str, [{ways}]))",
        [
            (
                "",
                "2025-01-01 | 2025-01-01 12:00:00 |"
                + " 2025-01-01 12:00:00+00:00 |" * 2
                + " 2025-01-01 12:00:00+00:00",
            ),
            (
                "Given today is 1 October 2024 at 00:30 in Pacific/Kiritimati",
                "2024-10-01 | 2024-10-01 00:30:00 |"
                + " 2024-09-30 10:30:00+00:00 |" * 2
                + " 2024-10-01 00:30:00+14:00",
            ),
        ],
        clock=clock,
    )
    project.run().expect(0)


def test_time_passes_by_the_calendar_and_by_the_clock(project):
    steps = [
        ("", "2024-01-31 12:00:00+00:00"),
        ("When 1 month passes", "2024-02-29 12:00:00+00:00"),
        ("When 4 weeks pass\nAnd 3 days pass", "2024-03-31 12:00:00+01:00"),
        ("Given today is 26 October 2024 at 9:15 pm\nWhen 24 hours pass", "2024-10-27 20:15:00+00:00"),
        ("When 45 minutes pass", "2024-10-27 21:00:00+00:00"),
    ]
    telling(project, "self.env.now()", steps, today="31 January 2024", timezone="Europe/London")
    project.run().expect(0)


def test_teaching_and_withdrawing_take_a_second_and_no_two_precedents_tie(project):
    project.agent(
        """
        from datetime import datetime

        class Agent(Sound):
            times = []
            def teach(self, precedent):
                self.times.append(datetime.now())
                super().teach(precedent)
            def ask(self, case):
                return {"explanation": f"{sorted(set(self.times)) == self.times} {datetime.now():%X}"}
        """
    )
    project.scenario(
        """
        Given today is 15 July 2024
        And "Controller" teaches the agent 7 unrelated precedents
        And "Controller" withdraws "Q3 freight"
        When the agent receives the usual invoice
        Then the explanation is "True 12:00:03"
        """
    )
    project.run().expect(0)


def test_with_no_clock_only_env_now_is_frozen(project):
    telling(
        project,
        "(self.env.now().year, date.today().year == 2001)",
        [("", "(2001, False)")],
        clock="none",
        today="2001-01-01",
    )
    project.run().expect(0)


@CLOCKS
def test_stopwatches_and_time_outs_stay_real(project, clock):
    imports = """
import subprocess, sys
from time import monotonic

def times_out():
    began = monotonic(), time.monotonic(), time.perf_counter()
    try:
        subprocess.run([sys.executable, "-S", "-c", "input()"], stdin=os.pipe()[0], timeout=0.05)
    except subprocess.TimeoutExpired:
        return all(now > then for now, then in zip((monotonic(), time.monotonic(), time.perf_counter()), began))
import os
"""
    telling(project, "times_out()", [("", "True")], imports, clock=clock, timeout=20)
    project.run().expect(0)


@pytest.mark.parametrize("module", ["gift_agent", "queue_worker", "memtest_glue", "torchlight"])
def test_no_module_or_thread_escapes_by_its_name(project, module):
    project.write(
        f"{module}.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        from datetime import date
        import time

        def years():
            with ThreadPoolExecutor() as pool:
                return date.today().year, pool.submit(lambda: time.gmtime().tm_year).result()
        """,
    )
    telling(project, f"{module}.years()", [("Given today is 1 May 2001", "(2001, 2001)")], f"import {module}")
    project.run().expect(0)


def test_freezing_wakes_no_lazy_module(project):
    project.write(
        "lazy.py",
        "WOKEN = []\ndef __dir__(): return ['heavy']\ndef __getattr__(name): WOKEN.append(name); raise AttributeError",
    )
    telling(project, "'heavy' in lazy.WOKEN", [("", "False")], "import lazy")
    project.run().expect(0)


@pytest.mark.parametrize("kind", ["date", "datetime", "EARLY['date']", "EARLY['datetime']"])
def test_a_pydantic_model_can_be_defined_during_a_trial(project, kind):
    model = f"pydantic.create_model('M', at=({kind} | None, pydantic.Field(gt=EARLY['date'](2000, 1, 1))))"
    imports = "import pydantic\nEARLY = {'date': date, 'datetime': datetime}"
    dumped = "2024-01-02T00:00:00" if "time" in kind else "2024-01-02"
    telling(project, f"{model}(at='2024-01-02').model_dump(mode='json')['at']", [("", dumped)], imports)
    project.run().expect(0)


def test_a_crash_that_freezegun_caused_names_the_switch_that_mends_it(project):
    arguments = ("bool(orjson.dumps(date.today()))", [("", "True")], "import orjson")
    telling(project, *arguments)
    project.run().expect(3, 'clock = "time-machine"')
    telling(project, *arguments, clock="time-machine")
    project.run().expect(0)


def test_a_heavy_library_first_imported_in_mid_trial_sees_the_real_classes(project):
    if importlib.util.find_spec("pandas") is None:
        project.write("pandas/__init__.py", "import datetime\nassert datetime.date.__name__ == 'date'\nTimestamp = str")
    telling(project, "(__import__('pandas').Timestamp('2020') and date.today())", [("", "2025-01-01")])
    project.apart("run").expect(0)


@CLOCKS
def test_the_freeze_reaches_neither_other_tests_nor_hooks_nor_durations(project, clock):
    telling(project, "date.today()", [("", "2001-01-01")], clock=clock, today="2001-01-01", timezone="Asia/Tokyo")
    project.write(
        "conftest.py",
        """
        import datetime, time
        def pytest_runtest_logfinish():
            assert datetime.date.today().year > 2001 and time.gmtime().tm_year > 2001
        """,
    )
    project.write(
        "test_other.py",
        """
        import datetime, os, time
        ZONE = os.environ.get("TZ")
        def test_real():
            import agent
            assert type(datetime.date.today()).__name__ == agent.date.__name__ == "date"
            assert time.gmtime().tm_year > 2001 and os.environ.get("TZ") == ZONE
        """,
    )
    project.pytest("--junitxml=out.xml", "clock.feature", "test_other.py").expect(0, "2 passed")
    durations = [float(case.get("time")) for case in ElementTree.parse(project.folder / "out.xml").iter("testcase")]
    assert all(0 <= seconds < 86_400 for seconds in durations)
