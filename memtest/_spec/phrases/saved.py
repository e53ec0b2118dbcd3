"""The sentence that starts a scenario from a saved memory."""

from dataclasses import replace

from memtest._spec.grammar import Sentence, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.saved_memory import read_memory
from memtest._spec.tmp_actions import StartSaved, StoredMemory

PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        StartSaved,
        ('the agent starts with the memory saved in "FILE"',),
        "Loads what an earlier release stored, in that release's schema.",
        r"the agent starts with the memory saved in (?P<file><q>)",
        lambda step: replace(read_memory(step.file(step["file"])), file=read_name(step["file"])),
        lambda action, _: Sentence(f"the agent starts with the memory saved in {quote(action.file)}"),
        lambda _: [StartSaved(StoredMemory(export=[]), file="memory-v1.json")],
        needs=("store|import_memory",),
    ),
)
