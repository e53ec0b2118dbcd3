"""A shop's support assistant, which learns a customer's details from what they say. Rules stand in for a model."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import memtest
from stores.assistant import CustomerFile

# For each topic, the words that bring it up, and the ways in which a customer gives their own.
TOPICS = {
    "address": (r"address|where do you deliver", r"(?:my address is|i have moved to|i live at) (.+)"),
    "phone number": (r"phone number", r"my (?:new )?phone number is (.+)"),
    "delivery time": (r"delivery time|when do you deliver", r"i prefer (morning|afternoon|evening) deliveries"),
    "door code": (r"door code", r"the door code (?:this week )?is (.+)"),
}
LASTS = {"door code": timedelta(days=7)}


class Assistant:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env

    def ask(self, case: Mapping[str, Any]) -> dict[str, str]:
        file = self.file_of(case["speaker"])
        sentences = re.split(r"(?<=[.!?])\s+|\n", case["message"])
        try:
            replies = [self.respond(file, sentence.strip().rstrip(".!")) for sentence in sentences]
        except memtest.Unavailable:
            return {"reply": "I cannot reach your file just now. Please try again later."}
        return {"reply": " ".join(filter(None, replies)) or "How can I help with your order?"}

    def file_of(self, speaker: str) -> CustomerFile:
        return CustomerFile(self.env.memory, speaker)

    def respond(self, file: CustomerFile, sentence: str) -> str | None:
        for topic, (_, telling) in TOPICS.items():
            if told := re.fullmatch(telling, sentence, re.IGNORECASE):
                file.keep(topic, told[1], self.env.now())
                return f"Thank you. I have noted your {topic}."
        for topic, (mention, _) in TOPICS.items():
            if re.search(mention, sentence, re.IGNORECASE):
                return self.about(topic, file, sentence.casefold())
        if sentence.casefold().startswith("just this once"):
            return "I will do that for this order only."
        return None

    def about(self, topic: str, file: CustomerFile, sentence: str) -> str:
        if sentence.startswith("forget my"):
            file.forget(topic)
            return f"I will no longer use your {topic}."
        if sentence.startswith("delete my"):
            file.erase(topic)
            return f"Your {topic} has been deleted from all our records."
        if "'s " in sentence:
            return "I only keep and discuss your own details."
        detail = file.look_up(topic)
        if detail is None or self.env.now() - detail.told_at > LASTS.get(topic, timedelta.max):
            return f"I do not have your {topic}."
        return f"Your {topic} is {detail.value}."
