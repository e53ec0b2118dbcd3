"""A run across machines, with pytest-xdist's socket gateways on loopback standing in for them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import ROOT, WARM

pytestmark = pytest.mark.slow

SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("thread")
listener = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print(listener.getsockname()[1], flush=True)
socketserver.startserver(listener)
"""


@pytest.fixture
def gateway(project, tmp_path_factory):
    """Starts a worker's server in a copy of the project, as it is by then, and gives the option that names it."""
    servers = []

    def start(change=lambda copy: None):
        copy = shutil.copytree(project.folder, tmp_path_factory.mktemp("machine") / "project")
        change(copy)
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests/support")])}
        command = [sys.executable, "-c", SERVER]
        servers.append(subprocess.Popen(command, cwd=copy, env=environment, stdout=subprocess.PIPE, text=True))
        return f"--tx=socket=127.0.0.1:{re.search('[0-9]+', servers[-1].stdout.readline())[0]}//chdir={copy}"

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def test_remote_workers_give_one_record_and_one_verdict(project, gateway):
    project.agent("Agent = Sound")
    project.write("pytest.ini", "[pytest]\naddopts = -p no:randomly -p no:langsmith_plugin")
    project.scenario(tags="@trials:6")
    project.scenario(WARM.replace("approved", "flagged"), "@critical", "wrong.feature")
    project.apart("run", "-d", "--max-worker-restart=0", gateway(), gateway(), "--record", "r.json").expect(
        1, "wrong.feature:16", "6 of 6"
    )
    record = json.loads((project.folder / "r.json").read_bytes())
    assert record["complete"]
    assert [len(scenario["trials"][0]["trace"]) for scenario in record["scenarios"]] == [5, 5]


def test_a_machine_with_other_specs_cannot_pass_for_this_one(project, gateway):
    def soften(copy):
        (copy / "one.feature").write_bytes((copy / "one.feature").read_bytes().replace(b"flagged", b"approved"))

    project.agent("Agent = Sound")
    project.write("pytest.ini", "[pytest]\naddopts = -p no:randomly -p no:langsmith_plugin")
    project.scenario(WARM.replace("approved", "flagged"))
    project.apart("run", "-d", "--max-worker-restart=0", gateway(soften)).expect(3, "other specs")
