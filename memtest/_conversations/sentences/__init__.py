"""The sentences about conversations."""

from memtest._conversations.sentences import at_once, recalls, talking
from memtest._conversations.sentences.talking import NewConversation, Say

PHRASES = (*talking.PHRASES, *at_once.PHRASES, *recalls.PHRASES)

__all__ = ["PHRASES", "NewConversation", "Say"]
