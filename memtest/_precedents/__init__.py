"""Agents that are taught precedents: the `[scope]` rule, and the sentences about teaching and recall."""
