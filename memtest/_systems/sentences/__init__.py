"""The sentences about outside systems, tools and controls, one topic to a file."""
