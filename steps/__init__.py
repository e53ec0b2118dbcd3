"""Sentences of our own, on top of memtest's phrasebook."""
