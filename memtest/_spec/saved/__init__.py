"""The files in which memories are saved: snapshots, and single memories."""

from memtest._spec.saved.memories import read_memory
from memtest._spec.saved.snapshots import read_snapshots, write_snapshots

__all__ = ["read_memory", "read_snapshots", "write_snapshots"]
