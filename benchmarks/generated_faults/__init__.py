"""Broken agents that were generated without sight of probe's search, and plain random histories to compare it with."""
