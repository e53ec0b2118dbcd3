"""English numbers in words, as running text has them. A spec must use figures."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
SCALES |= {"billion": 10**9, "trillion": 10**12, "mn": 10**6, "bn": 10**9}
SUFFIXES = {"k": 10**3, "mm": 10**6, "mn": 10**6, "m": 10**6, "bn": 10**9, "b": 10**9, "tn": 10**12}

# Parts of regular expressions.
SMALL = (
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)
BIG = "hundred|thousand|million|billion"
ORDINAL = (
    "(?:(?:twenty|thirty)[- ])?(?:first|second|third|(?:four|fif|six|seven|eigh|nin)th)"
    "|(?:ten|eleven|twelf|twentie|thirtie|(?:thir|four|fif|six|seven|eigh|nine)teen)th"
)
CARDINAL = (
    rf"(?:{SMALL}|a(?= (?:{BIG})\b))\b"
    rf"(?:(?:(?<=dred)|(?<=sand)|(?<=lion)),? and (?:{SMALL})\b|[ -](?:point )?(?:{SMALL}|{BIG})\b)*"
)


def read_number_words(text: str) -> list[Decimal]:
    """The numbers in the text, in words or in digits. There can be several, as in "two three-year terms"."""
    words = re.sub("^a ", "one ", text.lower())
    values = [Decimal(digits) for digits in re.findall(r"\d+(?:\.\d+)?", alpha2digit(words, "en", threshold=0))]
    if len(values) == 2 and values[0] in (19, 20) and 10 <= values[1] < 100:  # "twenty twenty-four"
        return [values[0] * 100 + values[1]]
    if len(values) == 2 and " point " in words:  # "one point five million"
        return [values[0] * values[1]]
    return values
