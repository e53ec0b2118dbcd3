"""`settle`, and telling an agent's unfinished work from its idle workers."""

import sys
import textwrap
import threading
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from services import reply, serving

from memtest import CouldNotTest
from memtest._agents import background, connect
from memtest._core.errors import MissingMethod, UnfinishedWork
from memtest._workflows.config import Workflow

ENV = SimpleNamespace(namespace="memtest-1", now=lambda: datetime(2024, 7, 15, tzinfo=UTC))

MODULE = """
import asyncio, http.server, multiprocessing.pool, queue, socket, threading, time
from concurrent.futures import ThreadPoolExecutor
import anyio, httpx, tqdm

STOP, KEPT = threading.Event(), []

def start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()

def spawn(coroutine):
    KEPT.append(asyncio.ensure_future(coroutine))

def slow():
    while not STOP.is_set():
        time.sleep(0.005)

def consume(jobs):
    while True:
        jobs.get()()

def poll(backlog):
    while not STOP.is_set():
        time.sleep(0.005)
        if backlog and backlog[0] == "quick":
            backlog.pop()

def tick():
    while not STOP.wait(60):
        pass

def timer(seconds, function):
    KEPT.append(threading.Timer(seconds, function))
    KEPT[-1].daemon = True
    KEPT[-1].start()
    return KEPT[-1]

def heartbeat():
    if not STOP.is_set():
        timer(0.005, heartbeat)

async def learn():
    await asyncio.sleep(60)

async def consume_async(jobs, timeout=None):
    while True:
        await (await asyncio.wait_for(jobs.get(), timeout))()

async def poll_async(seconds):
    while True:
        await asyncio.sleep(seconds)

async def receive(stream):
    async for _ in stream:
        pass

async def request():
    KEPT.append(silent := socket.create_server(("127.0.0.1", 0)))
    async with httpx.AsyncClient(verify=False, trust_env=False) as client:
        await client.get(f"http://127.0.0.1:{silent.getsockname()[1]}")

def other_loop():
    loop = asyncio.new_event_loop()
    start(loop.run_forever)
    return loop
"""


@pytest.fixture
def connected(tmp_path):
    @contextmanager
    def connecting(init="pass", ask="pass", more="", top=""):
        prefix = "async " if "spawn(" in init + ask or "running_loop" in init + ask else ""
        methods = f"{prefix}def reset(self):\n    {init}\n{prefix}def ask(self, case):\n    {ask}\n{more}"
        (tmp_path / "busy_agent.py").write_text(f"{MODULE}\n{top}\nclass Agent:\n{textwrap.indent(methods, '    ')}")
        path = list(sys.path)
        with closing(connect(Workflow(agent="busy_agent:Agent", memory="own"), [tmp_path])) as connector:
            try:
                yield connector
            finally:
                sys.modules.pop("busy_agent").STOP.set()
                sys.path[:] = path

    return connecting


def pending_after_asking(connector):
    with suppress(UnfinishedWork), connector.open(ENV, "trial") as adapter:
        adapter.call("reset")
        adapter.call("ask", {})
        pending = adapter.call("pending")
    return pending


UNFINISHED = {
    "timer": ("pass", "timer(60, slow)", "the timer slow()"),
    "thread": ("pass", "start(slow)", "the thread slow() at busy_agent.py:"),
    "cancellable delay": ("pass", "start(lambda: STOP.wait(60) or print())", "the thread"),
    "thread of a thread": ("pass", "start(timer, 60, slow)", "the timer slow()"),
    "job": ("self.pool = ThreadPoolExecutor()", "self.pool.submit(slow)", "the executor job slow()"),
    "queued job": ("self.pool = ThreadPoolExecutor(1); self.pool.submit(tick)", "self.pool.submit(int)", "job int()"),
    "worker": ("self.q = queue.Queue(); start(consume, self.q)", "self.q.put(slow)", "the thread consume()"),
    "simple queue": ("self.q = queue.SimpleQueue(); start(consume, self.q)", "self.q.put(slow)", "consume()"),
    "poller with a backlog": ("self.q = []; start(poll, self.q)", "self.q.append(1)", "the thread poll()"),
    "task": ("pass", "spawn(learn())", "the task learn() at busy_agent.py:"),
    "task in a request": ("pass", "spawn(request())", "the task request()"),
    "loop timer": ("pass", "asyncio.get_running_loop().call_later(60, print)", "the timer print()"),
    "async worker": ("self.q = asyncio.Queue(); spawn(consume_async(self.q))", "self.q.put_nowait(learn)", "consume"),
    "other loop": ("self.loop = other_loop()", "asyncio.run_coroutine_threadsafe(learn(), self.loop)", "task learn()"),
    "loop in a thread": ("pass", "start(asyncio.run, learn())", "the task learn()"),
}


@pytest.mark.parametrize("kind", UNFINISHED)
def test_unfinished_work_is_pending(connected, monkeypatch, kind):
    monkeypatch.setattr(background, "_GRACE_SECONDS", 0.1)
    init, ask, description = UNFINISHED[kind]
    with connected(init, ask) as connector:
        (found,) = pending_after_asking(connector)
    assert description in found


IDLE = {
    "queue": ("self.q = queue.Queue(); start(consume, self.q)", "self.q.put(int)"),
    "queue, started late": ("pass", "start(consume, queue.Queue())"),
    "simple queue, started late": ("pass", "start(consume, queue.SimpleQueue())"),
    "event": ("pass", "start(STOP.wait); start(lambda: STOP.wait())"),
    "timed event in a loop": ("pass", "start(tick)"),
    "poller": ("self.q = []; start(poll, self.q)", "self.q.append('quick')"),
    "blocked in a socket": ("self.ends = socket.socketpair(); start(lambda: self.ends[0].recv(1))", "pass"),
    "heartbeat": ("heartbeat()", "time.sleep(0.02)"),
    "cancelled timer": ("pass", "timer(60, slow).cancel()"),
    "just finishing": ("pass", "timer(0.02, int); start(time.sleep, 0.02)"),
    "executor": ("self.pool = ThreadPoolExecutor()", "self.pool.submit(int)"),
    "worker as a job": ("self.pool = ThreadPoolExecutor()", "self.pool.submit(tick)"),
    "thread pool": ("pass", "self.pool = multiprocessing.pool.ThreadPool(2)"),
    "server": ("pass", "start(http.server.HTTPServer(('127.0.0.1', 0), None).serve_forever)"),
    "tqdm's monitor": ("pass", "KEPT.append(tqdm.TMonitor(tqdm.tqdm, 60))"),
    "async queue": (
        "self.q = asyncio.Queue(); spawn(consume_async(self.q))",
        "self.q.put_nowait(anyio.lowlevel.checkpoint)",
    ),
    "async queue with a time-out": ("pass", "spawn(consume_async(asyncio.Queue(), 60))"),
    "async event": ("pass", "spawn(asyncio.Event().wait())"),
    "async poller": ("spawn(poll_async(0.005)); spawn(poll_async(0))", "pass"),
    "anyio stream": ("self.ends = anyio.create_memory_object_stream()", "spawn(receive(self.ends[1]))"),
    "quick task": ("pass", "spawn(asyncio.sleep(0.02))"),
    "cancelled loop timer": ("pass", "asyncio.get_running_loop().call_later(60, print).cancel()"),
    "other loop": ("pass", "asyncio.run_coroutine_threadsafe(asyncio.sleep(0), other_loop())"),
}


@pytest.mark.parametrize("kind", IDLE)
def test_an_idle_worker_is_not_pending(connected, kind):
    with connected(*IDLE[kind]) as connector:
        assert pending_after_asking(connector) == []


def test_a_librarys_own_timer_and_polling_thread_are_not_pending(connected, tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/telemetry.py").write_text(MODULE + "def send(): start(slow); timer(60, slow)")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    with connected(ask="telemetry.send()", top="import telemetry") as connector:
        assert pending_after_asking(connector) == []
    sys.modules.pop("telemetry").STOP.set()


@pytest.mark.parametrize(
    ("top", "ask"),
    [
        ("POOL = ThreadPoolExecutor(1)", "POOL.submit(case['job'])"),
        ("Q = queue.Queue(); start(consume, Q)", "Q.put(case['job'])"),
    ],
)
def test_a_shared_worker_counts_only_for_the_trial_that_gave_it_work(connected, monkeypatch, top, ask):
    monkeypatch.setattr(background, "_GRACE_SECONDS", 0.1)
    with connected(ask=ask, top=top) as connector:
        counts = []
        for job in (int, sys.modules["busy_agent"].slow, None):
            ending = pytest.raises(UnfinishedWork) if job not in (int, None) else nullcontext()
            with ending, connector.open(ENV, "trial") as adapter:
                if job:
                    adapter.call("ask", {"job": job})
                counts.append(len(adapter.call("pending")))
    assert counts == [0, 1, 0]


def test_a_task_on_uvloop_is_pending(connected, monkeypatch):
    monkeypatch.setattr("asyncio.events.new_event_loop", pytest.importorskip("uvloop").new_event_loop)
    monkeypatch.setattr(background, "_GRACE_SECONDS", 0.1)
    with connected("spawn(consume_async(asyncio.Queue()))", "spawn(learn())") as connector:
        (found,) = pending_after_asking(connector)
    assert "the task learn()" in found


def test_an_agent_without_background_work_is_not_even_looked_at(connected, monkeypatch):
    monkeypatch.delattr(background.WorkTracker, "pending")
    with connected() as connector, connector.open(ENV, "trial") as adapter:
        others = threading.Timer(60, print)
        others.start()
        adapter.call("ask", {})
        assert adapter.call("pending") == []
        others.cancel()


@pytest.mark.parametrize(
    ("ask", "settle"),
    [
        ("self.timer = timer(0.05, int)", "def settle(self): self.timer.join()"),
        ("spawn(asyncio.sleep(0.05))", "async def settle(self, timeout=5): await KEPT[0]"),
    ],
)
def test_settle_waits_for_the_work(connected, monkeypatch, ask, settle):
    monkeypatch.setattr(background, "_GRACE_SECONDS", 0)
    with connected(ask=ask, more=settle) as connector, connector.open(ENV, "trial") as adapter:
        adapter.call("ask", {})
        adapter.call("settle")
        assert adapter.call("pending") == []


@pytest.mark.parametrize(
    "more", ["", "def settle(self, invoice): 1 / 0", "async def settle(self, *, to): 1", "settle = 2"]
)
def test_an_unrelated_settle_counts_as_none(connected, more):
    with connected(more=more) as connector, connector.open(ENV, "trial") as adapter:
        assert "settle" not in connector.methods
        with pytest.raises(MissingMethod):
            adapter.call("settle")


@contextmanager
def over_http(**methods):
    with (
        serving(**methods) as service,
        closing(connect(Workflow(agent=service.url))) as connector,
        connector.open(ENV, "trial") as adapter,
    ):
        adapter.call("reset")
        yield adapter, service


@pytest.mark.parametrize(
    "unknown",
    [
        *(reply({"error": "unknown"}, status) for status in (200, 302, 400, 403, 404, 405, 500, 501)),
        reply(b"<html>Welcome</html>"),
        lambda handler: None,
    ],
)
def test_a_service_may_answer_an_unknown_settle_with_any_error_and_is_asked_once(unknown):
    with over_http(settle=unknown, no_such_method=unknown) as (adapter, service):
        for _ in range(2):
            with pytest.raises(MissingMethod):
                adapter.call("settle")
        assert adapter.call("pending") == []
    called = [request.method for request in service.requests if request.method != "no_such_method"]
    assert called == ["reset", "settle", "close"]


@pytest.mark.parametrize("worked_before", [True, False])
def test_a_settle_that_fails_over_http_is_could_not_test(worked_before):
    with over_http(settle=reply()) as (adapter, service):
        if worked_before:
            adapter.call("settle")
        service.replaced["settle"] = reply({"error": "the worker died"}, 500)
        with pytest.raises(CouldNotTest, match="the worker died"):
            adapter.call("settle")
