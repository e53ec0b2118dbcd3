"""Measuring a suite: which faults in the agent's memory it would notice."""
