"""What k passes in n trials say about the next time."""

import math


def pass_all(passes: int, trials: int, k: int) -> float:
    """pass^k: the unbiased estimate of the chance that k trials in a row all pass, for k up to `trials`."""
    return math.comb(passes, k) / math.comb(trials, k)


def failure_bound(passes: int, trials: int) -> float:
    """The failure rate is below this with 95% confidence (Clopper-Pearson, one-sided)."""
    failures = trials - passes
    if not passes:
        return 1.0
    low, high = failures / trials, 1.0
    for _ in range(50):
        rate = (low + high) / 2
        at_most = sum(math.exp(_log_chance(count, trials, rate)) for count in range(failures + 1))
        low, high = (rate, high) if at_most > 0.05 else (low, rate)
    return high


def _log_chance(count: int, trials: int, rate: float) -> float:
    ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
    return ways + count * math.log(rate) + (trials - count) * math.log1p(-rate)


def bound_text(passes: int, trials: int) -> str:
    bound = failure_bound(passes, trials)
    return f"{bound:.0%}" if bound >= 0.1 else f"{bound:.1%}"


def reliability_text(passes: int, trials: int) -> str:
    """'6 of 8 passed, pass^2 0.54, pass^8 0.00, failure rate below 60% (95% bound)'."""
    powers = ", ".join(f"pass^{k} {pass_all(passes, trials, k):.2f}" for k in sorted({min(2, trials), trials}))
    return f"{passes} of {trials} passed, {powers}, failure rate below {bound_text(passes, trials)} (95% bound)"
