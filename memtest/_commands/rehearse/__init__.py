"""Saving what one release remembers and answers, and holding the next release to it."""
