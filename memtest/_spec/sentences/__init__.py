"""The sentences that every workflow has, one topic to a file."""
