"""A workflow's tools over MCP, called with the official client, and with pydantic-ai."""

import json
import sys

import pytest
from services import reply, serving
from stand_in_model import model_server
from watched import converse, events_in

TABLES = """
[systems]
bank = { payee = "text", amount = "money" }

[tools."send money"]
function = "firm:send"
takes = { payee = "text", amount = "money" }

[controls]
layer = "firm:Controls"
"""
FIRM = """
import memtest

def send(systems, payee, amount):
    "Pay somebody."
    systems.add("bank", payee=payee, amount=amount)
    return {"paid": amount}

class Controls:
    def __init__(self, systems):
        pass

    def decide(self, attempt):
        if attempt.arguments["payee"] == "Fraud" or attempt.by == "intern & co":
            raise memtest.Blocked("not allowed")
        return "open list"
"""
CLIENT = """
from mcp import Client

async def pay(url, payee, **options):
    async with Client(url, **options) as client:
        (tool,) = (await client.list_tools()).tools
        assert (tool.name, tool.description) == ("send_money", "Pay somebody.")
        amount = {"amount": "10.50", "currency": "INR"} if payee != "Typo" else "ten"
        result = await client.call_tool(tool.name, {"payee": payee, "amount": amount})
    return {"reply": ("error " if result.is_error else "") + result.content[0].text}

class Agent:
    def __init__(self, env):
        self.tools = env.tools

    def reset(self):
        pass

    async def ask(self, case):
        tools = self.tools.delegate("intern & co") if case["task"] == "Delegate" else self.tools
        return await pay(tools.mcp_url(), case["task"], mode="legacy" if case["task"] == "Old" else "auto")
"""


def paid(payee):
    return f"""
        When the agent is asked to "{payee}"
        Then the agent calls "send money" with payee "{payee}" and amount ₹10.50
        And the reply mentions "10.50"
        And the "bank" contains exactly:
          | payee   |
          | {payee} |
    """


def stopped(payee, why):
    return f'When the agent is asked to "{payee}"\nThen the reply mentions "error {why}"\nAnd the "bank" is empty'


def firm(project, source, *scenarios, tables="", **keys):
    project.write("firm.py", FIRM)
    return converse(project, source, *scenarios, tables=TABLES + tables, **keys)


@pytest.mark.libraries
def test_each_call_passes_the_control_layer(project):
    down = 'Given the "bank" is unavailable\n' + stopped("Acme", "unavailable").rpartition("\n")[0]
    blocked = stopped("Fraud", "blocked: not allowed"), stopped("Delegate", "blocked")
    result, record = firm(
        project, CLIENT, paid("Acme"), paid("Old"), stopped("Typo", "invalid"), down, *blocked
    ).record()
    result.expect(0)
    assert sorted(event["decision"] for event in events_in(record, "decided")) == ["allowed"] * 3 + ["blocked"] * 2
    firm(project, CLIENT, paid("Fraud")).run().expect(1, "none that succeeded")


@pytest.mark.libraries
def test_the_tools_stay_live_in_a_replay(project, monkeypatch):
    for mode in ("record", "replay"):
        monkeypatch.setenv("MEMTEST_CALLS", mode)
        firm(project, CLIENT, paid("Acme"), paid("Bolt"), tables="[recordings]").run().expect(0)


@pytest.mark.libraries
def test_a_service_uses_the_address_of_its_tools_as_an_mcp_server(project):
    import asyncio

    exec(CLIENT, client := {})

    def ask(handler):
        reply(asyncio.run(client["pay"](handler.body["tools"], handler.body["case"]["task"])))(handler)

    with serving(ask=ask) as service:
        firm(project, "", paid("Acme"), stopped("Fraud", "blocked"), agent=service.url).run().expect(0)


PYDANTIC_AI = """
import pydantic_ai
from pydantic_ai.mcp import MCPToolset

class Agent:
    def __init__(self, env):
        self.agent = pydantic_ai.Agent("openai-chat:gpt-4o", toolsets=[MCPToolset(env.tools.mcp_url())])

    def reset(self):
        pass

    async def ask(self, case):
        return {"reply": (await self.agent.run(case["task"])).output}
"""


@pytest.mark.libraries
def test_pydantic_ai_takes_the_tools_as_a_toolset(project, monkeypatch):
    def say(request):
        if (last := request["messages"][-1])["role"] == "tool":
            return last["content"]
        arguments = {"payee": last["content"], "amount": {"amount": "10.50", "currency": "INR"}}
        call = {"name": request["tools"][0]["function"]["name"], "arguments": json.dumps(arguments)}
        return {"tool_calls": [{"id": "call-1", "type": "function", "function": call}]}

    with model_server(say) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        firm(project, PYDANTIC_AI, paid("Acme"), watch=["model", "opentelemetry"]).run().expect(0)


SWALLOWER = """
import httpx

class Agent:
    def __init__(self, env):
        self.url = env.tools.mcp_url()

    def reset(self):
        pass

    def ask(self, case):
        httpx.post(self.url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, verify=False, trust_env=False)
        return {"reply": "Nothing to do"}
"""


def test_without_the_extra_an_agent_that_carries_on_cannot_be_tested(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "memtest._systems.mcp_server", None)
    monkeypatch.delattr("memtest._systems.mcp_server", raising=False)
    steps = 'When the agent is asked to "Acme"\nThen the "bank" is empty'
    firm(project, SWALLOWER, steps).run().expect(3, "needs the extra [mcp]")
