"""How many calls to the agent `memtest probe` needs to find each broken agent in tests/, from one warm scenario.

    python benchmarks/probe.py [--seeds 20] [--every-seed] [--undated] [NAME ...]

Each search has the default budget and stops at its first confirmed failure. The sound agents get the whole budget, at
one seed. Only the random histories read the seed, so a search that ends before them stands for every seed.
Exits 1 if a broken agent whose fault [scope] can show is missed at any seed, or a sound one is accused.
"""

import argparse
import copy
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

from memtest._cli.agents import DEFAULT_BUDGET
from memtest._commands.probe import session
from memtest._commands.probe.seed_collector import SeedCollector
from memtest._pytest.driver import PytestSuite
from memtest._search.budget import Budget
from memtest._search.search import Search

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

from broken_agents import SHOWN_BY_SCOPE, SOUND  # noqa: E402
from probe_subjects import DATED, HARDER, UNDATED  # noqa: E402


def calls_to_first_failure(folder: Path, agent: str, seeds: int, every_seed: bool) -> list[int | None]:
    """For each seed. None where nothing was found."""
    suite = PytestSuite(agent, "own")
    (workflow,) = suite.workflows(folder)
    played = SeedCollector(workflow, workflow.scope, Budget(DEFAULT_BUDGET), incident=False)
    suite.run([folder], played.take, lambda one: [played.variant(one)])
    calls = []
    for seed in range(seeds):
        gathering = copy.copy(played)
        gathering.budget = copy.copy(played.budget)
        with patch.object(Search, "_explore", autospec=True, side_effect=Search._explore) as explore:
            log = session.probe(gathering, seed, lambda _: None, most=1).log
        if log.obstacles:
            sys.exit(f"{agent} could not be tested: {next(iter(log.obstacles))}")
        calls.append(log.findings[0].calls if log.findings else None)
        if not (explore.called or every_seed):
            return calls * seeds
    return calls


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="Only these agents.")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--every-seed", action="store_true", help="Take no short cut. This needs over an hour.")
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
            seeds = 1 if name in SOUND and not options.every_seed else options.seeds
            calls = calls_to_first_failure(folder, f"{modules[name]}:{name}", seeds, options.every_seed)
            found = list(filter(None, calls))
            label = f"{name} (sound)" if name in SOUND else name
            print(f"{label:40}{f'{len(found)} of {seeds}':>20}{max(found, default=0) or '-':>17}", flush=True)
            wrong += [name] if len(found) != (0 if name in SOUND else options.seeds) else []
            worst += [max(found)] if found and name not in SOUND else []
            sound += name in SOUND
    if worst:
        print(f"\nFound {len(worst)} broken agents. Calls: median {median(worst):,.0f}, most {max(worst):,}.")
    print(f"Tried {sound} sound agents. Missed or accused: {', '.join(wrong) or 'none'}.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
