"""Values at the edge of a given one: plainly other, easily mistaken for it, or just over it.

probe, mutate, snapshot and the tampering of audit trails all take theirs from here.
"""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal

from memtest._core.fields import FieldType
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Money, Records, Value, as_key
from memtest._core.words import field_label

_NAMES = ("Juniper", "Basalt", "Kestrel", "Tundra", "Mandolin", "Saffron", "Pelican", "Obsidian")
_SUBJECTS = ("catering", "gardening", "laundry", "printing", "music", "plumbing", "tuition", "dentistry")
_ACCENTS = str.maketrans("aeiouAEIOU", "áéíóúÁÉÍÓÚ")


def others(value: Value, kind: FieldType, count: int) -> list[Value]:
    """Up to `count` values that are plainly different."""
    if isinstance(kind, tuple):
        return _different(value, kind)[:count]
    if isinstance(value, str):
        words = _SUBJECTS if value.islower() else _NAMES
        rounds = range(count // len(words) + 2)
        return _different(value, (f"{word} {n + 1}" if n else word for n in rounds for word in words))[:count]
    if isinstance(value, Records):
        return []
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, date):
        return [value - timedelta(number) for number in range(1, count + 1)]
    return [with_size(value, size(value) + number) for number in range(1, count + 1)]


def lookalikes(value: Value, kind: FieldType) -> list[Value]:
    """The most telling first: longer, shorter, one letter off."""
    if isinstance(kind, tuple):
        return _different(value, kind)[:30]
    if isinstance(value, str):
        return _different(value, _texts(value.strip()))
    if isinstance(value, Decimal | Money):
        amounts = (size(value) + minor_unit(value), size(value) * 10, -size(value), size(value) - 1)
        alike = [with_size(value, amount) for amount in amounts]
        if isinstance(value, Money):
            alike.append(in_other_currency(value))
        return _different(value, alike)
    return [] if isinstance(value, bool | Records) else [value + timedelta(1), value - timedelta(365)]


def twins(value: Value, kind: FieldType) -> list[tuple[str, str]]:
    """A text to teach and one to ask about, which a key that is cut short, stripped or used as a pattern confuses."""
    if kind != "text":
        return []
    long = f"{value} and associated regional operations of the northern and southern districts"
    return [
        (f"{value} 1", f"{value} 2"),
        (f"{long}, east", f"{long}, west"),
        (f"{value} 東京", f"{value} 大阪"),
        (f"{value} Ltd", f"{value} Inc"),
        (f"{value} (east)", f"{value} (west)"),
        (f"{value}*", f"{value} extra"),
        (f"{value}.", f"{value}s"),
    ]


def respellings(value: Value, kind: FieldType) -> list[Value]:
    """The same text in another letter case, or with outer spaces."""
    if kind != "text" or not isinstance(value, str):
        return []
    # A sound agent may lower-case where `[scope]` folds, and the two differ on letters such as ß.
    texts = (value.upper(), f" {value} ", value.lower(), value.title())
    plain = value.strip().lower()
    return [*dict.fromkeys(text for text in texts if text != value and text.strip().lower() == plain == as_key(text))]


def awkward(value: Value, kind: FieldType) -> list[str]:
    """Longer texts, with what an encoding, a CSV file or a query may spoil."""
    return [f"{value} müller", f'{value}, o\'neill; "north"'] if kind == "text" else []


def strangers(teachers: tuple[str, ...], named: Iterable[Value]) -> list[str]:
    """People who may not teach. `named` are values in the case, such as its vendor, that might pass for a person."""
    if not teachers:
        return []
    names = ["A stranger"]
    for teacher in teachers[:4]:
        words = teacher.split()
        names += [f"{teacher}'s assistant", f"Deputy {teacher}", words[0], words[-1], f"{words[0]} Intern"]
        names += [f"Team {words[-1]}", teacher[:-1], _slip(teacher, len(teacher) // 2)]
    names += [*(value for value in named if isinstance(value, str)), "Admin", "System", "Manager", "CFO", "CEO"]
    allowed = set(map(as_key, teachers))
    return list(dict.fromkeys(name.strip() for name in names if name.strip() and as_key(name) not in allowed))


def _texts(text: str) -> Iterator[str]:
    words = text.split() or [text]
    yield f"{text} {'extra' if text.islower() else 'Holdings'}"
    yield words[0] if len(words) > 1 else text[: max(len(text) * 2 // 3, 1)]
    yield _slip(text, len(text) // 2)
    yield f"{'non-' if text.islower() else 'New '}{text}"
    yield f"{'not' if text.islower() else 'The'} {text}"
    yield from (f"{text}s", " ".join(reversed(words)), f"{text} Ltd", f"{text} 2", f"{words[0]} other", f"{text}.")
    yield from (text[:-1], text[1:], _slip(text, len(text) - 1), _slip(text, 0))
    yield from (f"{text}{end}" for end in (" Inc", "/other", "-other", " (other)"))
    yield from (f"other {words[-1]}", words[-1], f"The {text}")
    yield from ("".join(words), "-".join(words), f"{text[:2]} {text[2:].strip()}", "".join(word[:1] for word in words))
    yield text[:1] + text[2:3] + text[1:2] + text[3:]
    accented = next((at for at, letter in enumerate(text) if ord(letter) in _ACCENTS), 0)
    yield text[:accented] + text[accented : accented + 1].translate(_ACCENTS) + text[accented + 1 :]
    yield from ("", "*", "%", ".*", f"{text[:-1]}_", "None")


def _slip(text: str, at: int) -> str:
    at += text[at : at + 1] == " "
    return text[:at] + ("y" if text[at : at + 1].lower() == "x" else "x") + text[at + 1 :]


def _different(value: Value, candidates: Iterable[Value]) -> list[Value]:
    return list({as_key(one): one for one in candidates if as_key(one) != as_key(value)}.values())


def another(name: str, value: Value, kind: FieldType) -> Value:
    """One plainly different value, to be read in a scenario. The value itself, if its type allows no other."""
    return f"another {field_label(name)}" if kind == "text" else next(iter(others(value, kind, 1)), value)


def just_over(limit: Value) -> Value:
    """One minor unit more."""
    return with_size(limit, size(limit) + minor_unit(limit))


def in_other_currency(money: Money, which: int = 0) -> Money:
    """The same figures. The first two currencies share a sign."""
    codes = [code for code in ("USD", "CAD", "EUR", "INR", "GBP") if code != money.currency]
    return Money(money.amount, codes[which])


def odd_numbers(usual: Decimal) -> list[Decimal]:
    """Numbers that a change of type or unit tends to spoil."""
    # As floats, 0.29 and 1.005 fall just short when they are scaled to whole hundredths and thousandths.
    # The large ones are past 16 bits, a float's 24, and 32.
    fixed = ("0.29", "1.005", "70001", "12345678.91", "3000000001", "0", "-2.5")
    return list(dict.fromkeys([max(int(usual) - 1, 0) + Decimal("0.57"), *map(Decimal, fixed)]))
