import datetime
import decimal
import random
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from freezegun import freeze_time

from memtest._core.errors import SpecError
from memtest._core.values import Money
from memtest._spec.values import read_value, read_zone, write_value
from memtest._spec.values.locales import read_locale, territory_currencies

LOCALES = [None, "en", "en_GB", "en_US", "en_IN", "en_CA", "en_ZA", "de_DE", "de_CH", "fr_FR", "es_MX", "pt_BR"]
LOCALES += ["sv_SE", "ja_JP", "zh_CN", "ar_EG", "en_PK"]


def refusal(text, kind, locale=None):
    with pytest.raises(SpecError) as caught:
        read_value(text, kind, locale)
    (problem,) = caught.value.problems
    assert problem.at == text.strip()
    assert problem.cause.endswith(".")
    assert problem.fix.endswith((".", "?"))
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "locale", "meant"),
    [
        ("₹1,20,000", None, "120000 INR"),
        ("Rs. 3,500", None, "3500 INR"),
        ("Rs.500/-", None, "500 INR"),
        ("Rs. .50", None, "0.5 INR"),
        ("Rs 3,500", "en_PK", "3500 PKR"),
        ("inr 3500", None, "3500 INR"),
        ("₹३,५००", None, "3500 INR"),
        ("4,000 GBP", None, "4000 GBP"),
        ("£.50", None, "0.5 GBP"),
        ("1.234,50 €", None, "1234.5 EUR"),
        ("1.234,50 €", "en_GB", "1234.5 EUR"),
        ("1\u202f234,50\xa0€", None, "1234.5 EUR"),
        ("12,50 €", None, "12.5 EUR"),
        ("500,- €", None, "500 EUR"),
        ("€3,500", None, "3500 EUR"),
        ("€1.234", "de_DE", "1234 EUR"),
        ("€1.234", "en_IE", "1.234 EUR"),
        ("KWD 1.234", None, "1.234 KWD"),
        ("CHF 1’234.50", None, "1234.5 CHF"),
        ("(500.00)", "en_GB", "-500 GBP"),
        ("(£500.00)", None, "-500 GBP"),
        ("$ (500.00)", None, "-500 USD"),
        ("-₹3,500", None, "-3500 INR"),
        ("₹−3,500", None, "-3500 INR"),
        ("500.00- EUR", None, "-500 EUR"),
        ("$3,500", None, "3500 USD"),
        ("$3,500", "en_GB", "3500 USD"),
        ("$3,500", "en_AU", "3500 AUD"),
        ("$3,500", "es_MX", "3500 MXN"),
        ("US$3,500", "en_AU", "3500 USD"),
        ("$3,500 CAD", None, "3500 CAD"),
        ("CAD $3,500", None, "3500 CAD"),
        ("500 euros", None, "500 EUR"),
        ("500 kr", "sv_SE", "500 SEK"),
        ("3500", "en_IN", "3500 INR"),
    ],
)
def test_money_is_read_as_people_write_it(text, locale, meant):
    assert read_value(text, "money", locale) == Money(*meant.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("€1.234", "ambiguous"),
        ("£3,50", "does not mark thousands"),
        ("£3,5000", "does not mark thousands"),
        ("£1,23,4", "wrong places"),
        ("£1,234.567.8", "wrong places"),
        ("£12 34", "wrong places"),
        ("3500", "no currency"),
        ("(500.00)", "no currency"),
        ("£5 USD", "two currencies"),
        ("£3.5k", '"k" does not name'),
        ("500 kr", '"kr" does not name'),
        ("-(£5)", "negative"),
        ("£5-£10", "not an amount"),
        ("?3,500", "lost its currency sign"),
        ("", "An empty value"),
    ],
)
def test_doubtful_money_is_refused_with_the_cause(text, cause):
    assert cause in refusal(text, "money")


def test_a_language_without_a_country_gives_no_currency():
    assert "no currency" in refusal("3500", "money", "en")


@pytest.mark.parametrize(
    ("text", "locale", "meant"),
    [
        ("90%", None, "0.9"),
        ("12,5 %", "de_DE", "0.125"),
        ("1,200", None, "1200"),
        ("1,200", "de_DE", "1.2"),
        ("1.200", "de_DE", "1200"),
        ("0.905", "de_DE", "0.905"),
        ("0,9", None, "0.9"),
        (".5", None, "0.5"),
        ("(30)", None, "-30"),
        ("1e-3", None, "0.001"),
        ("12,34,567", None, "1234567"),
    ],
)
def test_numbers_are_read_as_people_write_them(text, locale, meant):
    assert read_value(text, "number", locale) == Decimal(meant)


@pytest.mark.parametrize("text", ["NaN", "inf", "1_000", "1,5", "1,2,3", "--1", "½", "2²", "£5", "1e999", "9" * 500])
def test_what_is_not_plainly_a_number_is_refused(text):
    assert text[:60] in refusal(text, "number")


def test_the_callers_decimal_precision_rounds_nothing():
    with decimal.localcontext(prec=2):
        assert read_value("-£1,234.57", "money", None).amount == Decimal("-1234.57")
        assert read_value("-12.375%", "number", None) == Decimal("-0.12375")


@pytest.mark.parametrize(
    ("text", "locale"),
    [
        *[(text, None) for text in ("30 September 2024", "September 30th, 2024", "the 30th of Sept. 2024")],
        *[(text, None) for text in ("2024-09-30", "2024/9/30", "20240930", "30-Sep-2024", "30SEP2024", "30-Sep-24")],
        *[(text, None) for text in ("Monday, 30 September 2024", "30/09/2024", "9/30/2024", "2024年9月30日")],
        *[(text, None) for text in ("2024-09-30T00:00:00Z", "9/30/2024 12:00 AM")],
        ("30/09/24", "en_GB"),
        ("24/09/30", "ja_JP"),
        ("Montag, 30. September 2024", "de_DE"),
        ("30 de septiembre de 2024", "es_MX"),
        ("30 sept. 2024", "fr_FR"),
        ("30 septembre 2024", "fr_FR"),
    ],
)
def test_dates_are_read_in_the_usual_spellings(text, locale):
    assert read_value(text, "date", locale) == date(2024, 9, 30)


def test_an_english_month_is_read_under_any_locale():
    assert read_value("15 Mar 2024", "date", "fr_FR") == date(2024, 3, 15)


def test_the_locale_settles_the_order_of_day_and_month():
    assert read_value("03/04/2024", "date", "en_GB") == date(2024, 4, 3)
    assert read_value("03/04/2024", "date", "en_US") == date(2024, 3, 4)


@pytest.mark.parametrize(
    ("text", "locale", "cause"),
    [
        ("03/04/2024", None, "3 April 2024 or 4 March 2024"),
        ("03/04/2024", "ja_JP", "ambiguous"),
        ("12/31/2024", "en_GB", "puts the day first"),
        ("30/09/24", None, "which number is the year"),
        ("31-Dec-99", None, "century"),
        ("Q3", "en_GB", "period"),
        ("Q3 2024", None, "period"),
        ("15 July", None, "lacks"),
        ("July 2024", None, "lacks"),
        ("31 September 2024", None, "impossible"),
        ("29/02/2023", "en_GB", "impossible"),
        ("2024-13-01", None, "impossible"),
        ("Tuesday 30 September 2024", None, "is a Monday"),
        ("30 Septmber 2024", None, 'Did you mean "September"?'),
        ("30 September 2024 09:00", None, "time of day"),
        ("tomorrow", None, "not a date"),
        ("1 to 30 September 2024", None, "not a date"),
    ],
)
def test_a_doubtful_date_is_refused_with_the_cause(text, locale, cause):
    assert cause in refusal(text, "date", locale)


@pytest.mark.slow
def test_a_date_read_under_a_frozen_clock_is_a_real_date():
    real = [datetime.date]
    with freeze_time("2090-01-01"):
        day = read_value("7-Sept-11", "date", None)
    assert (type(day), day) == (real[0], date(2011, 9, 7))


@pytest.mark.slow
def test_a_sign_that_english_lacks_is_found_in_its_own_country():
    assert read_value("12,50 zł", "money", None) == Money("12.5", "PLN")


@pytest.mark.slow
def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, memtest._spec.config, memtest._spec.sheets; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"babel", "dateutil", "openpyxl"} & set(loaded)


def test_words_come_back_as_declared_and_text_as_it_is():
    assert read_value(" on  HOLD", ("approved", "On hold"), None) == "On hold"
    assert read_value(" £5 ", "text", None) == " £5 "
    assert [read_value(text, "yes/no", None) for text in ("Yes", "FALSE")] == [True, False]
    assert 'Did you mean "approved"?' in refusal("aproved", ("approved", "flagged"))
    assert "neither" in refusal("maybe", "yes/no")


def test_values_are_written_naturally():
    assert write_value(Money(3500, "INR"), None) == "₹3,500"
    assert write_value(Money(120000, "INR"), "en_IN") == "₹1,20,000"
    assert write_value(Money("-1234.5", "EUR"), "de_DE") == "-1.234,50 €"
    assert write_value(Money(5, "USD"), "en_CA") == "USD 5"
    assert write_value(date(2024, 7, 15), "en_US") == "15 July 2024"
    assert write_value(True, None) == "yes"


@pytest.mark.parametrize("locale", LOCALES)
def test_written_values_read_back_equal(locale):
    dice = random.Random(str(locale))
    currencies = sorted(set(territory_currencies().values()))
    for currency in currencies:
        number = Decimal(f"{dice.choice('+-')}{dice.randrange(10 ** dice.randint(1, 32))}E{dice.randint(-5, 1)}")
        small = Decimal(dice.randrange(1000, 999_999)) / dice.choice([1, 1000])
        day = date.fromordinal(dice.randint(1, date.max.toordinal()))
        values = [(Money(number, currency), "money"), (Money(small, currency), "money"), (day, "date")]
        for value, kind in [*values, (number, "number"), (small, "number")]:
            assert read_value(write_value(value, locale), kind, locale) == value


@pytest.mark.parametrize("kind", ["money", "number", "date", "yes/no", ("a", "b")])
def test_any_text_is_read_or_refused(kind):
    dice = random.Random(1)
    pieces = [*"0123456789.,-/ ()'%:+e$£€\n\x00", "2024", "000", "July", "Mon", "Rs.", "INR", "th", "٣", "9" * 30]
    for _ in range(1500):
        text, locale = "".join(dice.choices(pieces, k=dice.randint(0, 7))), dice.choice(LOCALES[:9])
        try:
            value = read_value(text, kind, locale)
        except SpecError:
            continue
        assert read_value(write_value(value, locale), kind, locale) == value


def test_zones_come_back_in_their_proper_spelling():
    assert [read_zone(text) for text in ("asia/KOLKATA", "utc", "America/New York")] == [
        "Asia/Kolkata",
        "UTC",
        "America/New_York",
    ]


@pytest.mark.parametrize(("text", "fix"), [("London", "Europe/London"), ("Asia/Kolkatta", "mean"), ("../x", "region")])
def test_an_unknown_zone_gets_a_suggestion(text, fix):
    with pytest.raises(SpecError, match=fix):
        read_zone(text)


def test_a_locale_of_an_unknown_country_is_not_taken_for_another():
    assert read_locale("en-gb") == "en_GB"
    with pytest.raises(SpecError, match="not a locale"):
        read_locale("en_ZZ")


@pytest.mark.parametrize("text", ["C$500", "S$500", "500 francs", "500 pesos", "five dollars", "$4m"])
def test_a_spec_may_not_use_what_is_only_guessed_at_in_running_text(text):
    with pytest.raises(SpecError):
        read_value(text, "money", None)
