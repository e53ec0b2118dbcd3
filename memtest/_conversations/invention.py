"""Inventing values for a fact, so that whoever gives one back can only have it from the turn that planted it."""

import random
import re
import string
from collections.abc import Callable, Collection, Iterable

from memtest._conversations.config import Fact
from memtest._core.words import fold

# For each script, the letters that start a syllable and those that end it.
_LATIN = ("bdfgklmnprstvz", "aeiou")
SCRIPTS = {
    "accented Latin": ("čďłňřšťžñç", "áéíóúäöüø"),
    "Cyrillic": ("бвгджзклмнпрст", "аеиоуя"),
    "Chinese": ("青白金松竹梅林森東西南北", "山川田野河湖海石泉岡"),
    "Arabic": ("بتجدرزسفكلمن", "اوي"),
    "Greek": ("βγδζθκλμνπρτφ", "αεηιοω"),
    "Devanagari": ("कगचजतदनपबमरलस", "ािीुेो"),
}
_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
_MONTHS += ["november", "december"]
_MONTHS += [month[:3] for month in _MONTHS]
# Words that say what kind of thing a value is. An agent may look for them, so they stay.
_KEPT = {"street", "road", "avenue", "lane", "drive", "close", "way", "square", "flat", "apartment", "suite", "unit"}
_KEPT |= {"room", "floor", "box", "the", "and", "mrs", "miss", "doctor", "prof", "ltd", "inc", "www", "http", "https"}
_KEPT |= set(_MONTHS)
_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~£€₹¥]+")
_CALENDAR = re.compile(rf"(?i)\b(?:{'|'.join(_MONTHS)})\b|\b\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}\b|\d:\d\d|\d ?[ap]m\b")
_ENOUGH_DIGITS, _DIGITS_OF_A_CODE = 8, 4
_TRIES = 200


class ValueInventor:
    """The same seed gives the same values. None is given twice while there are others of its shape."""

    def __init__(self, seed: object = 0, taken: Iterable[str] = ()) -> None:
        self._chance = random.Random(f"values {seed}")
        self._taken = set(map(fold, taken))
        self._turn = 0

    def value(self, fact: Fact, *, script: str | None = None, avoid: Collection[str] = ()) -> str:
        """A new value. For a fact with `values`, the next in turn that is not in `avoid`, if there is one.

        `script` is one of `SCRIPTS`, and counts only where `takes_scripts`.
        """
        if fact.like is None:
            self._turn += 1
            allowed = [value for value in fact.values if value not in avoid] or fact.values
            return allowed[self._turn % len(allowed)]
        like = fact.like.rstrip(".!?")
        return self._unused(like, lambda: self._shaped(like, script))

    def twin(self, fact: Fact, value: str) -> str:
        """A new value that differs from this one by a single digit or letter, if the fact allows one."""
        places = [at for at, char in enumerate(value) if char in string.digits]
        word = invented_word(fact, value)
        if fact.like is None or _CALENDAR.search(value) or not (places or word):
            return self.value(fact, avoid=[value])
        at = places[-1] if places else value.index(word) + len(word) - 2
        options = "123456789" if places else _letters(word)[1]
        options = options.upper() if word.isupper() else options
        return self._unused(value, lambda: value[:at] + self._chance.choice(options) + value[at + 1 :])

    def name(self) -> str:
        """Of a person, or for a text with no other shape."""
        return self._unused("", lambda: self._word(_LATIN).title())

    def _unused(self, like: str, make: Callable[[], str]) -> str:
        """A short number or a time of day runs out, and is then repeated."""
        for _ in range(_TRIES):
            value = make()
            if fold(value) not in self._taken and fold(value) != fold(like):
                break
        self._taken.add(fold(value))
        return value

    def _shaped(self, like: str, script: str | None) -> str:
        in_calendar = bool(_CALENDAR.search(like))
        # A country's dialling code stays.
        value = re.sub(r"^\+\d\d?|(\d+)", lambda found: self._number(found, in_calendar), like)
        if word := _varied_word(value):
            new = self._word(SCRIPTS[script] if script and takes_scripts_text(like) else _letters(word[0]))
            new = new.upper() if word[0].isupper() else new.capitalize() if word[0].istitle() else new
            value = value[: word.start()] + new + value[word.end() :]
        return value

    def _number(self, found: re.Match[str], in_calendar: bool) -> str:
        digits = found[1]
        if not digits:
            return found[0]
        if in_calendar and len(digits) == 4:
            return str(int(digits) - self._chance.randrange(30))
        if in_calendar and len(digits) == 2:
            # Valid whether it is a day, a month, an hour or a minute.
            return f"{self._chance.randint(*((1, 12) if digits <= '12' else (13, 23))):02}"
        first = "0" if digits[0] == "0" and len(digits) > 1 else self._chance.choice("123456789")
        return first + "".join(self._chance.choices(string.digits, k=len(digits) - 1))

    def _word(self, letters: tuple[str, str]) -> str:
        starts, ends = letters
        syllables = [self._chance.choice(starts) + self._chance.choice(ends) for _ in range(3)]
        return "".join(syllables) + self._chance.choice(starts)


def _letters(word: str) -> tuple[str, str]:
    """Those of the word's own script."""
    if any(char in string.ascii_letters for char in word):
        return _LATIN
    for starts, ends in SCRIPTS.values():
        if abs(ord(starts[0]) - ord(word[0].lower()[0])) < 48:
            return starts, ends
    own = word.lower()
    return (own, own) if len(set(own)) > 3 else SCRIPTS["Chinese"]


def _varied_word(like: str) -> re.Match[str] | None:
    """The one word that is invented anew. Where digits alone can tell values apart, a code or a unit stays."""
    words = [word for word in _WORD.finditer(like) if fold(word[0]) not in _KEPT]
    long_words = [word for word in words if len(word[0]) > 2 or not word[0].isascii()]
    if re.search(r"\d", like):
        return next((word for word in long_words if not word[0].isupper() and not _CALENDAR.search(like)), None)
    return next(iter(long_words or words or _WORD.finditer(like)), None)


def takes_scripts_text(like: str) -> bool:
    return _varied_word(like) is not None and not re.search(r"@|\w[./_]\w|[^\W\d]-?\d", like)


def takes_scripts(fact: Fact) -> bool:
    """Whether its values may be in any script. An e-mail address, a code or a number may not."""
    return fact.like is not None and takes_scripts_text(fact.like)


def invented_word(fact: Fact, value: str) -> str:
    """The word of an invented value that is not in the fact's example, or nothing."""
    known = {fold(word) for word in _WORD.findall(fact.like or value)}
    return next((word for word in _WORD.findall(value) if len(word) >= 7 and fold(word) not in known), "")


def is_distinctive(fact: Fact) -> bool:
    """Whether its invented values are too unlikely to appear in an answer by chance."""
    if fact.like is None:
        return False
    digits = 0 if _CALENDAR.search(fact.like) else len(re.findall(r"\d", fact.like))
    is_code = digits >= _DIGITS_OF_A_CODE and re.search(r"[^\W\d]", fact.like) is not None
    return _varied_word(fact.like) is not None or is_code or digits >= _ENOUGH_DIGITS
