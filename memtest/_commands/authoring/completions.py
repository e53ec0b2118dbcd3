"""What an editor can offer as one types: sentences, fields, names and tags, in a workflow's own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memtest._conversations import sentences as conversations
from memtest._core.fields import FieldTypes, choices
from memtest._core.scenario import KINDS, SEVERITIES, STAGES
from memtest._core.words import field_label
from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.writer import lines_below

_INNERMOST_GROUP = re.compile(
    r"(?<!\\)\((\?P<(?P<name>\w+)>|\?:)?(?P<body>(?:\\.|\[(?:\\.|[^\]])*\]|[^()\\\[])*)\)(\?)?"
)
_PARSE_FIELD = re.compile(r"\{(\w+)(?::[^{}]*)?\}")


@dataclass(frozen=True)
class SentenceOffer:
    text: str
    """A part to fill in stands between ‹ and ›."""
    about: str
    checks: bool | None
    """Whether it follows Then. None if it may follow any keyword."""
    table: Sequence[str] = ()
    """Or its block of text."""


@dataclass(frozen=True)
class Vocabulary:
    sentences: list[SentenceOffer]
    fields: list[str]
    names: list[str]
    tags: list[str]


def vocabulary(workflow: Workflow, own: Sequence[tuple[str | None, str]]) -> Vocabulary:
    """`own` are the patterns of the project's steps, each with its role."""
    phrasebook = Phrasebook(workflow, PHRASES)
    sentences = []
    talks = workflow.facts or workflow.speakers or not workflow.scope
    for phrase in sorted(PHRASES, key=lambda phrase: not talks and phrase in conversations.PHRASES):
        for example in phrasebook.examples(phrase):
            sentences.append(SentenceOffer(example.text, phrase.about, phrase.checks, lines_below(example)))
    for role, pattern in own:
        checks = None if role is None else role == "then"
        sentences.append(SentenceOffer(readable(pattern), "One of this project's own steps.", checks))
    tables: list[FieldTypes] = [workflow.fields, workflow.precedent, workflow.answer, *workflow.systems.values()]
    words = [word for table in tables for kind in table.values() for word in choices(kind) if isinstance(word, str)]
    return Vocabulary(
        list({(offer.text, offer.checks): offer for offer in sentences}.values()),
        list(dict.fromkeys(field_label(name) for table in tables for name in table)),
        list(dict.fromkeys([*workflow.teachers, *workflow.speakers, *words])),
        [f"@{tag}" for tag in (*SEVERITIES, *STAGES, *KINDS, "held-out", "owner:", "trials:5", *workflow.tags)],
    )


def readable(pattern: str) -> str:
    """The shortest sentence that a step's pattern allows: without its optional parts, and with each first choice."""
    if "(?" not in pattern:
        return _PARSE_FIELD.sub(r"‹\1›", pattern)

    def shortest(group: re.Match[str]) -> str:
        if group[4]:
            return ""
        return f"‹{group['name']}›" if group["name"] else group["body"].partition("|")[0]

    count = 1
    while count:
        pattern, count = _INNERMOST_GROUP.subn(shortest, pattern)
    return re.sub(r"\\(.)|.\?|^\^|\$$", lambda found: found[1] or "", pattern)
