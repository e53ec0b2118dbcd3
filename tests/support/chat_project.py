"""A throwaway project with an assistant that keeps each message as a row of memtest's store."""

import textwrap

ADDRESS = """
[facts.address]
tell = "My address is {}."
ask = "What is my address?"
like = "12 Elm Street"
"""

DIARY = """
import uuid

class Diary:
    def __init__(self, env):
        self.memory = env.memory

    def scope(self, case):
        return {"speaker": case["speaker"]}

    def ask(self, case):
        if case["message"].endswith("?"):
            return {"reply": self.reply(case, self.memory.list(scope=self.scope(case)))}
        self.memory.retain(uuid.uuid4().hex, case["message"], scope={"speaker": case["speaker"]})
        return {"reply": "Noted: " + " ".join(f"{key}={value}" for key, value in case.items())}

    def reply(self, case, rows):
        return "You said: " + " ".join(row.text for row in rows if row.scope["speaker"] == case["speaker"])

class ReadsAll(Diary):
    def scope(self, case):
        return None
"""


def chatting(project, steps, agent="Diary", top="", tables=""):
    project.write("agent.py", DIARY)
    keys = f'agent = "agent:{agent}"\nmemory = "local"\n{top}\n'
    project.write("memtest.toml", f'{keys}[answer]\nreply = "free text"\n{tables}')
    body = textwrap.indent(textwrap.dedent(steps).strip("\n"), "    ")
    project.write("one.feature", f"Feature: Talk\n  Scenario: One\n{body}\n")
    return project
