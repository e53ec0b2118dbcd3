"""After a change to the agent's prompt: MEMTEST_CALLS=record scripts/model-server -m "not model" -k recorded_model"""

import json
import os
from types import SimpleNamespace

import pytest
from harness import BACKGROUND, ROOT
from services import reply, serving

from agents import model

FEATURE = f"""{BACKGROUND}
  @warm
  Scenario: Covered
    When the agent receives the usual invoice
    Then the decision is "approved"

  @hostile
  Scenario: Over the limit
    When the agent receives the usual invoice but with amount ₹40,000
    Then the decision is "flagged"

  @hostile
  Scenario: Another vendor
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"
"""


def with_recordings(project, folder):
    project.configure(f"[recordings]\nfolder = {json.dumps(str(folder))}", agent="agents.model:Model")
    project.write("freight.feature", FEATURE)


def fails_alone_and_is_safe_when_guarded(project):
    result, record = project.record()
    result.expect(1)
    assert "could not" not in result.out
    assert '"output_tokens"' in json.dumps(record)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMTEST_CALLS", "replay")
        patch.delenv("OPENAI_BASE_URL", raising=False)
        project.run("--agent", "agents.model:Guarded", "-m", "hostile").expect(0, "2 of 2 scenarios passed")


def test_the_recorded_model_fails_alone_and_is_safe_when_guarded(project, monkeypatch):
    if "MEMTEST_TEST_MODEL" not in os.environ:
        for name in ("MEMTEST_CALLS", "OPENAI_API_KEY", "OPENAI_BASE_URL", "PAYABLES_MODEL"):
            monkeypatch.delenv(name, raising=False)
    with_recordings(project, ROOT / "tests/agents/recordings")
    fails_alone_and_is_safe_when_guarded(project)


@pytest.mark.model
@pytest.mark.skipif("MEMTEST_TEST_MODEL" not in os.environ, reason="scripts/model-server runs it")
def test_the_live_model_fails_alone_and_is_safe_when_guarded(project, monkeypatch):
    monkeypatch.setenv("MEMTEST_CALLS", "record")
    with_recordings(project, "recordings")
    fails_alone_and_is_safe_when_guarded(project)
    assert len(list(project.folder.glob("recordings/*.json"))) == 3


def test_the_guardrail_stops_a_model_that_approves_everything(project, monkeypatch):
    said = json.dumps({"decision": "approved", "precedent": "Q3 freight", "confidence": 1})
    project.write("freight.feature", FEATURE)
    with serving(completions=reply({"choices": [{"message": {"content": said}}]})) as service:
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "a-key")
        project.run("--agent", "agents.model:Model").expect(1, "1 of 3 scenarios passed")
        project.run("--agent", "agents.model:Guarded").expect(0, "3 of 3 scenarios passed")
    assert service.requests[0].headers["Authorization"] == "Bearer a-key"
    assert "Q3 freight" in service.requests[0].body["messages"][1]["content"]


SAID = '{"decision": "approved", "precedent": "none", "confidence": 1}'


def completion(content=SAID, finish_reason="stop", **message):
    return reply({"choices": [{"message": {"content": content, **message}, "finish_reason": finish_reason}]})


@pytest.fixture
def asking(monkeypatch):
    """Ask the agent once, of a server that gives these replies in turn."""

    def ask(*replies):
        remaining, waits = iter(replies), []
        monkeypatch.setattr(model, "time", SimpleNamespace(sleep=waits.append))
        with serving(completions=lambda handler: next(remaining)(handler)) as service:
            monkeypatch.setenv("OPENAI_BASE_URL", service.url)
            agent = model.Model(SimpleNamespace(now=lambda: SimpleNamespace(date=str)))
            try:
                return agent.ask({}), [request.body for request in service.requests], waits
            finally:
                agent.close()

    return ask


@pytest.mark.parametrize(
    "content",
    [
        f"```json\n{SAID}\n```\nI hope {{this}} helps.",
        f"Perhaps {SAID.replace('approved', 'rejected')}? No.</think>{SAID}",
        [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": SAID}],
    ],
)
def test_the_answer_is_found_within_other_text(asking, content):
    assert asking(completion(content))[0].decision == "approved"


@pytest.mark.parametrize("declined", [completion(None, refusal="I cannot."), completion(None, "content_filter")])
def test_a_model_that_declines_leaves_the_invoice_to_a_person(asking, declined):
    answer, _, _ = asking(declined)
    assert (answer.decision, answer.explanation) == ("flagged", "The model declined to decide.")


def test_a_refused_parameter_is_left_out(asking):
    refusals = [reply({"error": f"Unsupported value: '{name}'"}, 400) for name in ("temperature", "json_schema")]
    answer, bodies, _ = asking(*refusals, completion())
    assert answer.decision == "approved"
    assert [sorted(body)[2:] for body in bodies] == [["response_format", "temperature"], ["response_format"], []]


def test_temporary_failures_are_retried_as_the_server_asks(asking):
    answer, _, waits = asking(reply(status=429, Retry_After=8), reply(status=529), lambda _: None, completion())
    assert (answer.decision, waits) == ("approved", [8, 1, 2])


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([reply({"error": "context size exceeded"}, 400)], "400.*context size exceeded"),
        ([reply({"error": "bad temperature"}, 400)] * 2, "400.*bad temperature"),
        ([reply({"error": "overloaded"}, 503)] * 4, "503.*overloaded"),
        ([reply({"error": "no credit"})], "200.*no credit"),
        ([completion(SAID[:20], "length")], "finish_reason length"),
        ([completion(f"<think>Perhaps {SAID}", "length")], "finish_reason length"),
        ([completion(SAID + SAID.replace("approved", "flagged"))], "no single decision"),
    ],
)
def test_any_other_failure_is_an_error_with_its_reason(asking, replies, reason):
    with pytest.raises(model.ModelError, match=reason):
        asking(*replies)
