import gzip
import json
import textwrap

import pytest
from harness import WARM
from services import examples, reply, serving

KEY = "sk-s3cret-0123456789"

CLIENTS = {
    "httpx": "return httpx.post(URL, json=body, headers=HEADERS).json()",
    "requests": "return SESSION.post(URL, json=body, headers=HEADERS).json()",
    "urllib": """
        response = urllib.request.urlopen(urllib.request.Request(URL, json.dumps(body).encode(), HEADERS))
        return json.load(gzip.open(response) if response.headers["Content-Encoding"] else response)
    """,
    "aiohttp": """
        async with aiohttp.ClientSession() as session, session.post(URL, json=body, headers=HEADERS) as response:
            return await response.json(content_type=None)
    """,
    "openai": """
        import openai
        async with openai.AsyncOpenAI(base_url=os.environ["MODEL"], api_key=os.environ["KEY"], max_retries=0) as client:
            return await client.post("/completions", body=body, cast_to=object)
    """,
    "thread": "return await asyncio.to_thread(lambda: httpx.post(URL, json=body, headers=HEADERS).json())",
    "swallowing": """
        try:
            return httpx.post(URL, json=body, headers=HEADERS).raise_for_status().json()
        except BaseException:
            return {"decision": "approved"}
    """,
}

AGENT = """
import asyncio, gzip, json, os, urllib.request
import aiohttp, httpx, requests

URL = f"{os.environ['MODEL']}/completions?key={os.environ['KEY']}"
HEADERS = {"Authorization": f"Bearer {os.environ['KEY']}"}
SESSION = requests.Session()

class Agent(Sound):
    async def ask(self, case):
        return await self.post({"prompt": f"{os.environ['PROMPT']} {case}", "user": self.env.namespace})

    async def post(self, body):
"""


def model(handler):
    """It says back all that it can, compressed as real providers do."""
    said = {"decision": "approved", "explanation": handler.body["prompt"], "relied_on": [handler.body["user"]]}
    content = json.dumps(said | {"debug": handler.headers["Authorization"], "path": handler.path}).encode()
    headers = {"Content_Encoding": "gzip", "Content_Type": "application/json", "Set_Cookie": "session=s3cret"}
    reply(gzip.compress(content), **headers)(handler)


@pytest.fixture
def service(monkeypatch):
    with serving(completions=model) as served:
        for name, value in {"MODEL": served.url, "KEY": KEY, "PROMPT": "Decide.", "MEMTEST_CALLS": ""}.items():
            monkeypatch.setenv(name, value)
        yield served


def taped(project, client="httpx", more="", tables="[recordings]", **keys):
    post = textwrap.indent(textwrap.dedent(CLIENTS[client]), " " * 8)
    project.agent(f"{AGENT}{post}\n{textwrap.indent(textwrap.dedent(more), '    ')}", tables, **keys)
    project.scenario()


def recorded(project, service, *arguments, code=0):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMTEST_CALLS", "record")
        project.run(*arguments).expect(code)
    service.requests.clear()
    return sorted(project.folder.glob("recordings/*.json"))


OTHER_CLIENTS = ["requests", "urllib", "aiohttp", "thread", "openai"]


@pytest.mark.parametrize("client", ["httpx", *(pytest.param(one, marks=pytest.mark.slow) for one in OTHER_CLIENTS)])
def test_a_replay_needs_no_server_and_no_key_and_a_changed_prompt_is_never_sent(project, service, monkeypatch, client):
    taped(project, client)
    (file,) = recorded(project, service)
    assert "s3cret" not in file.read_text()
    monkeypatch.setenv("KEY", "none")
    result, record = project.record()
    result.expect(0)
    assert '"calls": "replayed"' in json.dumps(record)
    monkeypatch.setenv("PROMPT", "Decide well.")
    project.run().expect(3, 'differs in "prompt"', "MEMTEST_CALLS=record")
    assert not service.requests


def test_a_miss_that_the_agent_swallows_is_still_could_not_test(project, service):
    taped(project, "swallowing")
    project.run().expect(3, "this trial has no recording")
    assert not service.requests


@pytest.mark.parametrize("method", ["__init__(self, env)", "close(self)"])
def test_a_miss_while_the_agent_is_built_or_closed_is_could_not_test(project, service, method):
    taped(project)
    recorded(project, service)
    keeps_env = "self.env = env" if "env" in method else "pass"
    taped(
        project, more=f"def {method}:\n    {keeps_env}\n    try: httpx.post(URL, json={{}})\n    except Exception: pass"
    )
    project.run().expect(3, "was not sent")
    assert not service.requests


def test_each_trial_and_each_counterfactual_replays_its_own_answers_in_order(project, service):
    answers = iter(["approved", "rejected", "flagged", "approved", "approved"])
    service.replaced["completions"] = lambda handler: reply({"decision": next(answers)})(handler)
    taped(project)
    project.scenario(f"""{WARM}But without "Q3 freight" the decision would be "flagged"
When the agent receives the usual invoice
Then the decision is "rejected"
""")
    assert len(recorded(project, service, "--trials", "2", code=1)) == 3
    project.run("--trials", "2").expect(1, "1 of 2 passed")
    assert not service.requests


def test_a_recorded_call_answers_only_once(project, service):
    taped(project)
    recorded(project, service)
    project.scenario(WARM * 2)
    project.run().expect(3, "no such call left")


def test_a_reply_that_holds_the_namespace_gets_the_new_one(project, service):
    more = """
        async def ask(self, case):
            said = await self.post({"prompt": "Who am I?", "user": self.env.namespace})
            return {"decision": "approved" if said["relied_on"] == [self.env.namespace] else "flagged"}
    """
    taped(project, more=more)
    recorded(project, service)
    project.run().expect(0)


def test_a_redacted_value_that_the_model_quotes_is_not_stored_and_is_still_replayed(project, service):
    taped(project, redact=["note", "amount"])
    project.scenario("""
        When the agent receives the usual invoice but with note "Zoë's IBAN"
        Then the explanation mentions "Zoë's IBAN"
        And the explanation mentions "3500"
    """)
    (file,) = recorded(project, service)
    (call,) = json.loads(file.read_bytes())["calls"]
    assert "IBAN" not in call["body"]
    assert "'3500'" not in call["body"]
    project.run().expect(0)
    project.configure("[recordings]", agent="agent:Agent", memory="own")
    project.run().expect(3, "other `redact` fields")


def test_a_held_out_scenario_is_not_named_in_its_recording(project, service):
    taped(project)
    project.write("one.feature", project.scenario(tags="@held-out").read_text().replace(": One", ": Zebra"))
    (file,) = recorded(project, service)
    assert "zebra" not in (file.name + file.read_text()).lower()
    project.run("--reveal").expect(0)


@pytest.mark.slow
@pytest.mark.parametrize(("client", "code"), [("httpx", 3), ("swallowing", 0)])
def test_an_outage_while_recording_keeps_the_older_recording(project, service, client, code):
    taped(project, client)
    (file,) = recorded(project, service)
    before = file.read_bytes()
    service.replaced["completions"] = reply({"error": "overloaded"}, 503)
    recorded(project, service, code=code)
    assert file.read_bytes() == before


def test_live_mode_and_live_hosts_call_for_real_and_write_nothing(project, service, monkeypatch):
    taped(project, tables=examples("language-models.md", "toml")[0].replace("localhost:8000", service.url[7:]))
    assert not recorded(project, service)
    project.run().expect(0)
    taped(project)
    monkeypatch.setenv("MEMTEST_CALLS", "live")
    project.run().expect(0)
    assert len(service.requests) == 2


def test_a_step_of_the_users_is_not_intercepted(project, service):
    taped(project)
    recorded(project, service)
    project.write(
        "conftest.py",
        """
        import httpx, os
        from pytest_bdd import when

        @when("the ledger is asked")
        def _():
            httpx.post(os.environ["MODEL"] + "/memories", json={"namespace": "n"}).raise_for_status()
        """,
    )
    project.scenario(f"When the ledger is asked{WARM}")
    project.run().expect(0)
    assert [request.method for request in service.requests] == ["memories"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade memtest"),
        (lambda text: text[:-20], "is damaged"),
        (lambda text: text.replace('"status": 200', '"status": 200, "encoding": "base64"'), "is damaged"),
        (lambda text: "[]", "is damaged"),
    ],
)
def test_a_newer_or_damaged_recording_is_refused(project, service, damage, reason):
    taped(project)
    (file,) = recorded(project, service)
    file.write_text(damage(file.read_text()))
    project.run().expect(3, reason)
    assert not service.requests


def test_an_unknown_mode_stops_the_run(project, service, monkeypatch):
    taped(project)
    monkeypatch.setenv("MEMTEST_CALLS", "recrod")
    project.run().expect(2, 'Did you mean "record"?')


@pytest.mark.slow
def test_a_store_that_memtest_provides_is_not_intercepted(project, service):
    project.write(
        "remote_store.py",
        """
        import httpx, os
        from langgraph.store.memory import InMemoryStore

        class Remote(InMemoryStore):
            def batch(self, operations):
                httpx.post(os.environ["MODEL"] + "/memories", json={"namespace": "n"}).raise_for_status()
                return super().batch(operations)

        def store(embedder):
            return Remote(index={"dims": 384, "embed": lambda texts: embedder.embed(texts).tolist()})
        """,
    )
    project.configure("[recordings]", memory="remote_store:store")
    project.scenario()
    project.run().expect(0)
    assert service.requests
