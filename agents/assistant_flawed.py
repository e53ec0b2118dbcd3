"""The support assistant with two mistakes that real ones have. `memtest probe` finds both from [facts] alone."""

import re

from agents import assistant
from stores.assistant import CustomerFile


class Assistant(assistant.Assistant):
    def file_of(self, speaker: str) -> CustomerFile:
        # A key that is "safe" for a database: every name in another script becomes the same one.
        return super().file_of(re.sub(r"[^a-z0-9]+", "-", speaker.casefold()))

    def respond(self, file: CustomerFile, sentence: str) -> str | None:
        # A one-off request is learnt as if it were a move.
        return super().respond(file, sentence.replace("Just this once, send it to", "I have moved to"))
