"""Whether a fall in passes is more than chance. Each test is exact, and takes trials to be independent."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

LEVEL = 0.05


class Counts(NamedTuple):
    """One scenario in two runs."""

    old_passes: int
    old_trials: int
    new_passes: int
    new_trials: int

    @property
    def fall(self) -> int:
        """Above zero if the pass rate fell, and below if it rose."""
        return self.old_passes * self.new_trials - self.new_passes * self.old_trials

    @property
    def too_few(self) -> bool:
        """Whether even all passes and then none could be chance."""
        return math.comb(self.old_trials + self.new_trials, self.old_trials) * LEVEL <= 1

    def swapped(self) -> "Counts":
        return Counts(self.new_passes, self.new_trials, self.old_passes, self.old_trials)


@cache
def _chances(counts: Counts) -> tuple[int, list[float]]:
    """The fewest of the passes that the new run could get, and the chance of each count from there up."""
    passes, trials = counts.old_passes + counts.new_passes, counts.old_trials + counts.new_trials
    fewest, ways = max(0, passes - counts.old_trials), math.comb(trials, passes)
    return fewest, [
        math.comb(counts.new_trials, new) * math.comb(counts.old_trials, passes - new) / ways
        for new in range(fewest, min(passes, counts.new_trials) + 1)
    ]


def chance_of_fall(counts: Counts) -> float:
    """Fisher's exact test, one-sided."""
    fewest, chances = _chances(counts)
    return min(1.0, sum(chances[: counts.new_passes - fewest + 1]))


def threshold(scenarios: Iterable[Counts]) -> float:
    """Tarone's correction: LEVEL is divided only among the scenarios whose counts could reach the result."""
    least = sorted(_chances(counts)[1][0] for counts in scenarios)
    return next(LEVEL / share for share in range(1, len(least) + 2) if bisect_right(least, LEVEL / share) <= share)


def chance_of_overall_fall(scenarios: Sequence[Counts]) -> float:
    """The exact Cochran-Mantel-Haenszel test, one-sided, which finds a small fall that many scenarios share."""
    total, above_fewest = np.ones(1), 0
    for counts in scenarios:
        fewest, chances = _chances(counts)
        if len(chances) > 1:
            total = np.convolve(total, chances)
            # Dropping the far tails keeps thousands of scenarios quick.
            kept = np.flatnonzero(total > 1e-30)
            total = total[kept[0] : kept[-1] + 1]
            above_fewest += counts.new_passes - fewest - int(kept[0])
    return min(1.0, float(total[: max(above_fewest + 1, 0)].sum()))
