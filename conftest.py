"""Loads the project's own sentences."""

from steps.payables import *  # noqa: F403
