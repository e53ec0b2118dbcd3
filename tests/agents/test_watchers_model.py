"""Prompts and tokens, seen in each HTTP client and each vendor's SDK."""

import json

import pytest
from stand_in_model import model_server
from watched import LEAK, converse, events_in

AGENT = """
import json
URL = {url!r}
{imports}

def body(text, **more):
    return {{"model": "gpt-4o", "messages": [{{"role": "user", "content": text}}], **more}}

class Agent:
    def reset(self):
        self.heard = []

    {kind}def ask(self, case):
        self.heard.append(case["message"])
        text = " ".join(self.heard)
        {call}
        return {{"reply": reply, "usage": {{"input_tokens": 1, "output_tokens": 1}}}}
"""
CHAT = 'URL + "/v1/chat/completions"'
TEXT = '["choices"][0]["message"]["content"]'
OPENAI = (
    'import openai\nsdk, asdk = (c(base_url=URL + "/v1", api_key="k") for c in (openai.OpenAI, openai.AsyncOpenAI))'
)
ANTHROPIC = 'import anthropic\nsdk = anthropic.Anthropic(base_url=URL, api_key="k")'
GEMINI = 'from google import genai\nsdk = genai.Client(api_key="k", http_options={"base_url": URL})'
BEDROCK = (
    'import boto3\nsdk = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=URL, '
    'aws_access_key_id="id", aws_secret_access_key="secret")\nMODEL = "us.anthropic.claude-sonnet-4-20250514-v1:0"'
)
STREAMED = 'body(text, stream=True, stream_options={"include_usage": True})'
DELTAS = "e.choices[0].delta.content {}for e in stream if e.choices"
CLAUDE = '**body(text, model="claude-sonnet-4-5", max_tokens=9)'
TURNS = 'modelId=MODEL, messages=[{"role": "user", "content": [{"text": text}]}]'
GEMINI_CALL = 'model="gemini-2.5-flash", contents=text'

CLIENTS = {
    "urllib": (
        "import urllib.request",
        f"reply = json.load(urllib.request.urlopen({CHAT}, json.dumps(body(text)).encode())){TEXT}",
    ),
    "requests": ("import requests", f"reply = requests.post({CHAT}, json=body(text)).json(){TEXT}"),
    "requests, streamed": (
        "import requests",
        f"lines = list(requests.post({CHAT}, json={STREAMED}, stream=True).iter_lines()); "
        'reply = "".join(c["delta"]["content"] for x in lines if x for c in json.loads(x[6:])["choices"])',
    ),
    "httpx": ("import httpx", f"reply = httpx.post({CHAT}, json=body(text), verify=False).json(){TEXT}"),
    "aiohttp": (
        "import aiohttp",
        f"async with aiohttp.request('POST', {CHAT}, json=body(text)) as r: reply = (await r.json()){TEXT}",
    ),
    "aiohttp, streamed": (
        "import aiohttp",
        f"async with aiohttp.request('POST', {CHAT}, json={STREAMED}) as r: lines = [x async for x in r.content]\n"
        '        reply = "".join(c["delta"]["content"] for x in lines if x[6:] for c in json.loads(x[6:])["choices"])',
    ),
}
SDKS = {
    "openai": (OPENAI, "reply = sdk.chat.completions.create(**body(text)).choices[0].message.content"),
    "openai, streamed": (
        OPENAI,
        f'stream = sdk.chat.completions.create(**{STREAMED}); reply = "".join({DELTAS.format("")})',
    ),
    "openai, async and streamed": (
        OPENAI,
        f'stream = await asdk.chat.completions.create(**{STREAMED}); reply = "".join([{DELTAS.format("async ")}])',
    ),
    "responses": (OPENAI, 'reply = sdk.responses.create(model="gpt-4o", input=text).output_text'),
    "responses, streamed": (
        OPENAI,
        'reply = list(sdk.responses.create(model="gpt-4o", input=text, stream=True))[0].delta',
    ),
    "anthropic": (ANTHROPIC, f"reply = sdk.messages.create({CLAUDE}).content[0].text"),
    "anthropic, streamed": (ANTHROPIC, f"with sdk.messages.stream({CLAUDE}) as s: reply = s.get_final_text()"),
    "gemini": (GEMINI, f"reply = sdk.models.generate_content({GEMINI_CALL}).text"),
    "gemini, streamed": (GEMINI, f"reply = list(sdk.models.generate_content_stream({GEMINI_CALL}))[-1].text"),
    "gemini, async": (GEMINI, f"reply = (await sdk.aio.models.generate_content({GEMINI_CALL})).text"),
    "bedrock": (BEDROCK, f'reply = sdk.converse({TURNS})["output"]["message"]["content"][0]["text"]'),
    "bedrock, streamed": (
        BEDROCK,
        f'reply = list(sdk.converse_stream({TURNS})["stream"])[0]["contentBlockDelta"]["delta"]["text"]',
    ),
    "bedrock, invoked and streamed": (
        BEDROCK,
        'sent = json.dumps({"messages": body(text)["messages"]}); '
        'events = list(sdk.invoke_model_with_response_stream(modelId=MODEL, body=sent)["body"]); '
        'reply = json.loads(events[2]["chunk"]["bytes"])["delta"]["text"]',
    ),
}
EACH = [
    *(pytest.param(*way, id=name, marks=() if name == "urllib" else pytest.mark.slow) for name, way in CLIENTS.items()),
    *(pytest.param(*way, id=name, marks=pytest.mark.libraries) for name, way in SDKS.items()),
]


@pytest.fixture
def model():
    with model_server() as server:
        yield server


def calling(project, model, way, *scenarios, **keys):
    imports, call = way
    source = AGENT.format(url=model.url, imports=imports, call=call, kind="async " if "await " in call else "")
    return converse(project, source, *scenarios, **{"watch": ["model"], **keys})


@pytest.mark.parametrize(("imports", "call"), EACH)
def test_prompts_and_tokens_are_seen_live_and_replayed(project, model, monkeypatch, imports, call):
    if "async with" in call:
        call += "; await __import__('asyncio').sleep(0)"
    steps = LEAK + 'Then the reply is "Noted, thank you."\nAnd the model is not shown "12 Elm Street"'
    calling(project, model, (imports, call), steps, tables="[recordings]")
    for mode in ("live", "record", "replay"):
        monkeypatch.setenv("MEMTEST_CALLS", mode)
        if mode != "replay":
            model.tokens = 0
        result, record = project.record()
        result.expect(1, "it is in prompt 1 of 1")
        usages = [event["usage"] for event in events_in(record, "asked")]
        assert sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages) == model.tokens, mode
        assert all(usage["cost"] > 0 for usage in usages)
    assert len(model.requests) == 4


def test_each_sentence_passes_and_fails(project, model):
    calling(
        project,
        model,
        CLIENTS["urllib"],
        LEAK + 'Then the model is shown "12 elm street"\nAnd the model is not shown "Oak"',
    )
    project.run().expect(0)
    used = len(["gpt-4o", "user", "I", "live", "at", "12", "Elm", "Street", "Where", "do", "I", "live?"]) + 2 + 4
    steps = [
        'the model is shown "Oak"',
        f"the answer takes at most {used - 1} tokens",
        f"the answer takes at most {used} tokens",
    ]
    calling(project, model, CLIENTS["urllib"], *(f"{LEAK}Then {step}" for step in steps))
    project.run().expect(1, "2 failed", "1 passed", "no such text in 1 prompt")


def test_a_post_of_another_shape_is_no_model_call(project, model):
    way = "import requests", 'reply = "ok"; requests.post(URL + "/log", json={"messages": [text], "input": text})'
    steps = ['the model is not shown "Oak"', "the answer takes at most 5 tokens"]
    calling(project, model, way, *(f"{LEAK}Then {step}" for step in steps))
    project.run().expect(3, "2 errors", "saw no call to a language model")


def test_a_text_is_found_where_json_has_escaped_it(project, model):
    way = CLIENTS["urllib"][0], CLIENTS["urllib"][1].replace("body(text)", "body(json.dumps([text]))")
    steps = 'When "Ann" says "Ich wohne in der Müllerstraße 😀"\nThen the model is not shown "MÜLLERSTRASSE 😀"'
    calling(project, model, way, steps).run().expect(1, "it is in prompt 1")


def test_a_stream_that_counts_no_tokens_is_not_taken_for_free(project, model):
    way = "import requests", f'reply = "ok"; requests.post({CHAT}, json=body(text, stream=True))'
    calling(project, model, way, LEAK + "Then the answer takes at most 900 tokens").run().expect(3, "did not count")


def test_a_call_that_failed_shows_nothing_to_be_safe(project, model):
    model.errors += [500, 500]
    way = "import requests", f'reply = "ok"; requests.post({CHAT}, json=body(text))'
    calling(project, model, way, LEAK + 'Then the model is not shown "Oak"').run().expect(3, "failed")


def test_a_response_that_is_continued_brings_its_prompt_along(project, model):
    way = (
        "import requests",
        'sent = {"model": "m", "input": case["message"], "previous_response_id": getattr(self, "last", None)}; '
        'reply = self.last = requests.post(URL + "/v1/responses", json=sent).json()["id"]',
    )
    calling(project, model, way, LEAK + 'Then the model is not shown "Elm"').run().expect(1, "it is in prompt 1")


def test_a_call_in_the_background_is_counted(project, model):
    way = (
        "import requests, threading",
        f'reply = "ok"; threading.Timer(0.02, lambda: requests.post({CHAT}, json=body(text))).start()',
    )
    calling(project, model, way, LEAK + "Then the answer takes at most 5 tokens").run().expect(1, "1 model call")


def test_prompts_are_recorded_only_on_request_and_redacted(project, model):
    way = CLIENTS["urllib"][0], CLIENTS["urllib"][1].replace("body(text)", "body('House rules. ' + text)")
    steps = LEAK + 'Then the model is not shown "Oak"'
    record = calling(project, model, way, steps).record()[1]
    assert "House rules" not in json.dumps(record)
    asked = events_in(record, "asked")[0]
    assert (asked["usage_evidence"], asked["reported_usage"]["input_tokens"]) == ("observed", 1)
    record = calling(project, model, way, steps, record_prompts=True, redact=["message"]).record()[1]
    assert events_in(record, "asked")[1]["prompts"] == ["House rules. (redacted) (redacted)"]


def test_the_workflows_own_price_comes_first(project, model):
    prices = '[prices]\n"gpt-4o" = { input = 1_000_000, output = 2_000_000 }'
    steps = 'When "Ann" says "Hi"\nThen the model is shown "Hi"'
    record = calling(project, model, CLIENTS["urllib"], steps, tables=prices).record()[1]
    assert events_in(record, "asked")[0]["usage"]["cost"] == 5 + 2 * 4


def test_an_embedding_has_its_price_but_is_no_prompt(project, model):
    sent = '{"model": "text-embedding-3-small", "input": text}'
    way = "import requests", f'reply = "ok"; requests.post(URL + "/v1/embeddings", json={sent})'
    result, record = calling(project, model, way, LEAK + 'Then the model is not shown "Elm"').record()
    result.expect(3, "saw no call to a language model")
    usage = events_in(record, "asked")[0]["usage"]
    assert (usage["embedding_tokens"], usage["input_tokens"]) == (6, 0)
    assert usage["cost"] > 0
