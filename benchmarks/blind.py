"""What `memtest probe` finds of faults that were written without sight of its search.

    python -m benchmarks.blind [--half tuning] [--budget N] [rules | assistants]

It names missed faults only in the tuning half, so that the other stays unseen. Exits 1 if a sound agent is accused.
"""

import argparse
import math
import statistics
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.probe import probe_calls

HERE = Path(__file__).parent
MARKS = {"rules": (100, 500, 10_000), "assistants": (100, 400)}


def agents(kind: str, half: str) -> tuple[list[tuple[Path, type]], list[tuple[Path, type]]]:
    """The sound and the faulty ones, each with its workflow's folder."""
    if kind == "assistants":
        modules = [(HERE / "blind_assistants/clinic", "blind_assistants.sound", f"blind_assistants.{half}")]
    else:
        modules = []
        for name in ("blind_faults.refunds", "blind_faults.courses", "blind_faults.repairs"):
            folder = HERE / "blind_faults" / import_module(f"benchmarks.{name}").FOLDER
            modules.append((folder, name, f"{name}_{half}"))
    sound, faulty = [], []
    for folder, sound_module, faulty_module in modules:
        sound += [(folder, agent) for agent in import_module(f"benchmarks.{sound_module}").SOUND]
        faulty += [(folder, agent) for agent in import_module(f"benchmarks.{faulty_module}").FAULTY]
    return sound, faulty


def measure(kind: str, half: str, budget: int) -> bool:
    """Print the figures, and say whether every sound agent passed."""

    def search(folder: Path, agent: type) -> tuple[int, int] | None:
        return probe_calls(folder, f"{agent.__module__}:{agent.__name__}", budget)

    sound, faulty = agents(kind, half)
    accused = [agent.__name__ for folder, agent in sound if search(folder, agent)]
    print(f"{kind}: accused {len(accused)} of {len(sound)} sound agents", *accused)
    results = []
    for folder, agent in faulty:
        first, confirmed = search(folder, agent) or (math.inf, math.inf)
        results.append((first, confirmed))
        if half == "tuning":
            print(f"  {agent.__name__:40}{first:>7}{confirmed:>7}", flush=True)
    for mark in [*(mark for mark in MARKS[kind] if mark < budget), budget]:
        found = sum(confirmed <= mark for _, confirmed in results)
        print(f"  Found and confirmed within {mark:,} calls: {found} of {len(results)}")
    print(f"  Median calls to the first wrong answer: {statistics.median(first for first, _ in results):,.0f}")
    return not accused


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.blind", description=__doc__.splitlines()[0])
    parser.add_argument("kind", nargs="?", choices=list(MARKS))
    parser.add_argument("--half", choices=("tuning", "held_out"), default="held_out")
    parser.add_argument("--budget", type=int)
    options = parser.parse_args()
    kinds = [options.kind] if options.kind else list(MARKS)
    passed = [measure(kind, options.half, options.budget or MARKS[kind][-1]) for kind in kinds]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
