"""Reading a scenario's tags, and refusing those that would quietly change how much it counts."""

import re
from collections.abc import Sequence
from functools import lru_cache

from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.scenario import KINDS, SEVERITIES, STAGES, Labels, Severity
from memtest._core.words import fold, nearest

Level = tuple[tuple[str, int], ...]
"""The tags of one Feature, Rule, Scenario or Examples, each with its line."""

_WEIGHTY = (*SEVERITIES, "held-out", "trials")
_OURS = (*SEVERITIES, *STAGES, *KINDS, "held-out")
_REAL_WORDS = ("clinical", "criteria", "vertical", "political")


def read_labels(levels: Sequence[Level], listed: tuple[str, ...]) -> tuple[Labels, list[SpecError]]:
    """From the outermost level inwards; the nearest severity and number of trials win. `listed` are always free."""
    tags: list[str] = []
    errors: list[SpecError] = []
    severity: Severity = "major"
    trials = 1
    for level in levels:
        seen: dict[str, str] = {}
        for written, line in level:
            try:
                tag = _normalise(written, listed)
                sets_trials = re.fullmatch(r"trials:\d+", tag)
                if sets_trials or tag in SEVERITIES:
                    _require_alone(tag, seen.setdefault("trials" if sets_trials else "severity", tag), severity)
            except SpecError as error:
                errors.append(SpecError(error.problems[0].cause, error.problems[0].fix, line=line, at=f"@{written}"))
                continue
            if tag in SEVERITIES:
                severity = tag
            elif sets_trials:
                trials = int(tag.removeprefix("trials:"))
            else:
                tags.append(tag)
    own = [severity, *([f"trials:{trials}"] if trials > 1 else [])]
    return Labels(tuple(dict.fromkeys(tags + own)), severity, trials), errors


def _require_alone(tag: str, rival: str, inherited: Severity) -> None:
    if rival != tag:
        raise SpecError(f"@{rival} and @{tag} contradict each other.", "Keep only one.")
    if inherited == "critical" and tag in ("major", "minor"):
        raise SpecError(f"@{tag} contradicts the @critical further up.", "Put @critical only on critical scenarios.")


@lru_cache(maxsize=1024)
def _normalise(written: str, listed: tuple[str, ...]) -> str:
    tag = fold(written)
    if tag in _OURS:
        return tag
    if found := re.fullmatch(r"trials:(\d{1,12})", tag):
        if not 1 <= int(found[1]) <= limits.TRIALS:
            raise SpecError(f"A scenario cannot run {found[1]} times.", f"The limit is {limits.TRIALS:,}, the least 1.")
        return f"trials:{int(found[1])}"
    if tag.startswith("owner:") and len(tag) > len("owner:"):
        return f"owner:{written.partition(':')[2]}"
    if not tag or tag == "owner:":
        raise SpecError("This tag has no name.", "Finish it, or remove it.")
    if tag not in (fold(free).lstrip("@") for free in listed) and (meant := _meant(tag)):
        example = "trials:N, as in @trials:5" if meant == "trials" else meant
        fix = f"Did you mean @{example}? If it is a tag of your own, list it under `tags` in memtest.toml."
        raise SpecError(f"@{written} looks like a misspelling, and would be ignored.", fix)
    return written


def _meant(tag: str) -> str | None:
    """The severity, `held-out` or `trials` of which this tag may be a misspelling."""
    letters = "".join(re.findall(r"[^\W\d_]+", tag))
    for word in _WEIGHTY:
        if word in re.split(r"[\W\d_]+", tag) or (len(letters) >= 3 and word.startswith(letters)):
            return word
    if letters in _REAL_WORDS:
        return None
    jumbled = next((word for word in _WEIGHTY if sorted(word) == sorted(letters)), None)
    counts = nearest(letters, ["trials"], cutoff=0.7) if re.search(r":\d+$", tag) else None
    alike = [word for word in _WEIGHTY if len(letters) - len(word) <= 2]
    return "held-out" if letters == "holdout" else jumbled or counts or nearest(letters, alike, cutoff=0.75)
