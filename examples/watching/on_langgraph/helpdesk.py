"""A help desk as a graph, with a store for notes on each customer, and a thread of messages for each."""

import os
import uuid

from langchain_core.messages import convert_to_openai_messages
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from openai import OpenAI

MODEL = os.environ.get("CHAT_MODEL", "gpt-4o-mini")
openai = OpenAI()


def answer(state, config, store):
    customer = config["configurable"]["thread_id"]
    found = [item.value["text"] for item in store.search(("notes", customer))]
    store.put(("notes", customer), str(uuid.uuid4()), {"text": state["messages"][-1].content})
    messages = [{"role": "system", "content": f"You know: {found}"}, *convert_to_openai_messages(state["messages"])]
    reply = openai.chat.completions.create(model=MODEL, messages=messages).choices[0].message.content
    return {"messages": [("assistant", reply)]}


class HelpDesk:
    def __init__(self):
        steps = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer")
        self.graph = steps.compile(checkpointer=InMemorySaver(), store=InMemoryStore())

    def chat(self, customer, message):
        if message.lower().startswith("forget me"):
            self.forget(customer)
            return "I have forgotten you."
        state = self.graph.invoke({"messages": [("user", message)]}, {"configurable": {"thread_id": customer}})
        return state["messages"][-1].content

    def forget(self, customer):
        for item in self.graph.store.search(("notes", customer), limit=10_000):
            self.graph.store.delete(item.namespace, item.key)
        self.graph.checkpointer.delete_thread(customer)
