"""The names that released versions used, from the files in `names/`."""

import json
from pathlib import Path

RELEASED = Path(__file__).parent


def pinned(name):
    return json.loads((RELEASED / "names" / f"{name}.json").read_bytes())
