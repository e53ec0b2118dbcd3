"""`--max-cost`, against a model server that counts what it is asked."""

import pytest
from harness import WARM
from stand_in_model import model_server

SPENDER = """
import json, urllib.request

class Agent(Sound):
    def ask(self, case):
        body = json.dumps({{"model": {model!r}, "messages": [{{"role": "user", "content": "Hi"}}]}}).encode()
        for _ in range({calls}):
            try:
                urllib.request.urlopen("{url}/v1/chat/completions", body).read()
            except Exception:
                break
        return super().ask(case)

    def feedback(self, review):
        pass
"""
# The stand-in counts 5 tokens of input for that request, so each call costs 1.
PRICES = "[prices]\nmine = { input = 200_000 }"


@pytest.fixture
def model(monkeypatch):
    with model_server() as server:
        monkeypatch.delenv("PYTEST_XDIST_WORKER_COUNT", raising=False)
        yield server


def spender(project, model, calls=1, name="mine", **keys):
    project.agent(SPENDER.format(url=model.url, calls=calls, model=name), PRICES, **{"watch": ["model"], **keys})
    project.scenario(WARM * 4)
    return project


def test_a_run_within_the_limit_passes(project, model):
    spender(project, model).run("--max-cost", "9").expect(0, "Model calls cost 4 (observed), of the 9 allowed")


@pytest.mark.parametrize(
    "command", ["run", *(pytest.param(name, marks=pytest.mark.slow) for name in ("probe", "mutate"))]
)
def test_a_command_stops_in_time_and_is_never_green(project, model, command):
    limit = 6.5 if command == "mutate" else 2.5
    spender(project, model).memtest(command, ".", "--max-cost", limit).expect(3, "leaves no room")
    assert len(model.requests) == int(limit)


def test_an_agent_that_loops_is_stopped_within_its_answer_though_it_swallows_the_error(project, model):
    result, _ = spender(project, model, calls=100).record("--max-cost", "3")
    result.expect(3, "leaves no room")
    assert len(model.requests) == 3
    project.memtest("report", "record.json").expect(3)


def test_a_limit_that_cannot_be_kept_stops_the_run(project, model):
    spender(project, model, name="unheard-of").run("--max-cost", "9").expect(3, '"unheard-of" has no price')
    spender(project, model, watch=[]).run("--max-cost", "9").expect(3, "cannot see what the agent spends")
    assert len(model.requests) == 2


@pytest.mark.slow
def test_parallel_workers_share_the_limit(project, model):
    spender(project, model).apart("run", "-n", "2", "--trials", "6", "--max-cost", "7").expect(3, "leaves no room")
    assert 5 <= len(model.requests) <= 7


@pytest.mark.parametrize("amount", ["0", "-1", "nan", "inf", "much"])
def test_a_limit_must_be_an_amount(project, amount):
    project.run("--max-cost", amount).expect(2)


@pytest.mark.slow
def test_a_backtest_stops_in_time(project, model):
    rows = "".join(f"2024-07-{day},Acme,freight,₹10,flagged\n" for day in range(10, 20))
    project.write("past.csv", f"day,vendor,category,amount,decision\n{rows}")
    result = spender(project, model).memtest("backtest", ".", "--cases", "past.csv", "--date", "day", "--max-cost", 2.5)
    result.expect(3, "leaves no room")
    assert len(model.requests) == 2
