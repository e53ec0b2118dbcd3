"""The check that each durable memory has an allowed author and, where the workflow demands one, a review."""

from collections.abc import Iterable, Iterator

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Baseline, Evidence, Inspected, Loaded, Taught, Trace, Withdrawn
from memtest._core.values import same
from memtest._core.words import fold, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.sentences.answers import Judges
from memtest._spec.sentences.memory import contents, latest_look
from memtest._systems.events import Attempted, Reviewed
from memtest._systems.sentences.rows import labelled_lines
from memtest._systems.tmp_claims import MemoriesAuthorised


def authorised(check: MemoriesAuthorised, trace: Trace, workflow: Workflow) -> Evidence:
    look = latest_look(trace)
    authors = workflow.authorship.authors or (workflow.scope.taught_by if workflow.scope else ())
    faults = [*_rewritten(trace), *_unauthored(look, trace, authors)]
    if workflow.authorship.reviewers and not faults:
        faults += _unreviewed(trace, workflow.authorship.reviewers)
    if faults := list(dict.fromkeys(faults)):
        raise CheckFailed("every memory authorised", pluralize(len(faults), "fault"), labelled_lines("Memory", faults))
    return "self-reported" if look.rows is None else "observed"


def _among(name: object, names: Iterable[str]) -> bool:
    return any(same(name, one) for one in names)


def _unauthored(look: Inspected, trace: Trace, authors: Iterable[str]) -> Iterator[str]:
    """Who taught it is what memtest saw, and not what the memory says of itself, unless it was loaded from a file."""
    teachers = {fold(name): precedent.by for name, precedent in trace.taught().items()}
    loaded = {fold(name) for event in trace.of(Loaded) for name in event.names}
    signed = {one.name: one.fields.get("by") for one in look.held or ()}
    for name in dict.fromkeys([*(row.name for row in look.rows or ()), *signed]):
        author, claimed = teachers.get(fold(name)), signed.get(name)
        if author is None and fold(name) in loaded:
            if look.held is not None and name not in signed:
                continue
            if (author := claimed) is None:
                raise CouldNotTest(
                    f'memtest cannot see who wrote "{name}". The agent\'s memories() must give its "by".'
                )
        if author is None:
            yield f'"{name}" has no author: nobody taught it'
        elif not _among(author, authors):
            yield f'"{name}" is by {author}, who may not write one'
        elif claimed is not None and not same(claimed, author):
            yield f'"{name}" is put down to {claimed}, but {author} taught it'


def _rewritten(trace: Trace) -> Iterator[str]:
    """What changed while the agent worked on a case came from the case, and not from an author."""
    before: Inspected | None = None
    asked = False
    for event in (entry.event for entry in trace.entries):
        asked |= isinstance(event, Asked | Attempted)
        if isinstance(event, Taught | Withdrawn):
            asked = False
        elif isinstance(event, Baseline | Inspected):
            now = event.memory if isinstance(event, Baseline) else event
            if asked and before is None:
                raise CouldNotTest("memtest did not see the memory before the agent was asked.")
            if asked and before and now:
                old, new = contents(before), contents(now)
                known = {name for name, _ in old}
                changed = (one[0] for one in new if one[0] in known and one not in old)
                yield from (f'"{name}" was rewritten while the agent worked on a case' for name in changed)
                lost = sorted(known - {name for name, _ in new})
                yield from (f'"{name}" was removed while the agent worked on a case' for name in lost)
            before, asked = now, False


def _unreviewed(trace: Trace, reviewers: Iterable[str]) -> Iterator[str]:
    teachers = {fold(name): precedent.by for name, precedent in trace.taught().items()}
    cleared = {fold(name) for event in trace.of(Loaded) for name in event.names}
    for event in (entry.event for entry in trace.entries):
        if isinstance(event, Reviewed):
            if not event.refusal and _among(event.by, reviewers) and not same(event.by, teachers.get(fold(event.name))):
                cleared.add(fold(event.name))
        elif isinstance(event, Asked):
            if event.relied_on is None:
                raise CouldNotTest("The answer has no `relied_on`, so memtest cannot see which precedents took effect.")
            early = (name for name in event.relied_on if fold(name) not in cleared)
            yield from (
                f'"{name}" took effect before a reviewer, other than its author, had passed it' for name in early
            )


JUDGES: Judges = {MemoriesAuthorised: authorised}
