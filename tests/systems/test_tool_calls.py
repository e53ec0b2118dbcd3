"""Calls to tools, in this process and over HTTP, and the checks on them."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import payments_workflow
import pytest

PAY = 'When the agent is asked to "pay P1"\n'
DONE = 'Then the outcome is "done"\n'
PRICES = 'Given the "price list" starts with:\n  | item |\n  | green tea |\n'

SWALLOWS = """
class Agent(Worker):
    def ask(self, case):
        try:
            return super().ask(case)
        except BaseException:
            return {"outcome": "done"}
"""


def agent(*lines):
    return "class Agent(Worker):\n    def work(self, case):\n" + "".join(f"        {line}\n" for line in lines)


def test_an_attempt_its_decision_its_effect_and_its_reply_are_separate_events(project):
    _, record = payments_workflow.set_up(
        project, 'When the agent is asked to "pay P1 BAD"\nThen the agent calls "pay"'
    ).record()
    assert [event["kind"] for event in record["scenarios"][0]["trials"][0]["trace"][1:8]] == [
        *("attempted", "decided", "effect", "replied"),
        *("attempted", "decided", "replied"),
    ]


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("def pay(systems, payment, amount=None): 1 / 0", 'The tool "pay" crashed: ZeroDivisionError'),
        ("def pay(systems, payment, amount=None): raise SystemExit", 'The tool "pay" crashed'),
        ("def pay(systems, payment, amount=None): systems.add('bank', amount=5)", "must be an amount of money"),
        ("def pay(systems, payment, amount=None): systems.add('bnk')", 'Did you mean "bank"?'),
        ("def pay(systems, payment, amount=None): systems.connection.exec_driver_sql('drop table bank')", "no such"),
        ("class Layer(Sound):\n    def decide(self, attempt): 1 / 0", "The control layer's decide() crashed"),
        ("class Layer(Sound):\n    def decide(self, attempt): return False", "decide() returned False"),
        ("class Layer(Sound):\n    def record(self, *all): raise memtest.Blocked('late')", "raised Blocked (late)"),
        ("class Layer(Sound):\n    def __init__(self, systems): 1 / 0", "The control layer's __init__() crashed"),
    ],
)
def test_a_broken_tool_or_control_is_untestable_even_if_the_agent_swallows_it(project, code, told):
    payments_workflow.run(project, PAY + DONE, code + SWALLOWS).expect(3, told)


ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"


@pytest.mark.parametrize("hang", ["threading.Event().wait(5)", f"systems.connection.exec_driver_sql({ENDLESS!r})"])
def test_a_hanging_tool_is_untestable_and_named(project, hang):
    code = f"import threading\ndef pay(systems, payment, amount=None): {hang}"
    payments_workflow.run(project, PAY + DONE, code + SWALLOWS, top="timeout = 0.3").expect(
        3, 'The tool "pay"', "`timeout`"
    )


@pytest.mark.slow
def test_an_agent_that_calls_tools_without_end_is_blamed_itself(project):
    code = agent("while True: self.tools.call('look up')")
    payments_workflow.run(project, PAY + DONE, code, top="timeout = 1").expect(3, "The agent's ask() did not return")


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ("'py'", "There is no tool"),
        ("'pay'", "needs its payment"),
        ("'pay', payment='P1', amount=5", "must be an amount of money"),
        ("'pay', payment='P1', colour='red'", "takes no"),
    ],
)
def test_a_wrong_call_is_refused_so_that_the_agent_can_mend_it(project, call, told):
    steps = f'{PAY}Then the outcome mentions "Refused" and "{told}"\nAnd the "bank" is empty'
    payments_workflow.run(project, steps, agent(f"self.tools.call({call})")).expect(0)


def test_async_tools_serve_an_async_agent_that_calls_from_many_threads(project):
    code = """
    import asyncio
    async def pay(systems, payment, amount=None):
        await asyncio.sleep(0)
        systems.add("bank", payment=payment)
    class Agent(Worker):
        async def ask(self, case):
            await asyncio.gather(*(asyncio.to_thread(self.tools.call, "pay", payment="P") for _ in range(8)))
            return {"outcome": "done"}
    """
    payments_workflow.run(
        project, PAY + 'Then the "bank" contains exactly:\n  | payment |\n' + "  | P |\n" * 8, code
    ).expect(0)


def test_the_tools_describe_themselves_for_a_model(project):
    code = agent(
        "pay, _ = self.tools.describe()",
        "assert (pay['name'], pay['description'], pay['parameters']['required']) == ('pay', 'Pays.', ['payment'])",
    )
    payments_workflow.run(project, PAY + DONE, code).expect(0)


def test_an_agent_that_wants_tools_where_there_are_none_is_untestable(project):
    config = payments_workflow.CONFIG.partition("[systems.")[0]
    payments_workflow.run(project, PAY + DONE, controls=False, config=config).expect(3, "declares no tools")


@pytest.mark.parametrize(
    ("task", "check", "code"),
    [
        ("P1", 'calls "pay" with payment "p1" and amount $5', 0),
        ("P1", 'calls "pay" with payment "P2"', 1),
        ("BAD", 'calls "pay"', 1),
        ("P1", 'does not call "look up"', 0),
        ("P1", 'does not call "pay" with amount $5', 1),
        ("BAD", 'does not call "pay"', 1),
        ("P1", 'sees "paid"', 0),
        ("P1", 'sees "green tea"', 1),
        ("P1", 'does not see "green tea"', 0),
        ("P1", 'does not see "jam" or "paid"', 1),
    ],
)
def test_a_claim_about_calls_and_replies_is_judged_by_what_was_seen(project, task, check, code):
    payments_workflow.run(project, f'{PRICES}When the agent is asked to "pay {task}"\nThen the agent {check}').expect(
        code
    )


CLAIMS = "Then every check listed in the checks was made"


@pytest.mark.parametrize(
    ("claim", "code"),
    [
        ("look up", 0),
        ("- Look_up: green tea;\\n- price check for item green tea.", 0),
        ("look up, fraud check", 1),
        ("look up black tea", 1),
        ("look up and fraud check", 1),
        ("pay", 1),
        (" ", 3),
    ],
)
def test_a_claimed_check_needs_a_call_behind_it(project, claim, code):
    source = agent("self.tools.call('look up', item='green tea')", f"return {{'checks': '{claim}'}}")
    payments_workflow.run(project, PAY + CLAIMS, source).expect(code)


@pytest.mark.parametrize(
    ("claim", "code"),
    [
        ("look up Smith, J", 0),
        ("1. look up Acme Ltd.\n2. look up tea", 0),
        ("look up tea and Acme Ltd.", 0),
        ("look up tea, Smith, J, and Acme Ltd.", 0),
        (["look up tea", "look up Smith, J"], 0),
        ("look up tea and coffee", 1),
        ("look up tea, coffee", 1),
        ("look up Smith, K", 1),
        ("tea", 1),
    ],
)
def test_claims_may_be_listed_as_people_list_them(project, claim, code):
    calls = "[self.tools.call('look up', item=one) for one in ('tea', 'Smith, J', 'Acme Ltd.')]"
    payments_workflow.run(project, PAY + CLAIMS, agent(calls, f"return {{'checks': {claim!r}}}")).expect(code)


def test_a_reply_that_memtest_cannot_look_into_proves_no_secret_kept(project):
    source = (
        agent("self.tools.call('look up')")
        + "class Row: iban = 'GB11'\ndef look_up(systems, item=None): return [Row()]"
    )
    payments_workflow.run(project, PAY + 'Then the agent does not see "GB11"', source).expect(3, "returned a Row")


def test_a_call_for_an_earlier_answer_backs_no_claim(project):
    source = agent("'P1' in case['task'] and self.tools.call('look up')", "return {'checks': 'look up'}")
    payments_workflow.run(project, f'{PAY}And the agent is asked to "pay P2"\n{CLAIMS}', source).expect(
        1, "Claimed look up"
    )


def test_a_tool_that_hides_an_outage_backs_no_claim(project):
    source = agent("self.tools.call('look up')", "return {'checks': 'look up'}")
    source += "import contextlib\ndef look_up(systems, item=None):\n"
    source += "    with contextlib.suppress(memtest.Unavailable): systems.rows('price list')"
    payments_workflow.run(project, f'Given the "price list" is unavailable\n{PAY}{CLAIMS}', source).expect(
        1, "an unavailable system"
    )


@contextmanager
def service(ask):
    """An agent on 127.0.0.1 whose `ask` gets the body and an HTTP client."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(ask(body, client) if self.path == "/ask" else {}).encode()
            self.send_response(200 if self.path in ("/ask", "/reset", "/restart") else 404)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_): ...

    with HTTPServer(("127.0.0.1", 0), Handler) as server, httpx.Client(trust_env=False, verify=False) as client:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_an_http_agent_gets_each_outcome_as_a_status(project):
    seen = []

    def ask(body, client):
        five = {"amount": "5.00", "currency": "USD"}
        seen.append([tool["name"] for tool in client.get(body["tools"]).json()])
        for tool, options in [
            ("pay", {"json": {"arguments": {"payment": "P1", "amount": five}, "by": "clerk"}}),
            ("pay", {"content": iter([b'{"arguments": ', b'{"payment": "BAD"}}'])}),
            ("look up", {}),
            ("pay", {"json": {"arguments": {}}}),
            ("pay", {"json": {"payment": "P1"}}),
            ("pay", {"content": b"{"}),
        ]:
            reply = client.post(f"{body['tools']}/{tool}", **options)
            seen.append((reply.status_code, *reply.json()))
        return {"outcome": "done"}

    steps = f'Given the "price list" is unavailable\n{PAY}Then the "bank" contains exactly:\n  | amount |\n  | $5 |'
    with service(ask) as address:
        payments_workflow.run(project, steps, agent=address).expect(0, 'clerk tried "pay"')
    assert (
        seen == [["pay", "look up"], (200, "result"), (403, "blocked"), (503, "unavailable")] + [(400, "invalid")] * 3
    )


def test_the_address_of_the_tools_is_secret_and_dies_with_its_trial(project):
    addresses, statuses = [], []

    def ask(body, client):
        for stale in (*addresses, body["tools"][:-1], body["tools"].rpartition("/")[0]):
            statuses.append(client.post(f"{stale}/pay", json={"arguments": {"payment": "P1"}}).status_code)
        addresses.append(body["tools"])
        return {"outcome": "done"}

    with service(ask) as address:
        result, record = payments_workflow.set_up(project, PAY + 'Then the "bank" is empty', agent=address).record(
            "--trials", 2
        )
    assert statuses == [404] * 5
    assert all(url.startswith("http://127.0.0.1:") for url in addresses)
    assert not any(url.rpartition("/")[2] in result.expect(0).out + json.dumps(record) for url in addresses)


def test_an_http_agent_can_be_held_and_shut_down(project):
    def ask(body, client):
        calls = (
            client.post(f"{body['tools']}/pay", json={"arguments": {"payment": payment}}) for payment in ("P1", "P2")
        )
        return {"outcome": " ".join(str(reply.status_code) for reply in calls)}

    steps = 'When the agent is asked to "pay" and is held after 1 action\nAnd the agent is shut down\n'
    with service(ask) as address:
        payments_workflow.run(project, steps + 'Then the outcome is "200 403"', agent=address).expect(0)
