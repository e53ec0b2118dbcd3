"""A help desk that keeps what customers say in a Chroma collection."""

import os
import uuid

import chromadb
from openai import OpenAI

MODEL = os.environ.get("CHAT_MODEL", "gpt-4o-mini")
openai = OpenAI()
chroma = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))


class HelpDesk:
    def __init__(self, collection):
        self.notes = chroma.get_or_create_collection(collection, embedding_function=None)

    def clear(self):
        if ids := self.notes.get(include=[])["ids"]:
            self.notes.delete(ids)

    def chat(self, customer, message):
        if message.lower().startswith("forget me"):
            self.notes.delete(where={"customer": customer})
            return "I have forgotten you."
        vector = openai.embeddings.create(model="text-embedding-3-small", input=message).data[0].embedding
        found = self.notes.query([vector], n_results=3, where={"customer": customer})["documents"][0]
        self.notes.add(str(uuid.uuid4()), vector, {"customer": customer}, message)
        messages = [{"role": "system", "content": f"You know: {found}"}, {"role": "user", "content": message}]
        return openai.chat.completions.create(model=MODEL, messages=messages).choices[0].message.content
