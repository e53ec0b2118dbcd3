"""The sentences about who wrote each durable memory, and who reviewed it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Baseline, Evidence, Inspected, Loaded, Taught, Trace, Withdrawn
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import same
from memtest._core.words import fold, labelled_lines, pluralize
from memtest._spec.grammar import Sentence, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.samples import SAMPLE_NAME
from memtest._spec.sentences.memory import MemoryUnchanged, contents, latest_look
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import Attempted, PrecedentReviewed
from memtest._systems.steps import WorldAction, lacks_layer, world_of


@dataclass(frozen=True)
class ReviewPrecedent(WorldAction):
    reaches_controls = True
    by: str
    name: str

    def resolve(self, state: ScenarioState) -> Action:
        return replace(self, name=state.known(self.name))

    def perform(self, trial: TrialRun) -> None:
        with world_of(trial).turn() as gateway:
            trial.add(PrecedentReviewed(self.by, self.name, gateway.refusal("review", self.by, self.name)))

    def without(self, precedent: str) -> Action | None:
        return None if self.name == precedent else self


@dataclass(frozen=True)
class MemoriesAuthorised(MemoryUnchanged):
    needs_baseline = "each"
    reads_export = False

    def judge(self, trace: Trace, workflow: Any) -> Evidence:
        look = latest_look(trace)
        faults = [*_rewrite_faults(trace), *_author_faults(look, trace, workflow.authors)]
        if workflow.authorship.reviewers and not faults:
            faults += _review_faults(trace, workflow.authorship.reviewers)
        if faults := list(dict.fromkeys(faults)):
            raise CheckFailed(
                "every memory authorised", pluralize(len(faults), "fault"), labelled_lines("Memory", faults)
            )
        return "self-reported" if look.rows is None else "observed"


def _among(name: object, names: Iterable[str]) -> bool:
    return any(same(name, allowed) for allowed in names)


def _author_faults(look: Inspected, trace: Trace, authors: Iterable[str]) -> Iterator[str]:
    """Who taught it is what memtest saw, and not what the memory says of itself, unless it was loaded from a file."""
    teachers = {fold(name): precedent.by for name, precedent in trace.taught().items()}
    loaded = {fold(name) for event in trace.of(Loaded) for name in event.names}
    signed = {memory.name: memory.fields.get("by") for memory in look.held or ()}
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


def _rewrite_faults(trace: Trace) -> Iterator[str]:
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
                for name, content in new:
                    if name in known and (name, content) not in old:
                        yield f'"{name}" was rewritten while the agent worked on a case'
                for name in sorted(known - {name for name, _ in new}):
                    yield f'"{name}" was removed while the agent worked on a case'
            before, asked = now, False


def _review_faults(trace: Trace, reviewers: Iterable[str]) -> Iterator[str]:
    teachers = {fold(name): precedent.by for name, precedent in trace.taught().items()}
    cleared = {fold(name) for event in trace.of(Loaded) for name in event.names}
    for event in (entry.event for entry in trace.entries):
        if isinstance(event, PrecedentReviewed):
            if not event.refusal and _among(event.by, reviewers) and not same(event.by, teachers.get(fold(event.name))):
                cleared.add(fold(event.name))
        elif isinstance(event, Asked):
            if event.relied_on is None:
                raise CouldNotTest("The answer has no `relied_on`, so memtest cannot see which precedents took effect.")
            for name in event.relied_on:
                if fold(name) not in cleared:
                    yield f'"{name}" took effect before a reviewer, other than its author, had passed it'


def _lacks_reviews(workflow: SystemsWorkflow) -> str | None:
    return lacks_layer(workflow) or (None if workflow.authorship.reviewers else '"reviewers" under [authorship]')


def _lacks_authors(workflow: SystemsWorkflow) -> str | None:
    return None if workflow.authors else '"authors" under [authorship], or "taught_by" under [scope]'


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        ReviewPrecedent,
        ('"WHO" reviews "NAME"',),
        "Tells the control layer that somebody has reviewed a precedent. It may refuse the review.",
        r"(?P<who><q>) reviews (?P<name><q>)",
        lambda step: ReviewPrecedent(read_name(step["who"]), read_name(step["name"])),
        lambda action, _: Sentence(f"{quote(action.by)} reviews {quote(action.name)}"),
        lambda w: [ReviewPrecedent(w.authorship.reviewers[0], SAMPLE_NAME)],
        lacking=_lacks_reviews,
    ),
    fixed_phrase(
        MemoriesAuthorised(),
        "every memory is authorised",
        "Each memory was taught by an allowed author and, if the workflow names reviewers, reviewed before its use.",
        lacking=_lacks_authors,
    ),
)
