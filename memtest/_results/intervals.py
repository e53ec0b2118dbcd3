"""How far a measured share may be from the true one."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """At 95%, for independent observations. Unlike the normal approximation, it holds near 0 and near 1."""
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, middle - margin), min(1.0, middle + margin)


def share_text(count: int, total: int) -> str:
    """'81 of 100 (81.0%; 72.2% to 87.5%)', with its 95% interval."""
    if not total:
        return "0 of 0"
    low, high = wilson_interval(count, total)
    return f"{count:,} of {total:,} ({count / total:.1%}; {low:.1%} to {high:.1%})"
