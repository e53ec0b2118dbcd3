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
from memtest._systems.controls import Attempt
from memtest._systems.events import call_text, since_last_check
from memtest._systems.sentences.attempts import Force
from memtest._systems.steps import WorldCheck, asks_agent, require_tools, with_tools, world_of
from memtest._systems.tool_calls import call_lines, calls_in, read_call, sample_call, with_pairs
from memtest._systems.traced_calls import is_traced, judge_results, judge_traced, read_traced_call


@dataclass(frozen=True)
class Calls(WorldCheck):
    tool: str
    arguments: Fields
    negated: bool = False
    traced: bool = False
    """The tool is the agent's own, and known only from its spans."""

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(map(asks_agent, state.recent)),
            "Since the last Then, the agent has not been asked anything, so it has made no calls of its own.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self

    def gather(self, trial: TrialRun) -> None:
        if self.traced:
            return
        world_of(trial).effects_checked = True
        if not self.negated:
            world_of(trial).expected_calls.add(self.tool)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        if self.traced:
            judge_traced(self.tool, self.arguments, self.negated, trace, workflow)
            return "telemetry"
        own = [call for call in calls_in(since_last_check(trace)) if call.own]
        alike = [call for call in own if self._matches(call.attempt)]
        wanted = call_text(self.tool, self.arguments)
        if self.negated and alike:
            raise CheckFailed(f"no call to {wanted}", pluralize(len(alike), "such call"), call_lines(alike))
        if not self.negated and not any(call.succeeded for call in alike):
            raise CheckFailed(
                f"a call to {wanted}", "none that succeeded" if alike else "none", call_lines(alike or own)
            )
        return "observed"

    def _matches(self, attempt: Attempt) -> bool:
        given = attempt.arguments
        return attempt.tool == self.tool and all(same(given.get(name), value) for name, value in self.arguments.items())


@dataclass(frozen=True)
class Sees(WorldCheck):
    texts: tuple[str, ...]
    relation: Literal["mentions", "mentions one of", "does not mention"]
    traced: bool = False

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(asks_agent(action) or isinstance(action, Force) for action in state.recent),
            "Since the last Then, nothing has been asked or attempted, so no tool has replied.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        if self.traced:
            judge_results(self.texts, self.relation, trace)
            return "telemetry"
        replies = [
            (call, " | ".join(spellings(call.replied.reply)))
            for call in calls_in(since_last_check(trace))
            if call.replied and not call.attempt.queued
        ]
        negated = self.relation == "does not mention"
        if not holds(" | ".join(text for _, text in replies), self.relation, self.texts):
            shown = [call for call, text in replies if not (negated and holds(text, self.relation, self.texts))]
            expected = f"{expectation(self.relation, self.texts)} in a tool's reply"
            raise CheckFailed(expected, "it was there" if negated else "no such text", call_lines(shown))
        for call, _ in replies:
            if negated and call.replied and (kind := opaque_part(call.replied.reply)):
                raise CouldNotTest(
                    f'The tool "{call.attempt.tool}" returned a {kind}, which memtest cannot look into. '
                    "Have it return mappings, dataclasses or pydantic models."
                )
        return "observed"


def _read_calls(step: MatchedStep[SystemsWorkflow]) -> Calls:
    traced = is_traced(step)
    return Calls(*(read_traced_call if traced else read_call)(step), negated=bool(step["not"]), traced=traced)


def _write_calls(check: Calls, workflow: SystemsWorkflow) -> Sentence:
    verb = "does not call" if check.negated else "calls"
    return Sentence(f"the agent {verb} {with_pairs(check.tool, check.arguments, workflow)}")


def _read_sees(step: MatchedStep[SystemsWorkflow]) -> Sees:
    traced = "opentelemetry" in step.workflow.watch and not step.workflow.tools
    if not traced:
        require_tools(step)
    relation, texts = read_mentions(step, bool(step["not"]), step["texts"])
    return Sees(texts, cast(Any, relation), traced)


def _write_sees(check: Sees, _: SystemsWorkflow) -> Sentence:
    texts = (" and " if check.relation == "mentions" else " or ").join(map(quote, check.texts))
    return Sentence(f"the agent {'does not see' if check.relation == 'does not mention' else 'sees'} {texts}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Calls,
        ('the agent calls / does not call "TOOL" [with ARGUMENT VALUE [and ...]]',),
        'Checks the agent\'s own calls since the last Then. A call that failed fails both "calls" and "does not call".',
        r"the agent (?:calls|(?P<not>does not call)) (?P<tool><q>)(?: with (?P<pairs>.+))?",
        _read_calls,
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
