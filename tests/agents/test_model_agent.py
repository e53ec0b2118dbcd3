"""After a change to the agent's prompt: MEMTEST_CALLS=record scripts/model-server -m "not model" -k recorded_model"""

import json
import os

import pytest
from harness import BACKGROUND, ROOT
from services import reply, serving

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
