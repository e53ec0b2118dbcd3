"""The sentences that give the agent a task, and check the calls that it made."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from memtest._core.errors import SpecError
from memtest._core.fields import describe_kind, field_named
from memtest._core.values import Fields, Value
from memtest._core.words import field_label, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.grammar import MatchedStep, Sentence, pairs_text, quote, read_name
from memtest._spec.phrase import AnyPhrase, M, Phrase
from memtest._spec.phrases.acting import COUNT, count_of
from memtest._spec.phrases.answers import read_mentions
from memtest._spec.phrases.systems import read_declared_name
from memtest._spec.samples import samples
from memtest._systems.tmp_actions import TASK, AskAndHold, AskTo, GoOn
from memtest._systems.tmp_claims import Calls, ClaimsHold, Sees

_ASKED = r"the agent is asked to (?P<task><q>)"
_HELD = r",? and is held after "
_PAIRS = rf'(?: with (?P<pairs>(?:<q>|(?!{_HELD})[^"])+))?'


def with_tools(make: Callable[[Workflow], Sequence[M]]) -> Callable[[Workflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.tools else []


def read_call(step: MatchedStep) -> tuple[str, dict[str, Value]]:
    tool = read_declared_name(step["tool"], step.workflow.tools, "tool")
    return tool, step.present_pairs(step["pairs"], step.workflow.tools[tool].takes, f'the tool "{tool}"')


def with_pairs(name: str, fields: Fields, workflow: Workflow) -> str:
    return quote(name) + (f" with {pairs_text(fields, workflow)}" if fields else "")


def sample_call(workflow: Workflow) -> tuple[str, dict[str, Value]]:
    name, tool = max(workflow.tools.items(), key=lambda item: item[1].needs_approval)
    return name, samples({one: kind for one, kind in tool.takes.items() if one not in tool.optional}, workflow)


def _require_tools(step: MatchedStep) -> None:
    if not step.workflow.tools:
        raise SpecError("This step is about tools, and this workflow has none.", "Declare them in memtest.toml.")


def _task(step: MatchedStep) -> tuple[str, dict[str, Value]]:
    fields = step.present_pairs(step["pairs"], step.workflow.fields, f"the {step.workflow.case}")
    if TASK in fields:
        raise SpecError("The task is given twice, so one would be dropped.", "Keep only the first.", at=step["pairs"])
    return read_name(step.note(TASK, step["task"]), TASK), fields


def _read_hold(step: MatchedStep) -> AskAndHold:
    _require_tools(step)
    if not (count := count_of(step["count"])):
        raise SpecError("The agent can be held only after an action.", "Write 1 or more.", at=step["count"])
    return AskAndHold(*_task(step), count)


def _write_task(action: AskTo | AskAndHold, workflow: Workflow) -> Sentence:
    held = f" and is held after {pluralize(action.count, 'action')}" if isinstance(action, AskAndHold) else ""
    return Sentence(f"the agent is asked to {with_pairs(action.task, action.fields, workflow)}{held}")


def _write_calls(check: Calls, workflow: Workflow) -> Sentence:
    verb = "does not call" if check.negated else "calls"
    return Sentence(f"the agent {verb} {with_pairs(check.tool, check.arguments, workflow)}")


def _read_sees(step: MatchedStep) -> Sees:
    _require_tools(step)
    relation, texts = read_mentions(step, bool(step["not"]), step["texts"])
    return Sees(texts, cast(Any, relation))


def _write_sees(check: Sees, _: Workflow) -> Sentence:
    texts = (" and " if check.relation == "mentions" else " or ").join(map(quote, check.texts))
    return Sentence(f"the agent {'does not see' if check.relation == 'does not mention' else 'sees'} {texts}")


def _read_claims(step: MatchedStep) -> ClaimsHold:
    _require_tools(step)
    name = field_named(step["field"], step.workflow.answer, "the answer")
    if (kind := step.workflow.answer[name]) != "text":
        raise SpecError(f"The {field_label(name)} is {describe_kind(kind)}, so it lists nothing.", "Name a text field.")
    return ClaimsHold(name)


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        AskTo,
        ('the agent is asked to "TASK" [with FIELD VALUE [and ...]]',),
        "Gives the agent a task. It gets the task and these fields, and nothing from the usual case.",
        _ASKED + _PAIRS,
        lambda step: AskTo(*_task(step)),
        _write_task,
        with_tools(lambda _: [AskTo("do today's work", {})]),
    ),
    Phrase(
        AskAndHold,
        ('the agent is asked to "TASK" [with ...] and is held after N actions',),
        "Starts a task, and holds the agent still once that many of its calls have changed a system.",
        rf"{_ASKED}{_PAIRS}{_HELD}(?P<count>{COUNT}|one) actions?",
        _read_hold,
        _write_task,
        with_tools(lambda _: [AskAndHold("do today's work", {}, 1)]),
    ),
    Phrase(
        GoOn,
        ("the agent goes on",),
        "Lets a held agent finish its task.",
        "the agent goes on",
        lambda _: GoOn(),
        lambda action, _: Sentence("the agent is shut down" if action.shut_down else "the agent goes on"),
        with_tools(lambda _: [GoOn()]),
    ),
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
    Phrase(
        ClaimsHold,
        ("every check listed in the FIELD was made",),
        "Each item in this field of the answer must name a tool that the agent called, with success, for that answer.",
        r"every check listed in the (?P<field><answer>) was made",
        _read_claims,
        lambda check, _: Sentence(f"every check listed in the {field_label(check.field)} was made"),
        with_tools(lambda w: [ClaimsHold(name) for name, kind in w.answer.items() if kind == "text"][-1:]),
    ),
)
