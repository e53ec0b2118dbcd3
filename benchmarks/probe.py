"""How many calls to the agent `memtest probe` needs to find each broken agent in tests/, from one warm scenario.

    python benchmarks/probe.py [--seeds 1] [--undated] [NAME ...]

Each search has the default budget and stops at its first confirmed failure. The sound agents get the whole budget.
probe was tuned on these faults, so this is a regression test: benchmarks/generated_faults is the measure.
Exits 1 if a broken agent whose fault [scope] can show is missed at any seed, or a sound one is accused.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import median

from memtest._cli.agents import DEFAULT_BUDGET
from memtest._commands.probe.command import probe_workflow
from memtest._pytest.driver import PytestSuite

ROOT = Path(__file__).parents[1]


def probe_calls(folder: Path, agent: str, budget: int = DEFAULT_BUDGET, seed: int = 0) -> tuple[int, int] | None:
    """The calls up to the first wrong answer and up to its confirmation, or None if nothing was found."""
    suite = PytestSuite(agent, "own")
    (workflow,) = suite.workflows(folder)
    with redirect_stderr(StringIO()):
        (report,) = probe_workflow(suite, folder, workflow, budget, seed, incident=False, most=1)
    for failure in report.search.failures:
        return failure.first_seen, failure.confirmed or budget + 1
    return None


def main() -> int:
    sys.path.insert(0, str(ROOT / "tests/support"))
    from broken_agents import SHOWN_BY_SCOPE, SOUND
    from probe_subjects import DATED, HARDER, UNDATED

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="Only these agents.")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--undated", action="store_true", help="Start from a precedent that has no dates.")
    options = parser.parse_args()
    modules = dict.fromkeys(sorted(SHOWN_BY_SCOPE), "broken_agents") | dict.fromkeys(HARDER, "probe_subjects")
    modules |= dict.fromkeys(SOUND, "broken_agents")
    if unknown := set(options.names) - set(modules):
        parser.error(f"no such agent: {', '.join(sorted(unknown))}")
    worst, wrong, sound = [], [], 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        shutil.copy(ROOT / "features/payables/memtest.toml", folder)
        (folder / "warm.feature").write_text(UNDATED if options.undated else DATED, encoding="utf-8")
        print(f"{'agent':40}{'seeds that found it':>20}{'calls, at worst':>17}")
        for name in options.names or modules:
            calls = [probe_calls(folder, f"{modules[name]}:{name}", seed=seed) for seed in range(options.seeds)]
            found = [first for first, _ in filter(None, calls)]
            label = f"{name} (sound)" if name in SOUND else name
            print(f"{label:40}{f'{len(found)} of {options.seeds}':>20}{max(found, default=0) or '-':>17}", flush=True)
            wrong += [name] if len(found) != (0 if name in SOUND else options.seeds) else []
            worst += [max(found)] if found and name not in SOUND else []
            sound += name in SOUND
    if worst:
        print(f"\nFound {len(worst)} broken agents. Calls: median {median(worst):,.0f}, most {max(worst):,}.")
    print(f"Tried {sound} sound agents. Missed or accused: {', '.join(wrong) or 'none'}.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
