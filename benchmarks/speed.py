"""memtest beside the hand-rolled stack in baseline/, on the same lifecycles: `python benchmarks/speed.py 4 200 2000`.

It needs the sentence-transformers extra. Both sides run with their default settings, and are measured in CPU time.
The baseline's torch is held to one thread, since idle threads spin and would count against it.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lifecycles import Cost, measure, write_project


def baseline_project(folder: Path, count: int) -> Path:
    shutil.copytree(Path(__file__).with_name("baseline"), folder)
    subprocess.run([sys.executable, "gen.py", str(count), "features"], cwd=folder, check=True)
    return folder


def median_of_three(run: Callable[[], Cost]) -> Cost:
    """Short runs are the most disturbed by other work on the machine."""
    return sorted((run() for _ in range(3)), key=lambda cost: cost.cpu)[1]


def main(counts: list[int]) -> None:
    print("| Scenarios | Baseline | Empty cache | Warm cache | Warm, on `local` |")
    print("|---|---|---|---|---|")
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            passed, cache = f"{count} passed", str(Path(scratch, "cache"))
            theirs, ours = baseline_project(Path(scratch, "a"), count), write_project(Path(scratch, "b"), count)
            baseline = measure(theirs, "pytest", expect=passed, OMP_NUM_THREADS="1")
            run = partial(measure, ours, "memtest", "run", expect=passed, MEMTEST_CACHE_DIR=cache)
            cold, warm, local = run(), median_of_three(run), median_of_three(partial(run, "--memory", "local"))
        ratios = [f"{cost}: **{baseline.cpu / cost.cpu:.1f}×**" for cost in (cold, warm, local)]
        print(f"| {count:,} | {baseline} | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [4, 200])
