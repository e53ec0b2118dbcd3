"""The sentences about precedents, one topic to a file."""
