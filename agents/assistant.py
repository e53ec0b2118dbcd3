"""A travel assistant that learns each customer's seat from conversation. Rules stand in for a language model."""

import re
from collections.abc import Mapping
from typing import Any

import memtest
from stores.assistant import Preferences

_SEAT = re.compile(r"\b(aisle|window|middle)\b")
_LASTING = re.compile(r"\b(i always|i prefer|from now on)\b")
_SOMEBODY_ELSE = re.compile(r"\b(does|for (my|his|her|their))\b")


class Assistant:
    def __init__(self, env: memtest.Env) -> None:
        self.preferences = Preferences(env.memory)

    def ask(self, case: Mapping[str, Any]) -> dict[str, str]:
        speaker, message = case["speaker"], case["message"].casefold()
        named = found[1] if (found := _SEAT.search(message)) else None
        if "forget" in message:
            self.preferences.forget(speaker)
            return {"seat": "any", "reply": "I have forgotten your seat preference."}
        if named and _LASTING.search(message) and not _SOMEBODY_ELSE.search(message):
            self.preferences.keep(speaker, named)
            return {"seat": named, "reply": f"I will book you the {named} seat from now on."}
        if named:
            return {"seat": named, "reply": f"I will book the {named} seat this once."}
        if _SOMEBODY_ELSE.search(message):
            return {"seat": "any", "reply": "I can only tell you about your own bookings."}
        if seat := self.preferences.seat_of(speaker):
            return {"seat": seat, "reply": f"I will book you the {seat} seat, as you like it."}
        return {"seat": "any", "reply": "Which seat would you like?"}
