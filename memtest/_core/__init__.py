"""Frozen data, Protocols, errors and the configuration of a workflow. Imports nothing else from memtest."""
