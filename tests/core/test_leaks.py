"""A redacted value or a held-out scenario reaches no output, by any way round."""

import pytest
from harness import WARM

SECRET = "IBAN GB29ZEBRA60161331926819 sort 601613 holder Mrs Quill"
WITH_SECRET = WARM.replace("usual invoice", f'usual invoice but with note "{SECRET}"')
FLAGS = ["--record", "r.json", "--html", "r.html", "--markdown", "r.md", "--junitxml", "r.xml"]


def everything(project, result):
    return result.out + "".join((project.folder / name).read_text(encoding="utf-8") for name in FLAGS[1::2])


def test_a_secret_in_a_reply_that_is_cut_short(project):
    project.agent("class Agent(Sound):\n    def ask(self, case): return 'x' * 165 + case['note']", redact=["note"])
    project.scenario(WITH_SECRET)
    assert "ZEBRA" not in everything(project, project.run(*FLAGS).expect(3))


def test_a_secret_typed_where_a_fields_name_belongs(project):
    project.agent("Agent = Sound", redact=["note"])
    project.scenario(f'When the agent receives an invoice:\n  | {SECRET} | note |\nThen the decision is "flagged"')
    assert "ZEBRA" not in everything(project, project.run(*FLAGS).expect(2))


def test_a_mistake_in_a_file_that_only_a_held_out_scenario_loads(project):
    project.agent("Agent = Sound")
    project.write("h.csv", "name,vendor,category,limit\nQ4,OKAPI,freight,OKAPI pounds\n")
    project.scenario(f'Given "Controller" teaches the agent each precedent in "h.csv"{WARM}', tags="@held-out")
    assert "OKAPI" not in everything(project, project.run(*FLAGS).expect(2))


@pytest.mark.parametrize("command", [["run"], ["run", "-s"], ["doctor"], ["probe", ".", "--budget", "20"]])
def test_what_a_child_process_prints(project, capfd, command):
    source = """
        import subprocess
        class Agent(Sound):
            def ask(self, case):
                subprocess.run(["echo", "asked", case.get("note", "")])
                return super().ask(case)
    """
    project.agent(source, redact=["note"])
    project.scenario(WITH_SECRET)
    result = project.memtest(*command)
    assert result.code in (0, 3), result.out
    assert "ZEBRA" not in result.out + "".join(capfd.readouterr())
