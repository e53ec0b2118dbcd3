"""Finding and replacing secrets."""

import json
import random
import re
from datetime import date
from decimal import Decimal
from urllib.parse import quote

import pytest

from memtest._core import redaction
from memtest._core.redaction import MASK, Redactor, Replacer, numbered_spellings


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("Acme Ltd", "to ACME \n  ltd.", "to *."),
        ("Acme", "Großes ßß  xacmex", "Großes ßß  x*x"),
        ("Straße", "STRASSE 1", "* 1"),
        ("Yılmaz İnce", "YILMAZ ince", "*"),
        ("UK", "duke, uk_1, UK", "duke, *_1, *"),
        ("dact", f"{MASK} dact", "* *"),
        ('Zoë "Z"', json.dumps('Zoë "Z"'), '"*"'),
        ("Zoë Z/1", "?to=" + quote("Zoë Z/1"), "?to=*"),
        ("a\x1bb\ud800", ascii("a\x1bb\ud800"), "'*'"),
        (" ", "a b", "a b"),
    ],
)
def test_a_secret_is_masked_in_any_case_spacing_or_escaping(secret, text, expected):
    assert Redactor(["note"], [secret]).text(text) == expected.replace("*", MASK)


def test_also_adds_secrets_and_leaves_the_first_redactor_as_it_was():
    first = Redactor(["note"], ["Acme"])
    second = first.also([{"note": "Acme Freight", "vendor": "Zenith"}])
    assert second.text("Acme Freight, Acme, Zenith") == f"{MASK}, {MASK}, Zenith"
    assert first.text("Acme Freight") == f"{MASK} Freight"
    assert second.secrets == {"Acme", "Acme Freight"}


def test_data_masks_a_field_whatever_it_holds_and_keeps_the_keys():
    masked = Redactor(["note"], ["text"]).data({"text": ("a text", 1), "inner": {"note": [1]}})
    assert masked == {"text": [f"a {MASK}", 1], "inner": {"note": MASK}}


def test_the_replacer_agrees_with_a_regular_expression():
    chance = random.Random(1)
    for _ in range(300):
        strings = {"".join(chance.choices("ab_ ", k=chance.randint(1, 6))) for _ in range(5)}
        text = "".join(chance.choices("ab_ ", k=40))
        patterns = []
        for string in sorted(strings, key=len, reverse=True):
            patterns.append(string if len(string) >= 4 else rf"(?<![ab]){string}(?![ab])")
        expected = re.sub("|".join(patterns), lambda found: f"<{found[0]}>", text)
        assert Replacer({string: f"<{string}>" for string in strings}).text(text) == expected


def test_the_work_for_one_text_does_not_grow_with_the_number_of_secrets(monkeypatch):
    def folds(count):
        redactor = Redactor(["note"], [f"account {number:05}" for number in range(count)])
        redactor.text("")
        calls = []
        with monkeypatch.context() as patch:
            patch.setattr(redaction, "_fold", lambda text, fold=redaction._fold: calls.append(text) or fold(text))
            assert redactor.also({"note": "Zenith"}).text("Zenith, account 00007") == f"{MASK}, {MASK}"
        return len(calls)

    assert folds(10) == folds(2000)


def test_the_numbering_of_spellings_is_that_of_recording_format_1():
    once = ['É"', r"\u00c9\"", r"É\""]
    twice = [r"\u00c9\"", r"É\"", r"\\u00c9\\\"", r"\\u00c9\\\"", r"\u00c9\\\"", r"É\\\""]
    spellings = list(numbered_spellings(' É" '))
    assert spellings[:9] == spellings[18:] == once + twice
    assert spellings[9] == 'é"'
    assert list(numbered_spellings(Decimal("3500.00"))) == ["3500", "3,500"]
    assert list(numbered_spellings(date(2024, 7, 1))) == ["2024-07-01", "1 July 2024"]
