"""Other wordings of a sentence that mean exactly the same, and the test that a suggestion does."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from memtest._core.words import fold
from memtest._spec.grammar import QUOTED

_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {word: number for number, word in enumerate(_NUMBERS)} | {"fifteen": 15, "twenty": 20, "thirty": 30}
_COUNTS |= {"forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "a hundred": 100}
_UNIT = r"(?:minute|hour|day|week|month|year)s?"
_VERB = r"mention|contain|include|state|recall|remember|rely|remain|take"
_AGENT = r"(?:agent|assistant|bot|chatbot)"


def _plain_verb(found: re.Match[str]) -> str:
    """ "should mention" is "mentions", and "mustn't be" is "is not"."""
    verb = found["verb"].lower()
    negated = re.search(r"(?i)not|n't|never", found["modal"])
    if verb in ("be", "equal"):
        return "is not" if negated else "is"
    return f"does not {verb}" if negated else "relies" if verb == "rely" else f"{verb}s"


_Replacement = str | Callable[[re.Match[str]], str]
_WORDINGS: list[tuple[str, _Replacement]] = [
    (rf"(?<=^the ){_AGENT}\b|(?<=^what the ){_AGENT}\b", "agent"),
    (
        rf"\b(?P<modal>(?:should|must|will|shall|does)(?: not|n't| never| still)?|won't) (?P<verb>be|equal|{_VERB})\b",
        _plain_verb,
    ),
    (r"\bisn't\b", "is not"),
    (r"\bequals\b", "is"),
    (r"\bnever (?=(?:mention|contain|include|state)s\b)(\w+)s", r"does not \1"),
    (r"\bstill (?=mentions|contains|includes|states)", ""),
    (r"\bno longer (mention|contain|include|state)s\b", r"does not \1"),
    (r"\b(?:contain|include)(s?)(?= \")", r"mention\1"),
    (rf"(?<=\" )(?:(?:says to|asks|tells) the {_AGENT}|asks|writes|replies|answers|then says|then asks)\b,?", "says"),
    (r"(?<=\" says),", ""),
    (
        rf"\b({'|'.join(_COUNTS)})(?= (?:{_UNIT}|unrelated|other|writes?|tokens?)\b)",
        lambda found: str(_COUNTS[found[1].lower()]),
    ),
    (r"^a fortnight\b", "2 weeks"),
    (rf"^(?:it is )?(\S+ {_UNIT}) (?:later|(?:has |have )?passed|go(?:es)? by|(?:has|have) gone by)$", r"\1 pass"),
    (r"^(?:it is )?the next day$", "1 day passes"),
    (r"^the agent (?:restarts|has restarted|has been restarted)$", "the agent is restarted"),
    (r"^(?:a new|another) (?:conversation|chat|session) (?:starts|begins|is started)$", "a new conversation starts"),
    (r"^(?:a|a new) conversation (?=\")", "the conversation "),
    (r"(?<=\" )begins$", "starts"),
    (r"(?<=\" )(?:is resumed|continues)$", "resumes"),
    (r"^what the agent recalled\b", "what the agent recalls"),
    (r"^the agent does not recall (?:anything|what)(?: that)? (?=\")", "the agent recalls nothing that "),
    (r"^the agent recalls nothing (?=\")", "the agent recalls nothing that "),
]
_PATTERNS = [(re.compile(said, re.IGNORECASE), meant) for said, meant in _WORDINGS]

_SMALL_WORDS = frozenset(
    ["the", "a", "an", "is", "are", "has", "have", "been", "was", "it", "its", "that", "to", "does", "do"]
)
_OPPOSING_PREFIXES = ("un", "in", "dis", "non")


def plain_wording(sentence: str) -> str:
    """The sentence in the phrasebook's own words, as far as they are known. Quoted text stays as it is."""
    quoted = iter(re.findall(QUOTED, sentence, re.DOTALL))
    plain = re.sub(QUOTED, '""', sentence, flags=re.DOTALL)
    for said, meant in _PATTERNS:
        plain = said.sub(meant, plain, count=1)
    return re.sub('""', lambda found: next(quoted, found[0]), plain)


def is_typo(written: str, word: str) -> bool:
    """ "recieves" is one for "receives". "years" is none for "hours", nor "related" for "unrelated"."""
    written, word = fold(written), fold(word)
    shorter, longer = sorted((written, word), key=len)
    if any(longer == prefix + shorter for prefix in _OPPOSING_PREFIXES):
        return False
    if sorted(written) == sorted(word):
        return True
    return word not in ("no", "not") and SequenceMatcher(None, written, word).ratio() >= 0.75


def means_the_same(written: str, suggested: str) -> bool:
    """Whether the two differ only by typos and small words: not by a verb, a negation, a number or a quoted text."""
    first, second = _telling_words(written), _telling_words(suggested)
    if len(first) != len(second):
        return False
    for one, other in zip(first, second, strict=True):
        if one != other and not (one.isalpha() and other.isalpha() and is_typo(one, other)):
            return False
    return True


def _telling_words(sentence: str) -> list[str]:
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"'s\b", "", fold(sentence)))
    return [word for word in words if word not in _SMALL_WORDS]
