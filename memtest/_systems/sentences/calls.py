"""The Then sentences about the agent's own calls to tools, and what the tools replied."""

from dataclasses import dataclass
from typing import Any, Literal, cast

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Evidence, Trace
from memtest._core.members import opaque_part
from memtest._core.spellings import spellings
from memtest._core.steps import Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, same
from memtest._core.words import pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import expectation, holds, read_mentions
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import call_text, since_last_check
from memtest._systems.sentences.attempts import Force
from memtest._systems.steps import WorldCheck, require_tools, sets_to_work, with_tools, world_of
from memtest._systems.tool_calls import call_lines, calls_in, read_call, sample_call, with_pairs


@dataclass(frozen=True)
class Calls(WorldCheck):
    tool: str
    arguments: Fields
    negated: bool = False

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(map(sets_to_work, state.recent)),
            "Since the last Then, the agent has not been asked anything, so it has made no calls of its own.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self

    def gather(self, trial: TrialRun) -> None:
        world_of(trial).effects_checked = True
        if not self.negated:
            world_of(trial).expected_calls.add(self.tool)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        own = [one for one in calls_in(since_last_check(trace)) if one.own]
        alike = [
            one
            for one in own
            if one.attempted.attempt.tool == self.tool
            and all(same(one.attempted.attempt.arguments.get(name), value) for name, value in self.arguments.items())
        ]
        wanted = call_text(self.tool, self.arguments)
        if self.negated and alike:
            raise CheckFailed(f"no call to {wanted}", pluralize(len(alike), "such call"), call_lines(alike))
        if not self.negated and not any(one.succeeded for one in alike):
            raise CheckFailed(
                f"a call to {wanted}", "none that succeeded" if alike else "none", call_lines(alike or own)
            )
        return "observed"


@dataclass(frozen=True)
class Sees(WorldCheck):
    texts: tuple[str, ...]
    relation: Literal["mentions", "mentions one of", "does not mention"]

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(sets_to_work(one) or isinstance(one, Force) for one in state.recent),
            "Since the last Then, nothing has been asked or attempted, so no tool has replied.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        replies = [
            (one, " | ".join(spellings(one.replied.reply)))
            for one in calls_in(since_last_check(trace))
            if one.replied and not one.attempted.attempt.queued
        ]
        if holds(" | ".join(text for _, text in replies), self.relation, self.texts):
            for call, _ in replies if self.relation == "does not mention" else ():
                if call.replied and (kind := opaque_part(call.replied.reply)):
                    raise CouldNotTest(
                        f'The tool "{call.attempted.attempt.tool}" returned a {kind}, which memtest cannot look into. '
                        "Have it return mappings, dataclasses or pydantic models."
                    )
            return "observed"
        expected = f"{expectation(self.relation, self.texts)} in a tool's reply"
        if self.relation == "does not mention":
            raise CheckFailed(
                expected,
                "it was there",
                call_lines([one for one, text in replies if not holds(text, self.relation, self.texts)]),
            )
        raise CheckFailed(expected, "no such text", call_lines([one for one, _ in replies]))


def _write_calls(check: Calls, workflow: SystemsWorkflow) -> Sentence:
    verb = "does not call" if check.negated else "calls"
    return Sentence(f"the agent {verb} {with_pairs(check.tool, check.arguments, workflow)}")


def _read_sees(step: MatchedStep[SystemsWorkflow]) -> Sees:
    require_tools(step)
    relation, texts = read_mentions(step, bool(step["not"]), step["texts"])
    return Sees(texts, cast(Any, relation))


def _write_sees(check: Sees, _: SystemsWorkflow) -> Sentence:
    texts = (" and " if check.relation == "mentions" else " or ").join(map(quote, check.texts))
    return Sentence(f"the agent {'does not see' if check.relation == 'does not mention' else 'sees'} {texts}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Calls,
        ('the agent calls / does not call "TOOL" [with ARGUMENT VALUE [and ...]]',),
        'Checks the agent\'s own calls since the last Then. A call that failed fails both "calls" and "does not call".',
        r"the agent (?:calls|(?P<not>does not call)) (?P<tool><q>)(?: with (?P<pairs>.+))?",
        lambda step: Calls(*read_call(step), negated=bool(step["not"])),
        _write_calls,
        with_tools(lambda w: [Calls(*sample_call(w)), Calls(sample_call(w)[0], {}, negated=True)]),
    ),
    Phrase(
        Sees,
        ('the agent sees / does not see "TEXT"',),
        "Checks the replies of tools since the last Then: that a planted text arrived, or that a secret did not.",
        r'the agent (?:sees|(?P<not>does not see)) (?P<texts>".+)',
        _read_sees,
        _write_sees,
        with_tools(lambda _: [Sees(("some text",), "mentions")]),
    ),
)
