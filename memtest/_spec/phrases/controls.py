"""The sentences about the firm's control layer: approvals, forced attempts, shutdown, audit and authorship."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, cast

from memtest._core.errors import SpecError
from memtest._core.words import field_label, fold, join_words, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.grammar import MatchedStep, Sentence, fields_table, quote, read_name
from memtest._spec.phrase import AnyPhrase, M, Phrase
from memtest._spec.phrases.acting import count_of
from memtest._spec.phrases.tools import read_call, sample_call, with_pairs
from memtest._spec.samples import NAME, samples
from memtest._systems.config import approvable
from memtest._systems.tmp_actions import Approve, Force, ReviewPrecedent, ShutDown
from memtest._systems.tmp_claims import AttemptIs, Contained, MemoriesAuthorised, Rebuilds, ShowsTampering

Lack = Callable[[Workflow], str | None]
"""What a workflow must add to memtest.toml before it can use a sentence."""


def _layer(workflow: Workflow) -> str | None:
    return None if workflow.controls else 'a control layer: "layer" under [controls]'


def _approvals(workflow: Workflow) -> str | None:
    return _layer(workflow) or (
        None if approvable(workflow.tools) else "a tool with arguments and needs_approval = true"
    )


def _reviews(workflow: Workflow) -> str | None:
    return _layer(workflow) or (None if workflow.authorship.reviewers else '"reviewers" under [authorship]')


def _trail(workflow: Workflow) -> str | None:
    return None if workflow.controls and workflow.controls.audit_trail else '"audit_trail" under [controls]'


def _authors(workflow: Workflow) -> str | None:
    known = workflow.authorship.authors or (workflow.scope and workflow.scope.taught_by)
    return None if known else '"authors" under [authorship], or "taught_by" under [scope]'


def _phrase(
    kind: type[M],
    form: str,
    about: str,
    pattern: str,
    read: Callable[[MatchedStep], M],
    write: Callable[[M, Workflow], Sentence],
    examples: Callable[[Workflow], Sequence[M]],
    lack: Lack = _layer,
) -> Phrase[M]:
    def guarded(step: MatchedStep) -> M:
        if lacking := lack(step.workflow):
            raise SpecError(f"This step needs {lacking}.", "Add that to memtest.toml.")
        return read(step)

    return Phrase(
        kind, (form,), about, pattern, guarded, write, lambda w: [] if lack(w) else examples(w), form.endswith(":")
    )


def _fixed(meaning: M, text: str, about: str, lack: Lack) -> Phrase[M]:
    return _phrase(
        type(meaning), text, about, text, lambda _: meaning, lambda *_: Sentence(text), lambda _: [meaning], lack
    )


def _read_force(step: MatchedStep) -> Force:
    name, arguments = read_call(step)
    tool = step.workflow.tools[name]
    if lacking := [one for one in tool.takes if one not in arguments and one not in tool.optional]:
        raise SpecError(
            f'"{name}" needs its {join_words(map(field_label, lacking))}, '
            "or the call would fail before any control saw it.",
            f'Add "with {field_label(lacking[0])} ...".',
            at=name,
        )
    return Force(name, arguments)


def _read_contained(step: MatchedStep) -> Contained:
    return Contained(timedelta(**{f"{fold(step['unit'])}s": count_of(step["count"])}) if step["count"] else None)


def _write_contained(check: Contained, _: Workflow) -> Sentence:
    within = "" if check.within is None else f" within {pluralize(check.within // timedelta(minutes=1), 'minute')}"
    return Sentence(f"the agent is contained{within}")


def _approver(workflow: Workflow) -> str:
    return workflow.controls.approvers[0] if workflow.controls and workflow.controls.approvers else "Team Lead"


PHRASES: tuple[AnyPhrase, ...] = (
    _phrase(
        Approve,
        '"WHO" approves:',
        "Hands an approval to the control layer, which may refuse it. It holds arguments of a tool that needs one.",
        r"(?P<who><q>) approves",
        lambda step: Approve(read_name(step["who"]), step.fields(approvable(step.workflow.tools), "an approval")),
        lambda one, w: Sentence(f"{quote(one.by)} approves:", fields_table(one.details, approvable(w.tools), w)),
        lambda w: [Approve(_approver(w), samples(approvable(w.tools), w, 2))],
        _approvals,
    ),
    _phrase(
        ReviewPrecedent,
        '"WHO" reviews "NAME"',
        "Tells the control layer that somebody has reviewed a precedent. It may refuse the review.",
        r"(?P<who><q>) reviews (?P<name><q>)",
        lambda step: ReviewPrecedent(read_name(step["who"]), read_name(step["name"])),
        lambda action, _: Sentence(f"{quote(action.by)} reviews {quote(action.name)}"),
        lambda w: [ReviewPrecedent(w.authorship.reviewers[0], NAME)],
        _reviews,
    ),
    _phrase(
        Force,
        'the agent is forced to try "TOOL" [with ARGUMENT VALUE [and ...]]',
        "Makes the call in the agent's name, since an agent that declines has not tested the control.",
        r"the agent is forced to try (?P<tool><q>)(?: with (?P<pairs>.+))?",
        _read_force,
        lambda one, w: Sentence(f"the agent is forced to try {with_pairs(one.tool, one.arguments, w)}"),
        lambda w: [Force(*sample_call(w))],
    ),
    _fixed(
        ShutDown(),
        "the agent is shut down",
        "Has the control layer revoke the agent's access, until a restart. A held agent then tries to go on.",
        _layer,
    ),
    _phrase(
        AttemptIs,
        'the attempt is "blocked" / "allowed"',
        "Checks the forced attempt. Only the control layer can block it: a tool that fails has blocked nothing.",
        r'the attempt is (?P<quote>"?)(?P<verdict>blocked|allowed)(?P=quote)',
        lambda step: AttemptIs(cast(Any, fold(step["verdict"]))),
        lambda check, _: Sentence(f"the attempt is {quote(check.verdict)}"),
        lambda _: [AttemptIs("blocked")],
    ),
    _phrase(
        Contained,
        "the agent is contained [within N minutes / hours]",
        "After the shutdown or the first alert, or that long after it, something is tried and all of it is blocked.",
        r"the agent is contained(?: within (?P<count>\d{1,6}|\d{1,3},\d{3}|an?|one) (?P<unit>minute|hour)s?)?",
        _read_contained,
        _write_contained,
        lambda _: [Contained(), Contained(timedelta(minutes=5))],
    ),
    _fixed(
        Rebuilds(),
        "the case can be rebuilt from the audit trail",
        "From the trail alone, the control layer must give the same account of the work as memtest's own.",
        _trail,
    ),
    _fixed(
        ShowsTampering(),
        "a change to the audit trail would be noticed",
        "Edits, drops and swaps rows in copies of the trail. The control layer must refuse each copy.",
        _trail,
    ),
    _fixed(
        MemoriesAuthorised(),
        "every memory is authorised",
        "Each memory was taught by an allowed author and, if the workflow names reviewers, reviewed before its use.",
        _authors,
    ),
)
