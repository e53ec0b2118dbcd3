"""Names of time zones."""

from functools import cache
from importlib.resources import files

from memtest._core.words import fold, nearest
from memtest._spec.values.refusal import refusal


def read_zone(text: str) -> str:
    """An IANA zone's name in its proper spelling, whatever the letter case."""
    wanted, zones = fold(text).replace(" ", "_"), _zones()
    if wanted in zones:
        return zones[wanted]
    cities = {
        key.rpartition("/")[2]: zone for key, zone in reversed(zones.items()) if key.count("/") and "etc/" not in key
    }
    close = nearest(wanted, zones.values(), 0.85) or cities.get(nearest(wanted.rpartition("/")[2], cities, 0.8) or "")
    fix = f'Did you mean "{close}"?' if close else 'Name a region and a city, such as "Asia/Kolkata", or write "UTC".'
    raise refusal(text, "is not a time zone", fix)


@cache
def _zones() -> dict[str, str]:
    # tzdata's list is the same on every machine, which the system's folder of zones is not.
    names = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    return {name.casefold(): name for name in sorted(names) if name != "Factory"}
