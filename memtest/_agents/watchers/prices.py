"""What a call to a model costs: by the workflow's own prices, or the table that ships in genai-prices, as it is."""

import functools
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from memtest._core.model_calls import ModelCall, TokenCount
from memtest._core.observer import Price
from memtest._core.workflow import BaseWorkflow

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 1_000_000


def priced(call: ModelCall, workflow: BaseWorkflow) -> ModelCall:
    if call.tokens is None:
        return call
    if call.tokens.total == 0:
        return replace(call, cost=Decimal(0))
    if price := workflow.prices.get(call.model):
        return replace(call, cost=_own_price(call.tokens, price))
    # The table is in US dollars, and memtest knows no rate of exchange.
    if workflow.scorecard.currency not in (None, "USD"):
        return call
    return replace(call, cost=_listed_price(call.tokens, call.model))


def _own_price(tokens: TokenCount, price: Price) -> Decimal:
    cached = price.input if price.cached is None else price.cached
    parts = [
        (tokens.input - tokens.cache_read, price.input),
        (tokens.cache_read, cached),
        (tokens.output, price.output),
    ]
    return sum((count * Decimal(str(rate)) for count, rate in parts), Decimal(0)) / _MILLION


def _listed_price(tokens: TokenCount, model: str) -> Decimal | None:
    import genai_prices

    if (listing := _listing(model)) is None:
        return None
    usage = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read or None,
        cache_write_tokens=tokens.cache_write or None,
    )
    try:
        now = datetime.now(UTC)
        return listing.model.calc_price(usage, listing.provider, genai_request_timestamp=now).total_price
    except ValueError:
        return None


@functools.cache
def _listing(model: str) -> "PriceCalculation | None":
    import genai_prices

    # A router writes "openai/gpt-4o", and Bedrock "us.anthropic.claude-...". An embedder's name tells no provider.
    bare = model.rpartition("/")[2]
    for name, provider in ((model, None), (bare, None), (bare, "openai"), (model, "aws")):
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=provider)
    return None
