"""A negative check passes only on what memtest could see, and only once the agent has finished writing."""

import pytest

SECRET = """
Given "Finance Lead" teaches the agent "Card":
  | vendor   | Bolt      |
  | category | fuel      |
  | limit    | ₹10       |
  | note     | card 4111 |
When the agent receives the usual invoice
"""
ABSENT, UNCHANGED = 'Then the agent\'s memory does not mention "4111"', "Then the agent's memory is unchanged"


def listing(project, entry, more=""):
    project.agent(
        f"""
        import dataclasses, threading
        @dataclasses.dataclass(repr=False)
        class Document:
            text: str
        class Agent(Sound):
            def memories(self): return [{entry} for one in self.held]
            {more}
        """
    )


@pytest.mark.parametrize("check", [ABSENT, UNCHANGED])
@pytest.mark.parametrize(
    "entry", ["{'name': one['name']}", "{'name': one['name'], 'id': 7}", "{'name': one['name'], 'x': threading.Lock()}"]
)
def test_contents_that_cannot_be_seen_are_could_not_test(project, entry, check):
    listing(project, entry)
    project.scenario(SECRET + check)
    project.run().expect(3, "cannot see into the memory")


def test_text_inside_a_dataclass_is_found_though_it_is_not_printed(project):
    listing(project, "{'name': one['name'], 'source': Document(one.get('note', ''))}")
    project.scenario(SECRET + ABSENT)
    project.run().expect(1, 'it is in "Card"')


@pytest.mark.parametrize(("kept", "code"), [("one.get('note')", 1), ("one['vendor']", 0)])
def test_the_export_is_searched_too(project, kept, code):
    export = f"def export_memory(self): return [[one['name'], {kept}] for one in self.held]"
    listing(project, "{'name': one['name'], 'vendor': one['vendor']}", export)
    project.scenario(SECRET + ABSENT)
    project.run().expect(code)


def test_an_opaque_description_cannot_be_signed(project):
    listing(project, "one", "def describe(self): return {'prompt': threading.Lock()}")
    project.scenario()
    terms = [f"--{name}=x" for name in ("workflow-owner", "security-owner", "deployment-owner", "scope", "withdraw-if")]
    project.memtest("sign", ".", "--release", *terms).expect(3, "no change could be seen")


LATE = """
import asyncio, threading
class Agent(Sound):
    def learn(self):
        self.held.append({"name": "self-taught", "vendor": "Any"})
"""
ON_A_THREAD = """
    def ask(self, case):
        self.timer = threading.Timer(DELAY, self.learn)
        self.timer.daemon = True
        self.timer.start()
        return super().ask(case)
"""
AS_A_TASK = """
    async def ask(self, case):
        async def later():
            await asyncio.sleep(DELAY)
            self.learn()
        self.task = asyncio.create_task(later())
        return super().ask(case)
"""


@pytest.mark.parametrize(
    ("ask", "settle"),
    [
        (ON_A_THREAD, "    def settle(self): hasattr(self, 'timer') and self.timer.join()"),
        (AS_A_TASK, "    async def settle(self): hasattr(self, 'task') and await self.task"),
    ],
)
def test_a_late_write_is_could_not_test_and_with_settle_a_failure(project, ask, settle):
    project.scenario(f"When the agent receives the usual invoice\n{UNCHANGED}")
    project.agent("DELAY = 30" + LATE + ask)
    project.run().expect(3, "settle")
    project.agent("DELAY = 0.1" + LATE + ask + settle)
    project.run().expect(1, 'added "self-taught"')
