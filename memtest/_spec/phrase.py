"""The shape of one entry in the phrasebook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from memtest._core.steps import Check, ParsedStep
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence

M = TypeVar("M", bound=ParsedStep)


@dataclass(frozen=True)
class Phrase(Generic[M]):
    kind: type[M]
    forms: tuple[str, ...]
    """The sentence for people, with capitals for the firm's words."""
    about: str
    pattern: str
    """A regular expression, in which <q> is quoted text, <case> the firm's noun and <answer> a field of the answer."""
    read: Callable[[MatchedStep[Any]], M]
    write: Callable[[M, Any], Sentence]
    samples: Callable[[Any], Sequence[M]]
    """Examples in the workflow's own words. None, where the workflow has no use for the phrase."""
    needs: tuple[str, ...] = ()
    """The agent's methods that it calls. "store" stands for memtest's own store; "a|b" for either.

    "answer.KEY" stands for that key in the agent's answer.
    """
    lacking: Callable[[Any], str | None] = lambda _: None
    """What a workflow must add to memtest.toml before it can use the sentence."""
    takes_docstring: bool = False
    """Its closing colon leads to a block of text, and not to a table."""

    @property
    def takes_table(self) -> bool:
        return self.forms[0].endswith(":") and not self.takes_docstring

    def examples(self, workflow: BaseWorkflow) -> Sequence[M]:
        return () if self.lacking(workflow) else self.samples(workflow)

    @property
    def checks(self) -> bool:
        return issubclass(self.kind, Check)


AnyPhrase: TypeAlias = Phrase[Any]


def fixed_phrase(
    meaning: M, text: str, about: str, *needs: str, lacking: Callable[[Any], str | None] = lambda _: None
) -> Phrase[M]:
    """A phrase with no variable part."""
    return Phrase(
        type(meaning),
        (text,),
        about,
        text,
        read=lambda _: meaning,
        write=lambda *_: Sentence(text),
        samples=lambda _: [meaning],
        needs=needs,
        lacking=lacking,
    )
