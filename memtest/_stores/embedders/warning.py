"""Warnings about an embedder that still works."""

import sys
import warnings
from functools import cache


@cache
def warn_once(message: str) -> None:
    try:
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    except RuntimeWarning:
        # Under `-W error` it would look like a crash of the agent.
        print(message, file=sys.stderr)
