"""Agents that learn from conversation."""
