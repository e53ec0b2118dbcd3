"""Slips of the pen in a conversation's steps."""

import pytest
from chat_project import chatting

STEPS = """
Given "Ann" says "My address is 5 Oak Road."
When "Ann" says "What is my address?"
Then the reply does not mention "{}"
"""


def test_a_misspelt_text_in_a_negative_check_gets_a_warning_in_a_run(project):
    chatting(project, STEPS.format("5 Oak Raod")).run().expect(0, "one.feature:5: Nobody says this text", "5 oak road")


@pytest.mark.parametrize("text", ["Oak Road", "88 Harbour Lane"])
def test_a_text_that_was_said_or_is_plainly_another_gets_none(project, text):
    assert "Nobody says" not in chatting(project, STEPS.format(text)).memtest("check").expect(0).out


def test_a_speaker_without_quotes_is_shown_them(project):
    steps = 'When Ann Lee says "Hi"\nThen the reply mentions "Hi"'
    chatting(project, steps).run().expect(2, 'Did you mean: "Ann Lee" says "Hi"')
