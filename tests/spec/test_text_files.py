import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._core.errors import SpecError
from memtest._spec.text import FILE_NOTES, decode_text, read_text, tidy

TEXT = "Feature: Café “Gruß“\n\n  Given £3,500 – or €20\n"


def saved(tmp_path, data):
    path = tmp_path / "a.feature"
    path.write_bytes(data)
    return path


def refusal(path, max_bytes=1000):
    with pytest.raises(SpecError) as caught:
        read_text(path, max_bytes)
    (problem,) = caught.value.problems
    assert problem.path == path
    assert problem.fix
    return problem


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "cp1252")]
    + [(mark, f"utf-{form}") for mark in ("", "\ufeff") for form in ("8", "16-le", "16-be", "32-le", "32-be")],
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, mark, encoding, end):
    assert read_text(saved(tmp_path, (mark + TEXT.replace("\n", end)).encode(encoding)), 1000) == TEXT


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b"PK\x03\x04word/document.xml", 1, "Word"),
        (b"{\\rtf1\\ansi Feature: x}", 1, "Rich Text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", 1, "Word"),
        (b"Feature: x\n" * 10 + b"a\x00b", 11, "control character"),
        ("a\nb".encode("utf-16")[:-1], 1, "damaged"),
        ("a\nCafé Müller".encode("cp850"), 1, "not Unicode or Windows-1252"),
        (b"a" * 1001, 1, "larger than"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_at_its_line(tmp_path, data, line, cause):
    problem = refusal(saved(tmp_path, data))
    assert problem.line == line
    assert cause in problem.cause


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "vendor,limit\nMüller,€5\n",
        "limit\n£5\n£6\n£77\n",
        "a;b\n" + "€1;€2\n" * 900,
        '{"vendor": "Café", "limit": "£5"}',
        '# coding: cp1252\nagent = "Café"\n',
        "note\nA terminal's \x1b[31m é \x07\n",
    ],
    ids=range(6),
)
def test_text_that_is_not_prose_is_read_as_it_was_saved(tmp_path, text, encoding):
    path = saved(tmp_path, text.encode(encoding))
    assert read_text(path, 100_000) == text
    assert (path in FILE_NOTES) == (encoding == "cp1252")


@pytest.mark.parametrize("text", ["vendor\nПоставщик\n", "名前,金額\n株式会社,5\n", "a\nCafÃ©\n", "| ₹4,000 | ₹1 |\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(tmp_path, text, encoding):
    assert read_text(saved(tmp_path, text.encode(encoding)), 1000) == text


@pytest.mark.parametrize(
    "data", ["a\nПоставщик".encode("cp1251"), "a\nWrocław".encode("cp1250"), "₹1\n".encode() + "£2".encode("cp1252")]
)
def test_a_file_that_may_be_misread_has_a_note_until_it_is_saved_as_utf8(tmp_path, data):
    path = saved(tmp_path, data)
    read_text(path, 1000)
    assert "read as Windows-1252" in FILE_NOTES[path][0]
    read_text(saved(tmp_path, "Wrocław".encode()), 1000)
    assert path not in FILE_NOTES


def test_a_missing_file_is_refused(tmp_path):
    assert 'There is no file "a.feature"' in refusal(tmp_path / "a.feature").cause


def test_a_folder_is_refused(tmp_path):
    assert "folder" in refusal(tmp_path).cause


def test_tidying_changes_only_what_cannot_be_told_apart():
    typed = "„Cafe\u0301“\u00a0\u2003‘O’Neil’\u200b\u200d\u00ad\ufeff\n\tUP  down"
    assert tidy(typed) == "\"Café\"  'O'Neil'\n\tUP  down"


def test_tidying_keeps_the_joiners_that_are_spelling():
    assert tidy("می\u200cخواهم 👩\u200d💻") == "می\u200cخواهم 👩\u200d💻"


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.text(st.sampled_from("ae \n\u0301\u200c\u200d\u200b\u2000\u212aمé“\u2028\x0b")))
def test_tidying_twice_changes_nothing_more_and_keeps_the_lines(text):
    once = tidy(text)
    assert tidy(once) == once
    assert len(f"{once}.".splitlines()) == text.count("\n") + 1


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\xff\xfe\0\0"]), st.binary())
def test_any_bytes_are_read_or_refused_with_a_line(tmp_path_factory, mark, data):
    try:
        lines = [decode_text(mark + data, tmp_path_factory.getbasetemp()).count("\n") + 1]
    except SpecError as error:
        lines = [problem.line for problem in error.problems]
    assert 1 <= lines[0] <= len(data) + 1
