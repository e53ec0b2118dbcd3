"""Which currency a sign, a code or a name stands for."""

from functools import cache, lru_cache

from memtest._core.words import fold
from memtest._spec.values.locales import babel_locale, home_locale, marks, own_currency, territory_currencies

# Signs that several currencies share: a word in their names, and the one meant unless the locale has its own.
_SHARED = {
    **dict.fromkeys(("$", "dollar", "dollars"), ("dollar", "USD")),
    **dict.fromkeys(("rs", "₨", "rupee", "rupees"), ("rupee", "INR")),
    **dict.fromkeys(("pound", "pounds"), ("pound", "GBP")),
}
# Running text gets the likeliest reading of these, which a spec may not use. Lower case names a family of currencies.
_INFORMAL = {"c$": "CAD", "au$": "AUD", "s$": "SGD", "yen": "JPY", "yuan": "CNY", "pound": "GBP", "sterling": "GBP"}
_INFORMAL |= {"$": "dollar", "dollar": "dollar", "rs": "rupee", "rupee": "rupee", "franc": "franc", "peso": "peso"}

# Parts of regular expressions, which find a currency in running text.
SYMBOLS = "$€£₹¥"
SIGN = rf"(?:US|CA?|AU?|NZ|S|HK)\$|[{SYMBOLS}]|Rs\.?"
NAME = (
    r"(?:(?:US|U\.S\.|Canadian|Australian|Indian|Swiss|British|Japanese) )?"
    r"(?:dollar|euro|pounds? sterling|pound|rupee|franc|peso|yen|yuan)s?"
)


@lru_cache(maxsize=1024)
def currency_of(sign: str, locale: str | None) -> str | None:
    """The ISO 4217 code that the sign means under the locale, if any."""
    key, own = _fold_sign(sign), own_currency(locale)
    if key.upper() in babel_locale("en").currencies:
        return key.upper()
    if locale and own and key == _fold_sign(babel_locale(locale).currency_symbols.get(own, own)):
        return own
    if key in _SHARED:
        word, usual = _SHARED[key]
        return own if own and word in _name(own) else usual
    for name in ("en", "en_001", locale or "en"):
        if code := _signs(name).get(key):
            return code
    return None if key.isascii() or len(key) > 4 else _home_signs().get(key)


def likely_currency(sign: str) -> str:
    """What a sign, code or name means in running text: a code, or a family such as "dollar". Empty if neither."""
    key = _fold_sign(sign).replace(".", "")
    if key not in _INFORMAL and key not in _SHARED and (code := currency_of(key, None)):
        return code
    word = key.rpartition(" ")[2]
    return _INFORMAL.get(word) or _INFORMAL.get(word.removesuffix("s")) or currency_of(word, None) or ""


def may_be_same_currency(first: str, second: str) -> bool:
    """For two results of `likely_currency`: "dollar" may be CAD, but USD is not."""
    return first == second or first in _name(second) or second in _name(first)


def shares_sign(sign: str, code: str) -> bool:
    """Whether the sign is one that this currency shares with others, as in $3,500 CAD."""
    key = _fold_sign(sign)
    return (key in _SHARED and _SHARED[key][0] in _name(code)) or key == _fold_sign(_home_symbol(code))


def symbol_of(code: str) -> str:
    return str(babel_locale("en").currency_symbols.get(code, code))


def decimal_places(code: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(code)


@cache
def has_decimal_comma(code: str) -> bool:
    """Whether people write this currency with a decimal comma at home."""
    return code == "EUR" or marks(home_locale(code[:2]))[0] == ","


def _fold_sign(sign: str) -> str:
    return fold(sign.replace("￥", "¥").replace("＄", "$").replace("￡", "£")).removesuffix(".")


def _name(code: str) -> str:
    return fold(babel_locale("en").currencies.get(code, ""))


@cache
def _signs(locale: str) -> dict[str, str]:
    """The locale's symbols and names for currencies in use, where they mean only one."""
    from babel.numbers import get_currency_name

    data = babel_locale(locale)
    pairs = []
    for code in set(territory_currencies().values()):
        singular, plural = get_currency_name(code, 1, data), get_currency_name(code, 2, data)
        pairs += [(data.currency_symbols.get(code, code), code), (singular, code), (plural, code)]
    return _unambiguous(pairs)


@cache
def _home_signs() -> dict[str, str]:
    """Signs such as ₦ and zł, which English lacks. This loads many locales, so it is the last resort."""
    return _unambiguous([(_home_symbol(code), code) for code in set(territory_currencies().values())])


def _home_symbol(code: str) -> str:
    return str(babel_locale(home_locale(code[:2]) or "en").currency_symbols.get(code, code))


def _unambiguous(pairs: list[tuple[str, str]]) -> dict[str, str]:
    meanings: dict[str, set[str]] = {}
    for sign, code in pairs:
        meanings.setdefault(_fold_sign(sign), set()).add(code)
    return {key: codes.pop() for key, codes in meanings.items() if len(codes) == 1}
