"""What `memtest probe --budget 400` finds from [facts] alone, on the planted assistants in tests/support.

    python benchmarks/conversations.py [--seed N]

A fault counts as found only if every scenario that probe writes for it fails on that assistant, and passes on the sound
one in which it was planted. Exits 1 if a scenario ends otherwise, or a sound assistant is accused. It also names the
scenarios that depend on that assistant's ways, and so fail on another sound one.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from types import ModuleType

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

import planted_assistants
import planted_concierges
from harness import Project
from probed_assistants import outcomes, probe


def measure(module: ModuleType, project: Project, seed: int) -> bool:
    """Print one set's figures, and say whether probe was never wrong."""
    codes = {one: probe(project, module, one, "--seed", seed).code for one in [*module.SOUND, *module.FAULTY]}
    accused = [one.__name__ for one in module.SOUND if codes[one] != 0]
    missed = [one.__name__ for one in module.FAULTY if codes[one] != 1]
    ends = outcomes(project)
    unproved = {one.__name__ for one in module.FAULTY if codes[one] == 1 and set(ends[one.__name__]) != {"failed"}}
    particular = set()
    for sound in module.SOUND:
        ends = outcomes(project, "--agent", f"{module.__name__}:{sound.__name__}")
        for name in (name for name in ends if set(ends[name]) != {"passed"}):
            (unproved if getattr(module, name).__base__ is sound else particular).add(name)
    found = len(module.FAULTY) - len({*missed, *unproved})
    print(f"{module.__name__}: found {found} of {len(module.FAULTY)}; accused {len(accused)} of {len(module.SOUND)}")
    lists = {"Missed": missed, "Accused": accused, "Wrong scenario": unproved, "Fails on another sound one": particular}
    for label, names in lists.items():
        print(f"  {label}: {', '.join(sorted(names)) or 'none'}", flush=True)
    return not accused and not unproved


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    seed, right = parser.parse_args().seed, []
    for module in (planted_assistants, planted_concierges):
        with tempfile.TemporaryDirectory() as folder:
            right.append(measure(module, Project(Path(folder).resolve()), seed))
    return not all(right)


if __name__ == "__main__":
    sys.exit(main())
