"""Which commit is being tested."""

import subprocess
from pathlib import Path


def current_commit(folder: Path) -> str | None:
    """It ends in `-dirty` if tracked files have changed. None outside a git repository."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10).stdout.strip() or None
    except (OSError, subprocess.TimeoutExpired):
        return None
