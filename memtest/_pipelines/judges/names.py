"""The names and acronyms in running text, and whether another text has them in any form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from memtest._core.words import fold

_WORD = re.compile(r"(?:[A-Z]\.){2,}|[^\W\d_]+")
_TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "doctor", "prof", "professor", "sir", "dame"}
_NOT_NAMES = _TITLES | {"i", "the", "a", "an", "ok", "ltd", "limited", "inc", "llc", "plc", "co", "corp", "gmbh", "no"}
_LINKS = "(?:of|and|for|the|in|on|to|&)"
# The names of countries and their peoples: those that differ by an ending, and those that do not.
_ENDINGS = ("", "a", "e", "o", "y", "i", "n", "an", "ian", "ese", "ish", "en", "ey")
_ALIASES = [{"uk", "britain", "british", "kingdom"}, {"us", "usa", "america", "american", "states"}]
_ALIASES += [{"france", "french"}, {"netherlands", "dutch", "holland"}, {"spain", "spanish"}]
_ALIASES += [{"switzerland", "swiss"}, {"ireland", "irish"}, {"poland", "polish"}, {"denmark", "danish"}]


@dataclass(frozen=True)
class ProperName:
    """A run of capitalised words."""

    written: str
    words: tuple[str, ...]
    """Those that are sure to be part of a name: not a title, nor the first word of a sentence."""
    whole: frozenset[str]
    """All but the titles, folded."""


def _capitalised_runs(text: str) -> list[list[re.Match[str]]]:
    runs: list[list[re.Match[str]]] = []
    for word in _WORD.finditer(text):
        if not word[0][0].isupper() or _is_acronym(word[0]):
            continue
        gap = text[runs[-1][-1].end() : word.start()] if runs else None
        if gap in (" ", "-", "'", "’", "") or (gap == ". " and fold(runs[-1][-1][0]) in _TITLES):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _is_acronym(word: str) -> bool:
    return len(_letters(word)) > 1 and _letters(word).isupper()


def find_names(text: str) -> list[ProperName]:
    found = []
    for run in _capitalised_runs(text):
        before = text[max(run[0].start() - 40, 0) : run[0].start()].replace("\0", "0")
        mid_sentence = re.search(r"[^\W_][^:.!?\"“(—–|]*$", before)
        words = [word[0] for word in (run if mid_sentence else run[1:])]
        sure = tuple(word for word in words if len(word) > 1 and fold(word) not in _NOT_NAMES)
        if sure:
            kept = run[1:] if fold(run[0][0]) in ("the", "a", "an") else run
            whole = frozenset(fold(word[0]) for word in kept) - _NOT_NAMES
            found.append(ProperName(text[kept[0].start() : run[-1].end()], sure, whole))
    return found


def find_acronyms(text: str) -> list[str]:
    """None in a text that is all in capitals, where they cannot be told from words."""
    if text.isupper() and len(text.split()) > 2:
        return []
    found = (word for word in _WORD.findall(text) if _is_acronym(word))
    return list(dict.fromkeys(word for word in found if fold(word) not in _NOT_NAMES | {"not", "yes", "and"}))


def _letters(acronym: str) -> str:
    return acronym.replace(".", "").removesuffix("s")


@lru_cache(maxsize=16)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(fold(word.replace(".", "")) for word in _WORD.findall(text) if word != "us")


def has_word(word: str, text: str) -> bool:
    """Whether the text has this word or a form of it, such as "Canadian" for "Canada"."""
    word, known = fold(word.replace(".", "")), _vocabulary(text)
    if {word, word.removesuffix("s"), f"{word}s"} & known or any(word in group and group & known for group in _ALIASES):
        return True
    return not _stems(word).isdisjoint(_capitalised_stems(text))


def _stems(word: str) -> set[str]:
    return {stem for ending in _ENDINGS if len(stem := word.removesuffix(ending)) > 3}


@lru_cache(maxsize=16)
def _capitalised_stems(text: str) -> frozenset[str]:
    return frozenset(stem for word in _WORD.findall(text) if word.istitle() for stem in _stems(fold(word)))


def spelt_out(acronym: str, text: str) -> str | None:
    """The words of the text whose initials make this acronym."""
    joint = rf"[\s-]+(?:{_LINKS}\s+){{0,2}}"
    words = [rf"{re.escape(letter)}[^\W\d_]+(?:['’]s)?" for letter in _letters(acronym)]
    for found in re.finditer(rf"(?i)\b(?=((?!{_LINKS}\b){joint.join(words)})\b)", text):
        if not re.search(rf"(?i)\b{_LINKS}$", found[1]):
            return found[1]
    return None


def has_acronym(acronym: str, text: str) -> bool:
    """Also where it is drawn from within words, as ECG is from "electrocardiogram" and FINTRAC from its full name."""
    if has_word(_letters(acronym), text) or spelt_out(acronym, text):
        return True
    long_words = (word for word in _vocabulary(text) if len(word) >= 3 * len(_letters(acronym)))
    return any(_is_drawn_from(acronym, words) for words in (*long_words, *_long_names(text)))


def _long_names(text: str) -> list[str]:
    """Names of three words or more, with the small words between them."""
    found = re.findall(rf"\b[A-Z][a-z]+(?: (?:{_LINKS} )?[A-Z][a-z]+){{2,}}", text)
    return [title.removeprefix("The ") for title in found]


def _is_drawn_from(acronym: str, words: str) -> bool:
    first, *rest = map(re.escape, _letters(acronym).lower())
    return bool(re.match(first + "".join(rf"[^{letter}]*{letter}" for letter in rest), words.lower()))


def look_alike(statement: str, own: str, other: str) -> str | None:
    """The statement's first word, if the other text has a near twin in its place: "Whitfield sold", "Whitmore sold".

    A capital shows nothing there, and an entailment model tends to take the two for one.
    """
    found = re.match(r"([A-Z][a-z]{2})([a-z]+)(\W+\w+)", statement)
    if found is None or has_word(word := found[1] + found[2], other):
        return None
    for twin in re.findall(rf"\b({found[1]}[a-z]+){re.escape(found[3])}\b", other):
        short, long = sorted((re.sub("re$", "er", form.replace("our", "or")) for form in (word, twin)), key=len)
        if not has_word(twin, own) and not long.startswith(short[:5]):
            return word
    return None


def is_abbreviated(name: ProperName, statement: str, known: Sequence[str]) -> bool:
    """Whether one of these acronyms stands for the name, or for a longer one of which it is a part."""
    initials = "".join(word[0] for word in _WORD.findall(name.written))
    longer = [title for title in _long_names(statement) if name.written in title]
    for acronym in known:
        if len(initials) > 1 and (initials in _letters(acronym) or initials[1:] == _letters(acronym)):
            return True
        drawn = any(_is_drawn_from(acronym, title) for title in longer)
        if drawn or name.written in (spelt_out(acronym, statement) or ""):
            return True
    return False
