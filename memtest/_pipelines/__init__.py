"""Agents that work in stages, and the summaries that they write."""
