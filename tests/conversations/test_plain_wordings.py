"""What people type first is accepted, and what is suggested means what they typed."""

import pytest
from chat_project import chatting
from harness import Project

from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES


@pytest.fixture(scope="module")
def phrasebook(tmp_path_factory):
    project = chatting(Project(tmp_path_factory.mktemp("chat")), "")
    return Phrasebook(load_workflow(project.folder / "memtest.toml"), PHRASES)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"Ann" asks "Should it contain one?"', '"Ann" says "Should it contain one?"'),
        ('"Ann" tells the assistant: "Hi"', '"Ann" says "Hi"'),
        ('"Ann" says, "Hi"', '"Ann" says "Hi"'),
        ('"Ann" says ten unrelated things', '"Ann" says 10 unrelated things'),
        ('the reply contains "a" and "b"', 'the reply mentions "a" and "b"'),
        ('the reply should include "a"', 'the reply mentions "a"'),
        ('the reply should still mention "a"', 'the reply mentions "a"'),
        ('the reply should not mention "a"', 'the reply does not mention "a"'),
        ('the reply doesn\'t contain "a"', 'the reply does not mention "a"'),
        ('the reply must never contain "a"', 'the reply does not mention "a"'),
        ('the reply no longer mentions "a"', 'the reply does not mention "a"'),
        ('the reply should not be "a"', 'the reply is not "a"'),
        ('the assistant\'s memory should not contain "a"', 'the agent\'s memory does not mention "a"'),
        ('what the agent recalls should not contain "a"', 'what the agent recalls does not mention "a"'),
        ('the agent should not recall anything "Bo" said', 'the agent recalls nothing that "Bo" said'),
        ('without memory the reply would not contain "a"', 'without memory the reply would not mention "a"'),
        ("a week passes", "1 week passes"),
        ("two weeks have passed", "2 weeks pass"),
        ("3 days later", "3 days pass"),
        ("a year goes by", "1 year passes"),
        ("the assistant restarts", "the agent is restarted"),
        ("a new session begins", "a new conversation starts"),
    ],
)
def test_a_plain_wording_means_the_same(phrasebook, typed, meant):
    assert phrasebook.exact_matches(meant)
    assert phrasebook.read(typed, None, None) == phrasebook.read(meant, None, None)


@pytest.mark.parametrize(
    "typed",
    [
        'the agent forgets "Elm Street"',
        "5 seconds pass",
        '"Ann" says 5 related things',
        'the conversation "Monday" ends',
        "the conversation ends",
        "the agent is not restarted",
        "the agent's memory is changed",
        "the agent's memory is wiped",
        'the agent recalls everything that "Ann" said',
        'the reply only mentions "a"',
        'the reply starts with "a"',
        '"Ann" deletes "Elm Street"',
    ],
)
def test_nothing_is_suggested_that_means_something_else(phrasebook, typed):
    assert not phrasebook.matches(typed)
    assert "Did you mean" not in phrasebook.unknown(typed).problems[0].fix


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ('"Ann" syas "Hi"', '"Ann" says "Hi"'),
        ('the reply does not mentoin "a"', 'the reply does not mention "a"'),
        ('the replies should not mention "a"', '"reply"'),
        ('the response contains "a"', '"reply"'),
        ("new conversation starts", "a new conversation starts"),
    ],
)
def test_a_slip_gets_its_correction(phrasebook, typed, fix):
    assert fix in phrasebook.unknown(typed).problems[0].fix


def test_a_step_of_the_users_keeps_a_wording_that_it_has_taken(project):
    chatting(project, 'When "Ann" says "Hi"\nThen the reply contains "nothing of the kind"')
    steps = "from pytest_bdd import then\n@then('the reply contains \"nothing of the kind\"')\ndef _(): pass\n"
    project.write("conftest.py", steps)
    project.run().expect(0)
