"""The sentences about stages and summaries."""
