"""The sentences about conversations."""

from memtest._conversations.sentences import recalls, talking
from memtest._conversations.sentences.talking import NewConversation, Say

PHRASES = (*talking.PHRASES, *recalls.PHRASES)

__all__ = ["PHRASES", "NewConversation", "Say"]
