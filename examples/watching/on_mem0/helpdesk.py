"""A help desk on mem0, which asks the model to pick the facts out of each message."""

import hashlib
import os
import tempfile

os.environ["MEM0_TELEMETRY"] = "False"

from mem0 import Memory
from openai import OpenAI

MODEL = os.environ.get("CHAT_MODEL", "gpt-4o-mini")
openai = OpenAI()
data = tempfile.TemporaryDirectory()


class HelpDesk:
    def __init__(self, tenant):
        folder = f"{data.name}/{tenant}"
        self.memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": {"model": MODEL}},
                "vector_store": {"provider": "chroma", "config": {"path": folder}},
                "history_db_path": f"{folder}/history.db",
            }
        )

    def chat(self, name, message):
        customer = hashlib.sha256(name.encode()).hexdigest()  # mem0 takes no space in an id.
        if message.lower().startswith("forget me"):
            self.forget(customer)
            return "I have forgotten you."
        found = [row["memory"] for row in self.memory.search(message, filters={"user_id": customer})["results"]]
        self.memory.add(message, user_id=customer)
        messages = [{"role": "system", "content": f"You know: {found}"}, {"role": "user", "content": message}]
        return openai.chat.completions.create(model=MODEL, messages=messages).choices[0].message.content

    def forget(self, customer):
        rows = self.memory.get_all(filters={"user_id": customer}, top_k=10_000)["results"]
        self.memory.delete_all(user_id=customer)
        self.erase_history(customer, [row["id"] for row in rows])

    def erase_history(self, customer, ids):
        """mem0 keeps each deleted text, and the messages that it came from."""
        with self.memory.db.connection as database:
            database.executemany("DELETE FROM history WHERE memory_id = ?", [(id,) for id in ids])
            database.execute("DELETE FROM messages WHERE session_scope = ?", (f"user_id={customer}",))
