"""`states` and `does not state`."""

from importlib.util import find_spec

import pytest
from stand_in_judge import summarising

REPLY = "Good news! Your refund of £40 was approved. It arrives within five days."


def judged(project, judge, step, reply=REPLY):
    return summarising(project, [("Any news?", reply)], judge, f"Then the summary {step}").run()


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ('states "approved refund"', 0),
        ('should state that "It arrives within 5 days"', 0),
        ('states "It arrives within 6 days"', 1),
        ('states "The refund was declined"', 1),
        ('does not state "The refund was declined"', 0),
        ('does not state "The refund was approved"', 1),
        ('states "The refund was approved. The parcel left."', 1),
        ('does not state "The refund was approved. The parcel left."', 1),
    ],
)
def test_the_judge_decides_and_a_changed_number_never_passes(project, chat, step, code):
    judged(project, chat.settings, step).expect(code)


def test_an_empty_reply_does_not_pass_the_negative_check(project, chat):
    judged(project, chat.settings, 'does not state "It left"', reply=" ").expect(3, "is empty")
    judged(project, chat.settings, 'states "It left"', reply=" ").expect(1)


def test_a_judge_that_fails_does_not_pass_the_negative_check(project, chat):
    chat.reply = lambda _: (401, {"error": {"message": "no key"}})
    judged(project, chat.settings, 'does not state "The refund was declined"').expect(3)


@pytest.mark.torch
@pytest.mark.skipif(find_spec("sentence_transformers") is None, reason="needs the extra [sentence-transformers]")
def test_the_default_judge_knows_a_paraphrase_from_a_negation(project):
    steps = 'states "You will get your money back"\nAnd the summary does not state "The refund was not approved"'
    judged(project, "", steps).expect(0)
