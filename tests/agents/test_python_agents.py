"""Loading, building and calling an agent that is a Python class."""

import pytest
from harness import WARM


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("def ask(self): ...", "def ask(self, case)"),
        ("def ask(self, case, user): ...", "def ask(self, case)"),
        ("ask = None", "def ask(self, case)"),
        ("async def teach(self, name, by, fields): ...", "def teach(self, precedent)"),
        ("def withdraw(self, by, name): ...", "def withdraw(self, name, by)"),
        ("memories = []", "def memories(self)"),
        ("memories = property(lambda self: [])", "def memories(self)"),
        ("reset = None", "def reset(self)"),
        ("def __init__(self, env, model): ...", "def __init__(self, env)"),
    ],
)
def test_a_wrong_signature_is_refused_on_load_with_the_right_one(project, source, right):
    project.agent(f"class Agent(Sound):\n    {source}")
    project.scenario()
    project.run().expect(2, "memtest.toml:1: ", right, "Nothing was run")


@pytest.mark.parametrize(
    ("agent", "code", "said"),
    [
        ("absent:Agent", 2, 'no module "absent"'),
        ("agent:Agnet", 2, 'Did you mean "Agent"?'),
        ("agent", 2, "module:name"),
        ("needy:Agent", 3, "No module named 'not_installed'"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_explained(project, agent, code, said):
    project.agent("class Agent(Sound): ...")
    project.write("needy.py", "import not_installed")
    project.scenario()
    project.run("--agent", agent).expect(code, said)


def test_the_constructor_may_take_nothing_and_answers_may_be_models(project):
    project.agent(
        """
        import enum, pydantic

        class Decision(enum.Enum):
            YES = "Approved"

        class Answer(pydantic.BaseModel):
            decision: Decision
            private: object = None

        class Agent:
            def __init__(self, model="small"):
                assert model == "small"
            @staticmethod
            def ask(case):
                return Answer(decision=Decision.YES)
            def teach(self, precedent): ...
            def reset(self): ...
        """
    )
    project.scenario()
    project.run().expect(0)


def test_an_async_agent_keeps_one_loop_for_a_trial_and_gets_a_new_one_for_the_next(project):
    project.agent(
        """
        import asyncio
        LOOPS = {}

        class Agent(Sound):
            async def ask(self, case):
                await asyncio.wait_for(asyncio.sleep(0.01), 30)
                assert LOOPS[self.env.namespace] is asyncio.get_running_loop()
                return Sound.ask(self, case)
            async def teach(self, precedent):
                assert all(loop.is_closed() for loop in LOOPS.values())
                LOOPS[self.env.namespace] = asyncio.get_running_loop()
                Sound.teach(self, precedent)
            async def memories(self):
                for one in self.held:
                    yield one
        """
    )
    project.scenario(f"When the agent is restarted{WARM}")
    project.run("--trials", "2").expect(0)


def test_the_agent_is_built_anew_and_closed_and_sees_only_typed_fields(project):
    project.agent(
        """
        import pathlib, sqlite3
        DATABASE = sqlite3.connect(":memory:")

        def log(text):
            DATABASE.execute("select 1")
            with pathlib.Path("log").open("a") as file:
                print(text, file=file)

        class Agent(Sound):
            def __init__(self, env):
                super().__init__(env)
                log("built")
            def ask(self, case):
                log(repr(case))
                answer = super().ask(case)
                case.clear()
                return answer
            def close(self):
                log("closed")
        """
    )
    project.scenario(f"{WARM}When the agent is restarted{WARM}")
    project.run().expect(0)
    case = "{'vendor': 'Acme', 'category': 'freight', 'amount': Money(amount=Decimal('3500'), currency='INR')}"
    assert (project.folder / "log").read_text().splitlines() == ["built", case, "closed"] * 2


def test_a_crash_while_closing_is_not_a_pass(project):
    project.agent("class Agent(Sound):\n    def close(self):\n        raise OSError('not flushed')")
    project.scenario()
    project.run().expect(3, "close() crashed")


def test_a_conversation_gives_speaker_message_and_conversation(project):
    project.agent(
        """
        class Agent(Sound):
            def ask(self, case):
                return {"explanation": " ".join(f"{key}={value}" for key, value in case.items())}
        """
    )
    project.scenario(
        """
        When "Ann" says "Hello, and \\"welcome\\""
        Then the explanation is "speaker=Ann message=Hello, and \\"welcome\\" conversation=conversation-1"
        When a new conversation starts
        And "Bo" says "Hi"
        Then the explanation mentions "conversation-2"
        """
    )
    project.run().expect(0)


def test_two_workflows_may_each_have_a_module_of_the_same_name(project):
    (project.folder / "memtest.toml").unlink()
    for word in ("yes", "no"):
        project.write(f"{word}/memtest.toml", 'agent = "agent:Agent"\nmemory = "own"\n[answer]\nreply = "text"')
        project.write(f"{word}/rules.py", f"WORD = {word!r}")
        project.write(
            f"{word}/agent.py",
            """
            from datetime import date

            class Agent:
                def ask(self, case):
                    import rules
                    return {"reply": f"{rules.WORD} {date.today()}"}
                def reset(self): ...
            """,
        )
        project.write(
            f"{word}/a.feature", f'Feature: F\nScenario: S\nWhen "A" says "?"\nThen the reply is "{word} 2025-01-01"'
        )
    project.run().expect(0, "2 of 2")
