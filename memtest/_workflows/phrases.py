"""The one table of phrases, which serves the steps, the spec check, `memtest steps`, the docs and the writer."""

from memtest._conversations import sentences as conversations
from memtest._pipelines.sentences import claims, stages, summaries
from memtest._precedents.sentences import feedback, overlapping, recall, remembering, teaching
from memtest._spec.phrase import AnyPhrase
from memtest._spec.sentences import (
    answers,
    case_files,
    case_records,
    cases,
    clock,
    counterfactuals,
    lifecycle,
    memory,
    watching,
)
from memtest._systems.sentences import (
    attempts,
    audit,
    authorship,
    calls,
    claimed_checks,
    filling,
    rows,
    shutdown,
    tasks,
)

_TOPICS = (
    *(clock, cases, case_records, case_files, teaching, feedback, overlapping, conversations, lifecycle),
    *(answers, counterfactuals, recall, remembering, memory, watching, claims, summaries, stages),
    *(filling, rows, tasks, calls, claimed_checks, attempts, shutdown, audit, authorship),
)
PHRASES: tuple[AnyPhrase, ...] = tuple(phrase for topic in _TOPICS for phrase in topic.PHRASES)
