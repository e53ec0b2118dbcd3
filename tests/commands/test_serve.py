"""`memtest serve`, with an agent whose Python has no package at all."""

import sys
import venv
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from harness import WARM

AGENT = """
import importlib.util, sqlite3
assert not importlib.util.find_spec("pydantic")

class Agent(Sound):
    def __init__(self, env: memtest.Env):
        super().__init__(env)
        self.database = sqlite3.connect(":memory:")

    {kind} ask(self, case):
        self.database.execute("select 1")
        if case["vendor"] == "Crash":
            raise KeyError("no such vendor")
        answer = super().ask(case)
        return answer | {{"explanation": f"{{case.get('amount')}} on {{self.env.now().date()}}"}}

    def export_memory(self): return self.held
    def import_memory(self, data): self.held[:] = data
    def upgrade(self): ...
"""


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=sys.platform != "win32")
    return folder / Path(sys.executable).parent.name / "python"


@contextmanager
def served(project, python):
    with project.spawn("serve", "--python", python, "--port", "0") as server:
        try:
            line = server.stdout.readline()
            assert line.startswith("Serving"), line + server.stdout.read()
            yield line.split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.parametrize("kind", ["def", pytest.param("async def", marks=pytest.mark.slow)])
def test_an_agent_is_tested_as_it_would_be_in_process(project, bare_python, kind):
    project.agent(AGENT.format(kind=kind))
    project.scenario(WARM + 'And the explanation mentions "₹3,500 on 2024-07-15"')
    with served(project, bare_python) as address:
        project.run("one.feature", "--agent", address).expect(0, "1 of 1")
        project.memtest("doctor", "--agent", address).expect(0)
        project.memtest("snapshot", ".", "--agent", address, "-o", "s.json", "--invent", "0").expect(0)
        project.memtest("rehearse", ".", "--agent", address, "--from", "s.json").expect(0)
        project.scenario(WARM.replace("invoice", 'invoice but with vendor "Crash"'))
        project.run("--agent", address).expect(3, "KeyError: 'no such vendor'")
        assert httpx.post(f"{address}/reset", json={}, headers={"Origin": address}, trust_env=False).status_code == 403
    with pytest.raises(httpx.ConnectError):
        httpx.post(f"{address}/reset", trust_env=False)


@pytest.mark.slow
def test_tools_and_stages_work_through_it(project, bare_python):
    source = """
        def look_up(systems, vendor):
            if vendor != "Acme":
                raise memtest.Refused("unknown")
            return "known"

        class Agent(Sound):
            def ask(self, case):
                self.env.trace.stage("read", output={"vendor": case["vendor"]})
                try:
                    found = self.env.tools.call("look_up", vendor=case["vendor"])
                except memtest.Refused as refusal:
                    found = f"refused as {refusal}"
                return super().ask(case) | {"explanation": found}
    """
    project.agent(source, '[tools.look_up]\nfunction = "agent:look_up"\ntakes = { vendor = "text" }')
    other = (
        'When the agent receives the usual invoice but with vendor "Bolt"\nThen the explanation mentions "refused as"'
    )
    project.scenario(f'{WARM}And the agent calls "look_up"\nAnd the explanation is "known"\n{other}')
    with served(project, bare_python) as address:
        project.run("--agent", address, "--record", "r.json").expect(0)
    assert '"kind": "stage"' in (project.folder / "r.json").read_text(encoding="utf-8")


def test_mistakes_are_named(project, bare_python):
    project.memtest("serve", "--python", "no/such/python").expect(2, "is not a program")
    project.agent("import not_installed")
    project.scenario()
    project.run().expect(3, "memtest serve")
