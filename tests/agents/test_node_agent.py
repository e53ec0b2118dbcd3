import subprocess
from types import SimpleNamespace

import pytest
from harness import ROOT, WARM

pytestmark = pytest.mark.slow


@pytest.fixture
def node():
    with subprocess.Popen(["node", ROOT / "agents/node/server.mjs", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield SimpleNamespace(url=process.stdout.readline().strip(), pid=process.pid)
        finally:
            process.kill()


def test_the_node_service_passes_the_worked_suite(worked, node):
    worked.run("features/payables", "--agent", node.url, "-m", "not semantic").expect(0, "PASSED")


def test_the_node_service_passes_the_doctor(worked, node):
    worked.memtest("doctor", "features/payables", "--agent", node.url).expect(0)


def test_the_node_service_compares_amounts_that_a_float_cannot_tell_apart(project, node):
    project.scenario("""
        When the agent receives the usual invoice but with amount ₹4,000.00000000000000001
        Then the decision is "flagged"
        When the agent receives the usual invoice but with amount ₹4,000.00
        Then the decision is "approved"
    """)
    project.run("--agent", node.url).expect(0)


@pytest.mark.parametrize(("signal", "reason"), [("SIGKILL", "POST"), ("SIGSTOP", "did not return")])
def test_a_service_that_dies_in_mid_run_gives_exit_3_and_a_valid_record(project, node, signal, reason):
    project.configure(agent=node.url, timeout=2)
    project.write(
        "conftest.py",
        f"""
        import os, signal
        from pytest_bdd import when

        @when("the service dies")
        def _():
            os.kill({node.pid}, signal.{signal})
        """,
    )
    project.scenario(name="a.feature")
    project.scenario(f"When the service dies{WARM}", name="b.feature")
    project.scenario(tags="@trials:200", name="c.feature")
    project.run("--record", "record.json").expect(3, "1 of 3 scenarios passed", reason)
    project.memtest("report", "record.json").expect(3, "1 of 3 scenarios passed")
