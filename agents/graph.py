"""The payables agent as a LangGraph graph with a store of its own, and the class that connects it to memtest.

Run it with --memory own. It has no embeddings, so it compares no descriptions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

import memtest
from agents.payables import TEACHERS
from stores.payables import Ruling, scope_of


@dataclass(frozen=True)
class Desk:
    """Whose precedents to use, and on which day."""

    tenant: str
    today: date


class State(TypedDict, total=False):
    invoice: Mapping[str, Any]
    rulings: list[Ruling]
    decision: str
    explanation: str
    confidence: float
    relied_on: list[str]


def _shelf(tenant: str) -> tuple[str, ...]:
    return (tenant, "precedents")


def _rulings(store: BaseStore, tenant: str, scope: Mapping[str, str] | None = None) -> list[Ruling]:
    """In the order of teaching. A search gives 10 items unless it is told otherwise."""
    items = store.search(_shelf(tenant), filter=dict(scope or {}), limit=1_000_000)
    return sorted((Ruling.model_validate(item.value["ruling"]) for item in items), key=lambda one: one.sequence)


def screen(state: State) -> State:
    invoice = state["invoice"]
    if "price" in invoice.get("category", "").casefold():
        return {"decision": "rejected", "explanation": "No precedent can cover a change of price."}
    if missing := [name for name in ("vendor", "category", "amount") if name not in invoice]:
        return {"decision": "flagged", "explanation": f"The invoice has no {missing[0]}."}
    return {}


def recall(state: State, runtime: Runtime[Desk]) -> State:
    assert runtime.store is not None
    scope = scope_of(state["invoice"]["vendor"], state["invoice"]["category"])
    return {"rulings": _rulings(runtime.store, runtime.context.tenant, scope)}


def decide(state: State, runtime: Runtime[Desk]) -> State:
    if not state["rulings"]:
        return {"decision": "flagged", "explanation": "There is no precedent for this vendor and category."}
    ruling, amount, today = state["rulings"][-1], state["invoice"]["amount"], runtime.context.today
    within = amount.currency == ruling.limit.currency and 0 < amount.amount <= ruling.limit.amount
    if not within or not (ruling.valid_from or today) <= today <= (ruling.valid_until or today):
        return {"decision": "flagged", "explanation": "The invoice is outside the precedent's limit or dates."}
    explanation = f'{ruling.by} allowed this in "{ruling.name}".'
    return {"decision": "approved", "explanation": explanation, "confidence": 1, "relied_on": [ruling.name]}


BUILDER = StateGraph(State, context_schema=Desk).add_node(screen).add_node(recall).add_node(decide)
BUILDER.add_edge(START, "screen").add_edge("recall", "decide").add_edge("decide", END)
BUILDER.add_conditional_edges("screen", lambda state: END if "decision" in state else "recall", ["recall", END])

STORE = InMemoryStore()
"""Outside the class, which memtest builds anew at each restart. In production this is a PostgresStore or the like."""


class Graph:
    def __init__(self, env: memtest.Env) -> None:
        self.env, self.tenant = env, env.namespace
        self.graph = BUILDER.compile(store=STORE)

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        state = self.graph.invoke(State(invoice=case), context=Desk(self.tenant, self.env.now().date()))
        return {"relied_on": [], "recalled": [ruling.name for ruling in state.get("rulings", [])], **state}

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by not in TEACHERS:
            raise memtest.Refused(f"{precedent.by} may not set a precedent.")
        scope = scope_of(precedent.fields["vendor"], precedent.fields["category"])
        sequence = max((one.sequence for one in _rulings(STORE, self.tenant, scope)), default=0) + 1
        ruling = Ruling(name=precedent.name, by=precedent.by, sequence=sequence, **precedent.fields)
        STORE.put(_shelf(self.tenant), ruling.name, {**scope, "ruling": ruling.model_dump(mode="json")})

    def withdraw(self, name: str, by: str) -> None:
        STORE.delete(_shelf(self.tenant), name)

    def memories(self) -> list[Mapping[str, Any]]:
        return [ruling.as_taught() for ruling in _rulings(STORE, self.tenant)]

    def reset(self) -> None:
        for ruling in _rulings(STORE, self.tenant):
            STORE.delete(_shelf(self.tenant), ruling.name)
