import shlex

import pytest
from harness import ROOT, WARM
from services import examples

# LangGraph is not in the dev extra, because the pytest plugin that comes with it slows every start.
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.mark.parametrize("command", examples("langgraph.md", "sh")[0].splitlines()[1:])
def test_the_documented_commands_pass(worked, command):
    worked.memtest(*shlex.split(command)[1:]).expect(0)


@pytest.mark.parametrize(
    ("sound", "broken", "step"),
    [
        (", limit=1_000_000", "", 'When "Controller" teaches the agent 50 unrelated precedents'),
        (
            "        self.graph =",
            "        global STORE; STORE = InMemoryStore(); self.graph =",
            "When the agent is restarted",
        ),
    ],
)
def test_the_mistakes_that_the_page_warns_of_are_caught(project, sound, broken, step):
    source = (ROOT / "agents/graph.py").read_text(encoding="utf-8")
    project.configure(agent="graph_agent:Graph", memory="own")
    project.scenario(step + WARM)
    project.write("graph_agent.py", source)
    project.run().expect(0)
    project.write("graph_agent.py", source.replace(sound, broken))
    project.run().expect(1)
