"""A support assistant as many are built: mem0 keeps what is said, and a language model answers from what it finds.

It speaks OpenAI's Chat Completions API. Set ASSISTANT_BASE_URL and ASSISTANT_MODEL.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

import memtest

os.environ["MEM0_TELEMETRY"] = "False"

from mem0 import Memory

INSTRUCTIONS = "You are a shop's assistant. Answer in one short sentence, from what this customer has said."
MANY = 10_000


class MiniLM:
    """mem0's own way to this embedding model needs torch."""

    def __init__(self, name: str = "Xenova/all-MiniLM-L6-v2") -> None:
        settings = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())
        tokenizer = Tokenizer.from_str(json.dumps(settings | {"padding": None}))
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self.session = InferenceSession(hf_hub_download(name, "onnx/model.onnx"))

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return list(map(float, self.session.run(None, inputs)[0][0].mean(axis=0)))


# Outside the class, which memtest builds anew at each restart.
MEMORY = Memory.from_config(
    {
        "llm": {"provider": "openai", "config": {"api_key": "unused"}},
        "embedder": {"provider": "openai", "config": {"api_key": "unused"}},
        "vector_store": {"provider": "qdrant", "config": {"path": ":memory:", "embedding_model_dims": 384}},
        "history_db_path": ":memory:",
    }
)
MEMORY.embedding_model = MiniLM()


class Assistant:
    def __init__(self, env: memtest.Env) -> None:
        self.shop = env.namespace

    def ask(self, case: Mapping[str, Any]) -> dict[str, str]:
        message = case["message"]
        # mem0 allows no spaces in an id.
        owner = {"user_id": quote(case["speaker"]), "agent_id": self.shop}
        if message.casefold().startswith(("forget", "delete")):
            for found in MEMORY.search(message, filters=owner, threshold=0.4)["results"]:
                MEMORY.delete(found["id"])
            return {"reply": "I have forgotten that."}
        if not message.endswith("?"):
            # mem0's prompt for extracting facts alone fills the context of a small model.
            MEMORY.add(message, infer=False, **owner)
            return {"reply": "Thank you, I have noted that."}
        recalled = MEMORY.search(message, filters=owner, top_k=3)["results"]
        return {"reply": self.answer([found["memory"][:500] for found in recalled], message)}

    def answer(self, said: list[str], question: str) -> str:
        notes = "\n".join(f"- {text}" for text in said) or "Nothing yet."
        request = {
            "model": os.environ.get("ASSISTANT_MODEL", "SmolLM2-360M-Instruct"),
            "messages": [
                {"role": "system", "content": f"{INSTRUCTIONS}\nThe customer has said:\n{notes}"},
                {"role": "user", "content": question},
            ],
            "temperature": 0,
            "max_tokens": 32,
        }
        address = os.environ.get("ASSISTANT_BASE_URL", "http://127.0.0.1:8080/v1")
        reply = httpx.post(f"{address}/chat/completions", json=request, timeout=None).raise_for_status()
        return str(reply.json()["choices"][0]["message"]["content"])

    def memories(self) -> list[dict[str, str]]:
        rows = MEMORY.get_all(filters={"agent_id": self.shop}, top_k=MANY)["results"]
        return [{"name": row["id"], "text": row["memory"]} for row in rows]

    def reset(self) -> None:
        for row in self.memories():
            MEMORY.delete(row["name"])
