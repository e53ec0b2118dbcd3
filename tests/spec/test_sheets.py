import io
import random
import zipfile
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from memtest._core.errors import SpecError
from memtest._core.values import Money
from memtest._precedents.precedent_sheets import read_precedents
from memtest._precedents.scope import Scope
from memtest._spec.sheets import compat, delimited, read_rows, workbook
from memtest._spec.text import FILE_NOTES
from memtest._workflows.config import Workflow

KINDS = {"vendor": "text", "limit": "money", "valid_until": "date"}
ROWS = [
    {"vendor": "Müller, Inc", "limit": Money("1234.5", "EUR"), "valid_until": date(2024, 9, 30)},
    {"vendor": "Nova", "limit": Money(20, "EUR")},
]
HEAD = "vendor,limit,valid until\n"
ONE, TWO = '"Müller, Inc",€1234.50,2024-09-30\n', "Nova,€20,\n"
OXFORD = Path(__file__).parents[3] / "shared" / "outside" / "oxford-payments-2017-q4.csv"


@pytest.fixture
def csv(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "rulings.csv").write_bytes(text.encode(encoding))
        return tmp_path / "rulings.csv"

    return save


@pytest.fixture
def xlsx(tmp_path):
    """Saves rows, in which a pair is a value and its number format. `edits` are made to the sheet's XML."""

    def save(*rows, change=lambda book: None, edits=()):
        book, packed = openpyxl.Workbook(), io.BytesIO()
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                made = book.active.cell(number, column, value)
                made.number_format = style or made.number_format
        change(book)
        book.save(packed)
        with zipfile.ZipFile(packed) as source, zipfile.ZipFile(tmp_path / "rulings.xlsx", "w") as target:
            for name in source.namelist():
                data = source.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
                for old, new in edits:
                    data = data.replace(old, new)
                target.writestr(name, data)
        return tmp_path / "rulings.xlsx"

    return save


def read(path, kinds=KINDS, columns=None, locale=None):
    return [row.fields for row in read_rows(path, kinds, columns or {}, locale)]


def refused(action, *arguments, **options):
    with pytest.raises(SpecError) as caught:
        action(*arguments, **options)
    assert all(problem.path and problem.fix for problem in caught.value.problems)
    return [(problem.line, f"{problem.cause} {problem.fix}") for problem in caught.value.problems]


def workflow(**settings):
    return Workflow(agent="a:b", precedent=KINDS, **settings)


@pytest.mark.parametrize(
    "text",
    [
        HEAD + ONE + TWO,
        "Rulings, 2024\n\n" + HEAD + ",,\n" + ONE + "\n" + TWO + "\n\n",
        "VENDOR;Limit;Valid-Until:\nMüller, Inc;1.234,50 €;30.09.2024\nNova;20,00 €;\n",
        "sep=|\nvendor|limit|ValidUntil\nMüller, Inc|€1,234.50|30 Sep 2024\nNova|EUR 20\n",
        "vendor\tlimit (EUR)\tvalid_until\nMüller, Inc\t1234,5\t2024-09-30 14:05\nNova\t20\t\n",
        'id,vendor,currency,limit,valid until\n1, "Müller, Inc" , EUR, 1234.5, 2024-09-30\n2,="Nova",€,20,\n',
        HEAD + ONE + HEAD + TWO,
        HEAD + ONE + TWO + "Total,€1254.50,\n",
        HEAD + ONE + TWO + ",€1254.50,\n",
        HEAD + ONE + "Müller Total,€1234.50,\n" + TWO + "Subtotal,€20,\nGrand total:,€1254.50,\n",
        HEAD + ONE.replace("\n", ",\n") + TWO.replace("\n", ",\n"),
    ],
)
def test_a_csv_file_reads_the_same_however_it_is_laid_out(csv, text):
    assert read(csv(text)) == ROWS


def test_excels_unicode_text_is_read(csv):
    assert read(csv((HEAD + ONE + TWO).replace("\n", "\r\n"), "utf-16")) == ROWS


def test_the_firms_headings_are_mapped_and_other_columns_ignored(csv):
    path = csv("Supplier,Cap,Clerk,limit\nAcme,5,Jo,9\n")
    columns = {"vendor": "supplier", "limit": "Cap", "amount": "Elsewhere"}
    assert read(path, columns=columns, locale="en_GB") == [{"vendor": "Acme", "limit": Money(5, "GBP")}]


@pytest.mark.parametrize("heading", ["Valid untill", "Valid to", "Valid until date", "Until"])
def test_a_near_miss_of_a_field_is_not_dropped_in_silence(csv, heading):
    path = csv(f"vendor,limit,{heading}\nAcme,£5,2024-09-30\n")
    ((_, told),) = refused(read, path)
    assert f'valid_until = "{heading}"' in told
    assert read(path, columns={"valid_until": ""}) == [{"vendor": "Acme", "limit": Money(5, "GBP")}]


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        ("", 1, "empty"),
        ("Acme,£5\nNova,£6\n", 1, "No row has the headings"),
        ("Acme,£5\nvendor,£6\nNova,£7\n", 1, "No row has the headings"),
        ("vendor,limit,Limit\nAcme,£5,£6\n", 1, "Columns B and C"),
        (HEAD + "Acme,£4,000,2024-09-30\n", 2, "more cells"),
        (HEAD + "Acme,£4,500,\n", 2, "more cells"),
        ("vendor,limit,note\nAcme,£4,000\n", 2, "splits"),
        (HEAD + ONE + "Nova,€2", 3, "cut short"),
        (HEAD + '"Acme,£5,\n' + TWO, 2, "quotation mark"),
        (HEAD + "#N/A,£5,\n", 2, 'Row 2, column A ("vendor")'),
        (HEAD + "1.23457E+11,£5,\n", 2, "last digits"),
        (HEAD + "Acme,£5,45565\n", 2, "Format the column as dates"),
        (HEAD + '"Two\nlines",£5,\nNova,five,\n', 4, 'Row 3, column B ("limit")'),
        (HEAD + ONE + "Total,€9,\n" + TWO, 3, "looks like a total"),
        (HEAD + ONE + TWO + "\nPrinted on Monday\n", 5, "note"),
        ("vendor,limit,currency\nAcme,£5,USD\n", 2, "the row's currency is USD"),
        ("vendor;limit\nAcme;€1.234,50\nNova;€1,250\n", 3, "decimal commas"),
    ],
)
def test_a_doubtful_csv_file_is_refused_at_its_line(csv, text, line, told):
    (problem,) = refused(read, csv(text))
    assert problem[0] == line
    assert told in problem[1]


def test_a_mapped_heading_must_be_there(csv):
    ((_, told),) = refused(read, csv("vendor,Expiry date\nAcme,2024-09-30\n"), columns={"valid_until": "Expiry dat"})
    assert 'Did you mean "Expiry date"?' in told


@pytest.mark.parametrize("heading", ["Payee", "merchant"])
def test_a_field_may_have_any_of_several_headings(csv, heading):
    columns = {"vendor": ["Payee", "Merchant"]}
    (taught,) = read_precedents(csv(f"{heading},limit\nAcme,£5\n"), workflow(columns=columns), "Lead")
    assert taught.fields == {"vendor": "Acme", "limit": Money(5, "GBP")}


@pytest.mark.parametrize(
    ("head", "told"), [("Payee,Merchant", "Columns A and B"), ("Firm,Town", 'headed "Payee" or "Merchant"')]
)
def test_exactly_one_of_several_headings_must_be_there(csv, head, told):
    path = csv(f"{head},limit\nAcme,Nova,£5\n")
    assert told in refused(read, path, columns={"vendor": ("Payee", "Merchant")})[0][1]


def test_an_empty_heading_in_a_list_makes_the_column_optional(csv):
    columns = {"valid_until": ("Expiry", "")}
    assert read(csv("vendor,Expiry\nAcme,2024-09-30\n"), columns=columns)[0]["valid_until"] == date(2024, 9, 30)
    assert read(csv("vendor,Date\nAcme,2024-09-30\n"), columns=columns) == [{"vendor": "Acme"}]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Expiry", "2024-06-30"),
        ("Ablauf", "30.06.2024"),
        ("Échéance", "03/04/2024"),
        ("Sunset", "30-Jun-24"),
        ("Last day", '"June 30th, 2024"'),
        ("Ends", "Q2 2024"),
        ("ExpiresOn", "45473"),
        ("Approved through", "30 June 2024"),
    ],
)
def test_an_unread_column_that_may_hold_a_missing_date_is_refused(csv, heading, cell):
    path = csv(f"vendor,limit,{heading}\nNova,£6,never\nAcme,£5,{cell}\n")
    ((line, told),) = refused(read_precedents, path, workflow(), "Lead")
    assert (line, f'valid_until = "{heading}"' in told) == (1, True)
    assert len(read_precedents(path, workflow(columns={"valid_until": ""}), "Lead")) == 2
    assert path not in FILE_NOTES


def test_dates_with_no_heading_in_a_workbook_are_not_dropped(xlsx):
    ((_, told),) = refused(read, xlsx(["vendor", "limit"], ["Acme", "£5", date(2024, 6, 30)]))
    assert "C (no heading)" in told


@pytest.mark.parametrize("cell", ["£4000", "4000", '"4,000.00 EUR"'])
def test_an_unread_column_that_may_hold_a_missing_limit_is_refused(csv, cell):
    ((_, told),) = refused(read, csv(f"Id,vendor,Ceiling\n1,Acme,{cell}\n"), locale="en_GB")
    assert 'limit = "Ceiling"' in told


@pytest.mark.parametrize(
    ("heading", "amount", "code"), [("Devise", "5", "EUR"), ("Curr", "$5", "CAD"), ("In", "5", "€")]
)
def test_an_unread_column_that_would_change_a_currency_is_refused(csv, heading, amount, code):
    path = csv(f"vendor,limit,valid until,{heading}\nNova,6,,GBP\nAcme,{amount},,{code}\n")
    ((_, told),) = refused(read, path, locale="en_GB")
    assert f'"{heading}" may give the currency of "limit"' in told


def test_an_unread_currency_that_contradicts_an_amount_is_noted(csv):
    path = csv("vendor,limit,valid until,Billed in\nAcme,£5,,USD\n")
    assert read(path) == [{"vendor": "Acme", "limit": Money(5, "GBP")}]
    assert '"Billed in" may give the currency' in FILE_NOTES[path][0]


def test_harmless_columns_are_only_noted_and_only_if_a_field_has_no_column(csv):
    extra, cells = "Id,Clerk,Region,Created on,Paid in,Spare", "7,Jo,ALL,2024-01-05,GBP,"
    path = csv(f"vendor,limit,{extra}\nAcme,5,{cells}\n")
    assert read(path, locale="en_GB") == [{"vendor": "Acme", "limit": Money(5, "GBP")}]
    (note,) = FILE_NOTES[path]
    assert 'valid until, and these columns are ignored: "Id", "Clerk", "Region", "Created on" and "Paid in".' in note
    assert read(csv(f"vendor,limit,valid until,{extra}\nAcme,5,,{cells}\n"), locale="en_GB")
    assert path not in FILE_NOTES


def test_an_optional_field_asks_for_no_column(csv):
    path = csv("vendor,limit,Date\nAcme,£5,2024-06-30\n")
    assert len(read_rows(path, KINDS, {}, None, optional=["valid_until"])) == 1


PAID = "Id,vendor,Purpose,limit,valid until\n1,Alder,Rent,£100,2024-09-30\n2,Birch,Legal,£200,2024-09-30\n"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (PAID + "\n,,Total for period,£350,\n", [5]),
        (PAID + ",,Small payments,£50,\n,,Everything,£350,\n", [4, 5]),
        (PAID + "Small payments,,,£50,\n", [4]),
        (PAID + ",Prepared by Finance,,,\n", [4]),
        (PAID + "\n,Printed,,,2024-07-01\n", [5]),
        (PAID + ",Insgesamt,Alle,£300,\n", [4]),
        (PAID + ",,Total for May,£300,\n3,Cedar,Staff,£400,2024-09-30\n", [4]),
        ("vendor,limit\nAlder,£100\nBirch,£200\nQuarter total,£300\n", [4]),
        ("vendor,limit\nAlder,£100\nBirch,£200\nTotal spend,£350\n", [4]),
        ("vendor,limit\nAlder,£100\nBirch,£200\nNumber of rows,2\n", [4]),
        ("vendor,limit\nAlder,£100\nBirch,£200\n,£350\n", [4]),
    ],
)
def test_a_footer_is_refused_by_its_row_number(csv, text, lines):
    problems = refused(read_precedents, csv(text), workflow(locale="en_GB"), "Lead")
    assert [(line, told.split()[:2]) for line, told in problems] == [(line, ["Row", str(line)]) for line in lines]


@pytest.mark.parametrize(
    "last",
    [
        "3,Cedar,Staff,£300,",
        "\n3,Cedar,Staff,£50,",
        "3,Cedar,,£50,",
        "3,,Grant,£50,2024-09-30",
        ",Cedar,Staff,£50,2024-09-30",
        "3,Total Gas Ltd,Balance of account,£50,",
    ],
)
def test_a_last_row_that_only_lacks_a_value_is_taught(csv, last):
    assert len(read_precedents(csv(f"{PAID}{last}\n"), workflow(), "Lead")) == 3


def test_amounts_in_thousands_are_refused(csv):
    ((_, told),) = refused(read, csv("vendor,Cap £000\nAcme,5\n"), columns={"limit": "Cap £000"}, locale="en_GB")
    assert "not written in full" in told


def test_a_column_that_contradicts_the_locale_is_not_misread(csv):
    path = csv(HEAD + "Acme,834.29,\nNova,1.250,\nOrion,5,12/31/2024\n")
    assert [line for line, _ in refused(read, path, locale="de_DE")] == [3, 4]


def test_a_firm_called_total_is_kept(csv):
    rows = read(csv(HEAD + "Acme,£5,2024-09-30\nTotal,£5,2024-09-30\n"))
    assert [row["vendor"] for row in rows] == ["Acme", "Total"]


def test_every_bad_cell_is_named_up_to_a_limit(csv):
    assert len(refused(read, csv(HEAD + "Acme,five,soon\n" * 3))) == 6
    many = refused(read, csv(HEAD + "Acme,five,\n" * 500))
    assert len(many) == 51
    assert "more problems" in many[-1][1]


def test_a_workbook_gives_its_real_dates_numbers_and_rows(xlsx):
    path = xlsx(
        ["Rulings"],
        [],
        [None, "Vendor", "Limit", "Valid until"],
        [None, "Müller, Inc", (1234.5, "#,##0.00\\ [$€-407]"), datetime(2024, 9, 30)],
        [None, "Nova", "€20"],
        [None, "Total", "=SUM(C4:C5)"],
        change=lambda book: book.create_sheet("Cover", 0).append(["vendor"]),
    )
    assert [(row.number, row.fields) for row in read_rows(path, KINDS, {}, None)] == [(4, ROWS[0]), (5, ROWS[1])]


@pytest.mark.parametrize(
    ("style", "currency"),
    [
        ("General", "GBP"),
        ("#,##0.00_);[Red](#,##0.00)", "GBP"),
        ("[$-409]#,##0.00", "GBP"),
        ("[$₹-4009]\\ #,##0.00", "INR"),
        ('[>=100000]"Rs."##\\,##\\,##0;"Rs."##,##0', "INR"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "USD"),
        ("[$$-1009]#,##0.00", "CAD"),
        ("[$$-4809]#,##0.00", "SGD"),
        ("[$$-3C09]#,##0.00", "HKD"),
        ("[$$-2009]#,##0.00", "JMD"),
        ("[$$-380A]#,##0.00", "UYU"),
        ("[$Rs.-849]#,##0.00", "LKR"),
        ("[$Rs-846]#,##0.00", "PKR"),
        ("[$€-2]#,##0.00", "EUR"),
        (openpyxl.styles.numbers.BUILTIN_FORMATS[44], "GBP"),
        ("#,##0.00\\ [$CHF]", "CHF"),
        ("\\€#,##0", "EUR"),
    ],
)
def test_a_cells_format_gives_its_currency(xlsx, style, currency):
    assert read(xlsx(["limit"], [(0.1 + 0.2, style)]), locale="en_GB") == [{"limit": Money("0.3", currency)}]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (90, "0\\%", "90%"),
        (90, '0"%"', "90%"),
        (0.9, "0.0%_)", "90%"),
        (0.9, "0%;[Red]-0%", "90%"),
        (123, '"V-"00000', "V-00123"),
        (1234567, "\\V000", "V1234567"),
        (21341234, "00000\\-0000", "02134-1234"),
        (7, '"No. "General', "No. 7"),
        (2.5, '0.00 "kg"', "2.5 kg"),
        (1234, "#,##0_);(#,##0)", "1234"),
        (0, "#", "0"),
        (12, "@", "12"),
    ],
)
def test_a_number_in_a_column_of_text_has_what_its_format_adds(xlsx, value, style, shown):
    assert read(xlsx(["vendor"], [(value, style)])) == [{"vendor": shown}]


@pytest.mark.parametrize(
    ("heading", "style", "told"),
    [
        ("vendor", '#,##0,"K"', "shown differently"),
        ("vendor", "[<=9999999]###-####;(###) ###-####", "shown differently"),
        ("limit", "[$$-2409]#,##0", "a country that memtest does not know"),
    ],
)
def test_a_format_that_cannot_be_followed_is_refused(xlsx, heading, style, told):
    assert told in refused(read, xlsx([heading], [(5000, style)]), locale="en_US")[0][1]


def test_a_workbook_saved_as_strict_open_xml_is_read(xlsx):
    edits = [
        (b"http://schemas.openxmlformats.org/%s/2006/" % name, b"http://purl.oclc.org/ooxml/%s/" % name)
        for name in (b"spreadsheetml", b"officeDocument")
    ]
    edits += [(b"<workbook ", b'<workbook conformance="strict" '), (b't="n"><v>45565<', b't="d"><v>2024-09-30<')]
    assert read(xlsx(list(KINDS), ["Müller, Inc", "€1234.50", date(2024, 9, 30)], edits=edits)) == ROWS[:1]


def test_other_types_are_read_from_a_workbook(xlsx):
    kinds = {"code": "text", "share": "number", "urgent": "yes/no", "tier": ("Gold", "1")}
    path = xlsx(list(kinds), [(123, "00000"), (0.9, "0%"), True, "gold"], [4.0, "5%", "no", 1])
    assert read(path, kinds) == [
        {"code": "00123", "share": Decimal("0.9"), "urgent": True, "tier": "Gold"},
        {"code": "4", "share": Decimal("0.05"), "urgent": False, "tier": "1"},
    ]


def test_a_formula_gives_its_saved_result(xlsx):
    edits = [(b"<f>2+3</f><v></v>", b"<f>2+3</f><v>5</v>"), (b'<c r="C2">', b'<c r="C2" t="str">')]
    path = xlsx(list(KINDS), ["Acme", "=2+3", '=""'], edits=edits)
    assert read(path, locale="en_GB") == [{"vendor": "Acme", "limit": Money(5, "GBP")}]


@pytest.mark.parametrize(
    ("row", "edits", "told"),
    [
        (["Acme", "£5", "=TODAY()"], [], "never saved"),
        (["Acme", ("=2+3", "£0")], [(b"<v></v>", b"<v>0</v>")], "never saved"),
        (["#REF!", "£5"], [], "#REF!"),
        (["Acme", 5], [], "no currency"),
        (["Acme", date(2024, 4, 3)], [], "is a date in Excel"),
        (["Acme", "£5", 45565], [], "is a number in Excel"),
    ],
)
def test_a_bad_cell_of_a_workbook_is_named(xlsx, row, edits, told):
    ((line, message),) = refused(read, xlsx(list(KINDS), row, edits=edits))
    assert line == 2
    assert message.startswith("Row 2, column")
    assert told in message


def test_a_merged_cell_holds_for_each_of_its_rows(xlsx):
    rows = list(KINDS), ["Acme", "£5", date(2024, 9, 30)], ["Nova", "£6"]
    path = xlsx(*rows, change=lambda book: book.active.merge_cells("C2:C3"))
    assert [row["valid_until"] for row in read(path)] == [date(2024, 9, 30)] * 2


def test_a_wrongly_stated_size_loses_no_row(xlsx):
    assert len(read(xlsx(["vendor"], ["Acme"], ["Nova"], edits=[(b'ref="A1:A3"', b'ref="A1:A2"')]))) == 2


def test_two_sheets_of_data_are_refused_unless_one_is_hidden(xlsx):
    rows = list(KINDS), ["Acme", "£5"]
    ((_, told),) = refused(read, xlsx(*rows, change=lambda book: book.copy_worksheet(book.active)))
    assert '"Sheet" and "Sheet Copy"' in told
    path = xlsx(*rows, change=lambda book: setattr(book.copy_worksheet(book.active), "sheet_state", "hidden"))
    assert len(read(path)) == 1


def test_a_damaged_or_old_workbook_is_refused(xlsx):
    path = xlsx(["vendor"], ["Acme"])
    for data, told in [(path.read_bytes()[:900], "damaged"), (b"\xd0\xcf\x11\xe0", "old Excel file")]:
        path.write_bytes(data)
        assert told in refused(read, path)[0][1]


def test_files_past_the_limits_are_refused(csv, xlsx, monkeypatch):
    monkeypatch.setattr(delimited, "DATA_ROWS", 10)
    monkeypatch.setattr(workbook, "DATA_ROWS", 10)
    assert "rows, the limit" in refused(read, csv(HEAD + TWO * 70))[0][1]
    path = xlsx(["vendor"], *[["Acme"]] * 70)
    assert "rows, the limit" in refused(read, path)[0][1]
    monkeypatch.setattr(workbook, "XLSX_UNPACKED_BYTES", 1000)
    assert "unpacks" in refused(read, path)[0][1]


def test_any_edit_of_a_csv_file_is_read_or_refused_with_a_line(csv):
    dice = random.Random(3)
    for _ in range(300):
        text = list(HEAD + ONE + TWO + "Total,€1254.50,\n")
        for _ in range(dice.randint(1, 4)):
            text[dice.randrange(len(text))] = dice.choice([*',;"\n\t 0.=', "", "sep=", "limit"])
        try:
            lines = [row.number for row in read_rows(csv("".join(text)), KINDS, {}, None)]
        except SpecError as error:
            lines = [problem.line for problem in error.problems]
        assert all(1 <= line <= text.count("\n") + 5 for line in lines)


def test_a_precedent_is_named_by_its_column_or_else_its_row(csv):
    taught = read_precedents(csv("Name,vendor\nQ3  freight,Acme\n,Nova\n"), workflow(), "Lead")
    assert [(each.name, each.by, each.fields) for each in taught] == [
        ("Q3 freight", "Lead", {"vendor": "Acme"}),
        ("rulings row 3", "Lead", {"vendor": "Nova"}),
    ]


def test_a_repeated_name_is_refused(csv):
    ((line, told),) = refused(read_precedents, csv("name,vendor\nQ3,Acme\nq3,Nova\n"), workflow(), "Lead")
    assert line == 3
    assert "also names row 2" in told


def test_a_name_column_full_of_repeats_is_one_mistake(csv):
    path = csv("Batch,Ref,vendor\n" + "".join(f"May,R{number},Acme\n" for number in range(20)))
    ((_, told),) = refused(read_precedents, path, workflow(columns={"name": "Batch"}), "Lead")
    assert "19 rows repeat a name" in told


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        (HEAD + ONE + ",£5,2024-09-30\n", 3, 'Row 3, column A ("vendor"): The cell is empty'),
        ("vendor,valid until\nAcme,\n", 1, "No column holds limit"),
        (HEAD, 1, "no precedents"),
    ],
)
def test_precedents_must_have_what_the_scope_needs(csv, text, line, told):
    scope = Scope(same=("vendor",), at_most={"amount": "limit"}, grants={"decision": "approved"})
    (problem,) = refused(read_precedents, csv(text), workflow(scope=scope), "Lead")
    assert problem[0] == line
    assert told in problem[1]


def test_a_published_list_of_payments_keeps_its_refunds_and_its_rows_with_no_payee(csv):
    text = (
        "Body,Trans No,Paid Date,Supplier Name,Amount,Purpose\r\n"
        'Town,101,03/10/2017,Alder Ltd,"1,200.00",Rent\r\n'
        "Town,102,04/11/2017,,650.00,Grant\r\n"
        "Town,103,05/12/2017,Birch & Co,-75.50,Refund\r\n"
    )
    columns = {"name": "Trans No", "vendor": "Supplier Name", "limit": "Amount", "valid_until": "Paid Date"}
    taught = read_precedents(csv(text), workflow(locale="en_GB", columns=columns), "Lead")
    assert {each.name: each.fields for each in taught} == {
        "101": {"vendor": "Alder Ltd", "limit": Money(1200, "GBP"), "valid_until": date(2017, 10, 3)},
        "102": {"limit": Money(650, "GBP"), "valid_until": date(2017, 11, 4)},
        "103": {"vendor": "Birch & Co", "limit": Money("-75.5", "GBP"), "valid_until": date(2017, 12, 5)},
    }


def test_openpyxl_still_tells_where_each_sheet_is_stored(xlsx):
    path = xlsx([111], change=lambda book: book.create_sheet("Second").append([222]))
    with closing(openpyxl.load_workbook(path, read_only=True)) as book, zipfile.ZipFile(path) as archive:
        first, second = (archive.read(compat.worksheet_part(sheet)) for sheet in book.worksheets)
    assert (b"<v>111</v>" in first, b"<v>222</v>" in second) == (True, True)


@pytest.mark.skipif(not OXFORD.exists(), reason="Oxford City Council's payments file is not beside the project")
def test_a_councils_payments_load_as_published():
    columns = {"name": "Trans No", "vendor": "Supplier Name", "limit": "Amount", "valid_until": "Paid Date"}
    taught = read_precedents(OXFORD, workflow(locale="en_GB", columns=columns), "Lead")
    assert len(taught) == 2788
    assert sum("vendor" not in each.fields for each in taught) == 69
    assert sum(each.fields["limit"].amount < 0 for each in taught) == 3
    assert {each.fields["limit"].currency for each in taught} == {"GBP"}
    assert {each.fields["valid_until"].month for each in taught} == {10, 11, 12}
