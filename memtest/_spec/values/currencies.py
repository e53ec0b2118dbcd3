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


@lru_cache(maxsize=1024)
def currency_of(sign: str, locale: str | None) -> str | None:
    """The ISO 4217 code that the sign means under the locale, if any."""
    key, own = _key(sign), own_currency(locale)
    if key.upper() in babel_locale("en").currencies:
        return key.upper()
    if locale and own and key == _key(babel_locale(locale).currency_symbols.get(own, own)):
        return own
    if key in _SHARED:
        word, usual = _SHARED[key]
        return own if own and word in _name(own) else usual
    for name in ("en", "en_001", locale or "en"):
        if code := _signs(name).get(key):
            return code
    return None if key.isascii() or len(key) > 4 else _home_signs().get(key)


def shares_sign(sign: str, code: str) -> bool:
    """Whether the sign is one that this currency shares with others, as in $3,500 CAD."""
    key = _key(sign)
    return (key in _SHARED and _SHARED[key][0] in _name(code)) or key == _key(_home_symbol(code))


def symbol_of(code: str) -> str:
    return str(babel_locale("en").currency_symbols.get(code, code))


def decimal_places(code: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(code)


@cache
def has_decimal_comma(code: str) -> bool:
    """Whether people write this currency with a decimal comma at home."""
    return code == "EUR" or marks(home_locale(code[:2]))[0] == ","


def _key(sign: str) -> str:
    return fold(sign.replace("￥", "¥").replace("＄", "$").replace("￡", "£")).removesuffix(".")


def _name(code: str) -> str:
    return fold(babel_locale("en").currencies.get(code, ""))


@cache
def _signs(locale: str) -> dict[str, str]:
    """The locale's symbols and names for currencies in use, where they mean only one."""
    from babel.numbers import get_currency_name

    data = babel_locale(locale)
    return _unshared(
        [
            (sign, code)
            for code in set(territory_currencies().values())
            for sign in (data.currency_symbols.get(code, code), *(get_currency_name(code, n, data) for n in (1, 2)))
        ]
    )


@cache
def _home_signs() -> dict[str, str]:
    """Signs such as ₦ and zł, which English lacks. This loads many locales, so it is the last resort."""
    return _unshared([(_home_symbol(code), code) for code in set(territory_currencies().values())])


def _home_symbol(code: str) -> str:
    return str(babel_locale(home_locale(code[:2]) or "en").currency_symbols.get(code, code))


def _unshared(pairs: list[tuple[str, str]]) -> dict[str, str]:
    meanings: dict[str, set[str]] = {}
    for sign, code in pairs:
        meanings.setdefault(_key(sign), set()).add(code)
    return {key: codes.pop() for key, codes in meanings.items() if len(codes) == 1}
