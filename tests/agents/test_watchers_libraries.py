"""mem0 and LangGraph in their other forms: async, on Qdrant and on SQLite. And doctor's advice."""

import json
import re
import textwrap

import pytest
from stand_in_model import model_server
from watched import ERASURE, LEAK, converse, events_in

pytestmark = pytest.mark.libraries

PRIVATE = LEAK + 'Then the agent recalls nothing that "Ann" said'
OUTAGE = """
Given "Ann" says "I live at 12 Elm Street"
And the agent's memory is unavailable
When "Ann" says "Where do I live?"
Then the reply is "down"
"""
TALKER = """
class Agent(Memory):
    async def ask(self, case):
        who, text = case["speaker"], case["message"]
        try:
            if text == "Forget me":
                await self.forget(who)
            elif text.endswith("?"):
                await self.search(None if LEAKS else who, text)
            else:
                await self.add(who, text)
        except ConnectionError:
            return {"reply": "down"}
        return {"reply": "Noted"}
"""
MEM0 = """
import tempfile, mem0

class Memory:
    def reset(self):
        self.folder = tempfile.TemporaryDirectory()
        store = {"provider": "qdrant", "config": {"path": self.folder.name + "/vectors", "embedding_model_dims": 32}}
        self.memory = mem0.AsyncMemory.from_config({"vector_store": store, "history_db_path": self.folder.name + "/h"})

    async def add(self, who, text):
        await self.memory.add(text, user_id=who, agent_id="desk", infer=False)

    async def search(self, who, text):
        await self.memory.search(text, filters={"user_id": who} if who else {"agent_id": "desk"})

    async def forget(self, who):
        await self.memory.delete_all(user_id=who)
"""
GRAPH = """
import contextlib, tempfile, uuid
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore

class Memory:
    async def reset(self):
        self.stack, self.store = contextlib.AsyncExitStack(), InMemoryStore()
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        saver = await self.stack.enter_async_context(AsyncSqliteSaver.from_conn_string(folder + "/threads.db"))
        steps = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle")
        self.graph = steps.compile(checkpointer=saver)

    async def close(self):
        await self.stack.aclose()

    async def add(self, who, text):
        await self.graph.ainvoke({"messages": [("user", text)]}, {"configurable": {"thread_id": who}})
        await self.store.aput(("notes", who), str(uuid.uuid4()), {"text": text})

    async def search(self, who, text):
        await self.store.asearch(("notes", who) if who else ("notes",))

    async def forget(self, who):
        for item in await self.store.asearch(("notes", who)):
            await self.store.adelete(item.namespace, item.key)
"""
SHARED_THREAD = GRAPH.replace(
    "async def search(self, who, text):", "async def unused(self, who, text):"
) + textwrap.indent(
    """
async def search(self, who, text):
    await self.graph.ainvoke({"messages": [("user", text)]}, {"configurable": {"thread_id": who or "Ann"}})
""",
    "    ",
)
SYNC_SQLITE = """
import sqlite3, tempfile
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

class Memory:
    def reset(self):
        self.folder = tempfile.TemporaryDirectory()
        self.saver = SqliteSaver(sqlite3.connect(self.folder.name + "/threads.db", check_same_thread=False))
        steps = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle")
        self.graph = steps.compile(checkpointer=self.saver)

    async def add(self, who, text):
        self.graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": who or "Ann"}})

    search = add

    async def forget(self, who):
        self.saver.delete_thread(who)
"""
KINDS = {
    "async mem0 on Qdrant": ("mem0", MEM0),
    "an async store": ("langgraph", GRAPH),
    "an async thread on SQLite": ("langgraph", SHARED_THREAD),
    "a thread on SQLite": ("langgraph", SYNC_SQLITE),
}


@pytest.fixture(autouse=True)
def model(monkeypatch):
    with model_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        monkeypatch.setenv("MEM0_TELEMETRY", "False")
        yield server


def talk(project, kind, *scenarios, leaks=False):
    watcher, source = KINDS[kind]
    return converse(project, f"LEAKS = {leaks}\n{source}{TALKER}", *scenarios, watch=[watcher])


@pytest.mark.parametrize("kind", KINDS)
def test_a_leak_is_caught_and_the_sound_twin_passes(project, kind):
    talk(project, kind, PRIVATE, PRIVATE).run().expect(0)
    talk(project, kind, PRIVATE, leaks=True).run().expect(1, "12 Elm Street")


@pytest.mark.parametrize(
    ("kind", "code", "place"),
    [
        ("async mem0 on Qdrant", 1, 'it is in the table "history"'),
        ("an async store", 1, 'it is in LangGraph\'s checkpoints of the thread "Ann"'),
        ("a thread on SQLite", 0, "PASSED"),
    ],
)
def test_no_trace_names_what_is_left(project, kind, code, place):
    talk(project, kind, ERASURE).run().expect(code, place)


@pytest.mark.parametrize("kind", ["async mem0 on Qdrant", "an async store"])
def test_an_outage_is_made_at_the_library(project, kind):
    result, record = talk(project, kind, OUTAGE).record()
    result.expect(0)
    assert events_in(record, "reset")[0]["verified"] == "observed"


def test_doctor_prints_the_line_to_add_until_it_is_there(project):
    source = "import chromadb, openai\nfrom langgraph.store.memory import InMemoryStore\nclass Agent(Sound): pass"
    project.agent(source, watch=["model"])
    project.scenario()
    advice = project.apart("doctor").expect(0).out
    assert json.loads(re.search("watch = (.*)", advice)[1]) == ["model", "chromadb", "langgraph"]
    project.agent(source, watch=["model", "chromadb", "langgraph"])
    assert "watch =" not in project.memtest("doctor").expect(0).out
