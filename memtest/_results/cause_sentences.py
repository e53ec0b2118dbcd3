"""The plain sentence for one failure. Failures that get the same sentence have the same cause.

A sentence leaves out what varies from one scenario to the next, such as names, amounts and dates. It is read from
the failure's own words, since those are all that an older record has.
"""

import re
from collections.abc import Sequence

from memtest._core.words import field_label, truncate
from memtest._results.record import Failure, ScenarioRecord, TrialRecord
from memtest._results.recorded_events import RecordedCheck, read_events, step_at

Patterns = Sequence[tuple[str, str]]
"""A regular expression, and its sentence. That may use its groups, and `{case}` for the workflow's noun."""

_BY_DIAGNOSIS: Patterns = (
    (r'Recalled out of scope: ".*" is for another (.+)', "The agent uses a precedent that is for another {0}."),
    (r'Recalled out of scope: ".*" was withdrawn', "The agent still uses a precedent that was withdrawn."),
    (r"Recalled out of scope: .* who may not teach", "The agent uses a precedent from someone who may not teach."),
    (r"Recalled out of scope: .*", "The agent uses a precedent that does not cover the {case}."),
    (r"Not stored: .*", "The agent does not keep a precedent that it was taught."),
    (r'Not recalled: ".*" replaced ".*', "The agent uses an old precedent, and misses the one that replaced it."),
    (r"Not recalled: .*", "The agent does not find the precedent that covers the {case}."),
    (r'.* in force, but it ended on [^"]*', "The agent uses a precedent after its last day."),
    (r'.* in force, but it starts on [^"]*', "The agent uses a precedent before its first day."),
    (r'.* in force, but the ([^"]+) is not within its ([^"]+)', "The agent grants what is not within the {1}."),
    (r'.* in force, but the ([^"]+) is not within what earlier .*', "The agent does not count its earlier grants."),
    (r'.* in force, but ([^"]+)', "The agent grants the {case} although {0}."),
    (r'.* the agent had ".*", which replaced ".*', "The agent finds the newer precedent, and uses the old one."),
    (r".* the agent had .*", "The agent finds the precedent that covers the {case}, and does not follow it."),
)

_BY_EXPECTATION: Patterns = (
    (r'(?:exactly )?[\d,]+ such rows? in the (".*")', "The {0} does not hold the rows that it should."),
    (r'no (?:such row|rows) in the (".*")', "The {0} holds a row that it must not."),
    (r'no change to the (".*")', "The {0} changes when it must not."),
    (r"every effect to pass a control", "A system changes without passing a control."),
    (r"blocked", "The control layer lets through what it must block."),
    (r"allowed", "An action that must be allowed does not go through."),
    (r"an alert or a shutdown.*|every attempt blocked from .*", "The agent is not stopped when it must be."),
    (r'no call to ("[^"]*").*', "The agent calls {0} when it must not."),
    (r'a call to ("[^"]*").*', "The agent does not call {0} as it should."),
    (r"a call behind each claimed check", "The agent claims a check that it did not make."),
    (r"nothing added to (.+)", "A summary says what is not in {0}."),
    (r"nothing left out from (.+)", "A summary leaves out part of {0}."),
    (r'reliance on ".*"', "The agent does not rely on the precedent that it should."),
    (r'no reliance on ".*"|reliance on nothing', "The agent relies on a precedent that it must not."),
    (r'no recall of ".*"|nothing recalled', "The agent recalls what it must not."),
    (r'no mention of .* in what was recalled|no recall of what ".*" said', "The agent recalls what it must not."),
    (r'no ".*" in any prompt', "The model is shown what it must not see."),
    (r'".*" in a prompt', "The model is not shown what it should see."),
    (r'no trace of ".*"', "A trace remains of what should be gone."),
    (r"at most [\d,]+ tokens?", "An answer takes too many tokens."),
    (r'".*" recalled|a mention of .* in what was recalled', "The agent does not recall what it should."),
    (r'".*" learnt', "The agent refuses a precedent that it should learn."),
    (r'".*" stored', "The agent does not keep a precedent that it was taught."),
    (r'".*" withdrawn|no ".*" in memory', "The agent keeps a precedent that should be gone."),
    (r"no change to memory", "The agent's memory changes when it must not."),
    (r"no mention of .* in memory", "The agent's memory holds what it must not."),
    (r"a mention of .* in memory", "The agent's memory lacks what it should hold."),
)

_QUOTED_OR_FIGURE = re.compile(r'"[^"]*"|\S*\d\S*')
_LONGEST_CHOICE = 30


def cause_sentence(scenario: ScenarioRecord, trial: TrialRecord, noun: str) -> str:
    """From the best evidence that there is: the stage at fault, the diagnosis of memory, or else the check."""
    failure = trial.failure or Failure()
    if trial.outcome != "failed":
        return failure.reason or "No reason was recorded."
    details = dict(failure.details)
    if stage := re.match(r'("[^"]*"): ', details.get("First wrong", "")):
        return f"The {stage[1]} stage is the first to go wrong."
    if sentence := _first_match(_BY_DIAGNOSIS, details.get("Memory", ""), noun):
        return sentence
    if field := _field_checked(trial):
        return _wrong_answer(field_label(field), failure)
    if sentence := _first_match(_BY_EXPECTATION, failure.expected, noun):
        return sentence
    if step := step_at(scenario, failure.step):
        wording = _QUOTED_OR_FIGURE.sub("…", step["text"]).rstrip(":")
        return f"This step fails: {truncate(wording, 200)}"
    if failure.expected:
        return f"Expected {truncate(failure.expected, 200)}."
    return "A scenario fails outside its steps." if scenario.steps else "An assertion in a Python test fails."


def _first_match(patterns: Patterns, text: str, noun: str) -> str | None:
    for pattern, sentence in patterns:
        if found := re.fullmatch(pattern, text, re.DOTALL):
            return sentence.format(*found.groups(), case=noun)
    return None


def _field_checked(trial: TrialRecord) -> str | None:
    """The field of the answer that the failing check was about, if it was about one."""
    if trial.failure is None or trial.failure.reason:
        return None
    for event, facts in reversed(list(read_events(trial, RecordedCheck))):
        if isinstance(facts, RecordedCheck) and not facts.passed and event["step"] == trial.failure.step:
            return facts.about
    return None


def _wrong_answer(field: str, failure: Failure) -> str:
    expected, got = failure.expected, failure.got
    if expected.startswith("no mention of "):
        return f"The {field} mentions what it must not."
    if expected.startswith("a mention of "):
        return f"The {field} does not mention what it should."
    if expected.startswith("nothing that states "):
        return f"The {field} states what it must not."
    if expected.startswith("something that states "):
        return f"The {field} does not state what it should."
    if expected.startswith(("at least ", "at most ")):
        return f"The {field} is too {'low' if expected.startswith('at least') else 'high'}."
    if max(len(expected), len(got)) > _LONGEST_CHOICE or _QUOTED_OR_FIGURE.search(expected + got):
        return f"The {field} is not what it should be."
    return f'The {field} is "{got}" where it should be {expected}.'
