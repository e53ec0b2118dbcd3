"""An agent's calls to a language model, and what they used."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class TokenCount:
    input: int = 0
    """All that was sent, including what was read from or written to the provider's cache."""
    output: int = 0
    """Including hidden reasoning."""
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output


@dataclass(frozen=True)
class ModelCall:
    model: str
    prompt: str
    """All the text of the request: instructions, messages, tools and their results."""
    tokens: TokenCount | None
    """None if the reply did not say."""
    cost: Decimal | None = None
    hidden_part: str = ""
    """Why the model may have been shown more than `prompt`."""
    failed: bool = False
    embedding: bool = False
    """It only turned text into vectors. That costs money, but is no prompt."""
    replayed: bool = False
    after_answer: bool = False
    """It began in the background, once ask() had returned."""


def usage_of(calls: Sequence[ModelCall]) -> dict[str, float]:
    """Totals, under the keys of an answer's own `usage`. A total that is not known in full is left out."""
    usage: dict[str, float] = {"model_calls": len(calls)}
    if all(call.tokens is not None for call in calls):
        counts = [call.tokens for call in calls if call.tokens and not call.embedding]
        usage["input_tokens"] = sum(count.input for count in counts)
        usage["output_tokens"] = sum(count.output for count in counts)
        if embedded := sum(call.tokens.total for call in calls if call.tokens and call.embedding):
            usage["embedding_tokens"] = embedded
    if all(call.cost is not None for call in calls):
        usage["cost"] = float(sum(call.cost or 0 for call in calls))
    return usage


def describe_usage(calls: Sequence[ModelCall]) -> str:
    counted = sum(call.tokens.total for call in calls if call.tokens)
    least = "at least " if any(call.tokens is None for call in calls) else ""
    return f"{len(calls):,} model call{'' if len(calls) == 1 else 's'}, {least}{counted:,} tokens"
