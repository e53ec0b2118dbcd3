import random
import re
import tomllib
from datetime import date
from pathlib import Path

import jsonschema
import pytest
from pydantic import field_validator

from memtest._core.errors import SpecError
from memtest._core.section import Section
from memtest._workflows.config import Workflow, config_schema, load_workflow
from memtest._workflows.files import find_config

SOUND = """\
agent = "agents.payables:Payables"
today = "15 July 2024"
redact = ["note"]

[fields]
vendor = "text"
amount = "money"
note = "text"

[precedent]
vendor = "text"
limit = "money"
valid_until = "date"

[answer]
decision = ["approved", "flagged"]

[scope]
same = [
  "vendor",  # a comment with ] and "
]
at_most = { amount = "limit" }
until = "valid_until"
taught_by = ["Zoë O'Neil"]
grants = { decision = "approved" }

[gate]
major = "95%"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "memtest.toml").write_bytes(text.encode(encoding))
        return load_workflow(tmp_path / "memtest.toml")

    return load


def problems(load, text):
    with pytest.raises(SpecError) as caught:
        load(text)
    return caught.value.problems


def test_a_sound_file_gives_its_workflow(load, tmp_path):
    workflow = load(SOUND)
    assert (workflow.today, workflow.folder, workflow.gate.major) == (date(2024, 7, 15), tmp_path, 0.95)
    assert workflow.answer == {"decision": ("approved", "flagged")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_by_word_reads_the_same(load, encoding):
    typed = re.sub('"([^"\n]*)"', r"“\1”", SOUND).replace("'", "’").replace(" = ", "\xa0= ").replace("\n", "\r\n")
    assert load(typed, encoding) == load(SOUND)


def test_curly_quotes_inside_a_text_do_not_end_it(load):
    assert load(SOUND.replace("Zoë O'Neil", "The “boss”")).scope.taught_by == ('The "boss"',)


def test_names_come_back_in_their_declared_spelling(load):
    typed = SOUND.replace('= "valid_until"', '= "Valid until"').replace('["note"]', '["NOTE"]')
    typed = typed.replace('{ decision = "approved"', '{ Decision = "Approved"').replace('"money"', '"Money"')
    assert load(typed.replace('{ amount = "limit"', '{ Amount = "Limit"')) == load(SOUND)


@pytest.mark.parametrize("today", ["2024-04-03", '"2024-04-03"', '"April 3rd, 2024"', '"03/04/2024"'])
def test_today_may_have_any_spelling(load, today):
    workflow = load(f'agent = "a:b"\ntoday = {today}\nlocale = "en-gb"\ntimezone = "asia/kolkata"')
    assert (workflow.today, workflow.locale, workflow.timezone) == (date(2024, 4, 3), "en_GB", "Asia/Kolkata")


@pytest.mark.parametrize(
    ("sound", "wrong", "told"),
    [
        ("agent =", "agnet =", 'Did you mean "agent"?'),
        ("agents.payables:", "agents/payables.py:", 'Did you mean "agents.payables:Payables"?'),
        ("agents.payables:Payables", "http://:80", "host"),
        ("15 July 2024", "03/04/2024", "ambiguous"),
        ('"15 July 2024"', "15 July 2024", 'key = "text"'),
        ('"15 July 2024"', "2024-07-15T09:00:00", "no time of day"),
        ('"15 July 2024"', "1721001600", "must be a date"),
        ('redact = ["note"]', 'locale = "en_UK"', 'Did you mean "en_GB"?'),
        ('redact = ["note"]', 'timezone = "Kolkata"', 'Did you mean "Asia/Kolkata"?'),
        ('redact = ["note"]', 'clock = "freezgun"', 'Did you mean "freezegun"?'),
        ('redact = ["note"]', 'timeout = "60"', "Leave the quotation marks out."),
        ('redact = ["note"]', "timeout = 0", "above 0"),
        ('redact = ["note"]', 'embedder = "onnx:C:\\models"', "backslash"),
        ('redact = ["note"]', 'today = "1 May 2024"', "each key once"),
        ('redact = ["note"]', "columns = { vendor = [] }", "not []"),
        ('redact = ["note"]', 'columns = { vendor = ["Payee", 3] }', "must be text"),
        ('redact = ["note"]', 'columns = { vendr = "Supplier" }', 'Did you mean "vendor"?'),
        ('redact = ["note"]', 'scorecard = { escalates = { decision = "held" } }', "not one of the words"),
        ('redact = ["note"]', "scorecard = { review_minuts = 3 }", 'Did you mean "review_minutes"?'),
        ('["note"]', '["notes"]', 'Did you mean "note"?'),
        ('["note"]', '"note"', 'Write redact = ["note"].'),
        ('["note"]', '["note"', "not closed"),
        ('["note"]', '"""note', "not closed"),
        ("[fields]", "[feilds]", 'Did you mean "fields"?'),
        ('amount = "money"', 'amount = "mony"', 'Did you mean "money"?'),
        ('note = "text"', 'Vendor = "text"\nnote = "text"', "same name"),
        ('valid_until = "date"', 'By = "text"\nvalid_until = "date"', "memtest itself"),
        ("decision = [", 'usage = "text"\ndecision = [', "memtest itself"),
        ("decision = [", 'locale = "en_GB"\ndecision = [', "above the first"),
        ('["approved", "flagged"]', "[]", "empty"),
        ('"flagged"]', '"Approved"]', "twice"),
        ('  "vendor",', '  "note",', "not a field under [precedent]"),
        ('= "limit"', '= "valid_until"', "same type"),
        ('until = "valid_until"', 'until = "limit"', "must be a date"),
        ('until = "valid_until"', 'untill = "valid_until"', 'Did you mean "until"?'),
        ('decision = "approved"', 'decision = "aproved"', 'Did you mean "approved"?'),
        ('decision = "approved"', "decision = true", "must be"),
        ('{ decision = "approved" }', "{}", "empty"),
        ("major =", "critical =", "must always pass"),
        ('"95%"', "95", "at most 1"),
        ('"95%"', '"most%"', '"95%"'),
        ('major = "95%"', "timeout = 5", "above the first"),
    ],
)
def test_one_mistake_is_one_problem_at_its_line(load, sound, wrong, told):
    line = SOUND[: SOUND.index(sound)].count("\n") + 1
    text = SOUND.replace(sound, wrong, 1)
    (problem,) = problems(load, text)
    assert told in f"{problem.cause} {problem.fix}"
    assert (problem.line, problem.source) == (line, text.split("\n")[line - 1])
    assert problem.at in problem.source


def test_all_problems_come_at_once_in_the_order_of_the_file(load):
    text = SOUND.replace("today", "todya").replace('"date"', '"dat"').replace('= "limit"', '= "limt"')
    assert [problem.line for problem in problems(load, text)] == [2, 13, 22]


def test_a_file_is_parsed_once_however_it_is_quoted(load, monkeypatch):
    texts, loads = [], tomllib.loads
    monkeypatch.setattr(tomllib, "loads", lambda text: texts.append(text) or loads(text))
    assert load("agent = “a:b”").agent == "a:b"
    assert [problem.line for problem in problems(load, 'case = "the “x”"\nagent = a:b\nvalid until = 1')] == [2]
    assert len(texts) == 2


@pytest.mark.parametrize(
    ("tags", "meant"),
    [
        ("[“a”, ‘b’]", ("a", "b")),
        ('["a”, "b", “c"]', ("a", "b", "c")),
        ('["a”, “b"]', ('a", "b',)),
        ("['it’s']  # “so” it's said", ("it's",)),
        ('[\n"""a “b”""",\n]', ('a "b"',)),
    ],
)
def test_a_curly_quote_ends_a_text_only_where_it_has_to(load, tags, meant):
    assert load(f'agent = "a:b"\ntags = {tags}').tags == meant


def test_a_new_section_gets_the_same_reports(load, monkeypatch):
    class Door(Section):
        width: int = 1
        colour: str = "red"

        @field_validator("width")
        @classmethod
        def _odd(cls, width):
            if width % 2 == 0:
                raise ValueError("The width is even. Make it odd.")
            return width

    class House(Workflow):
        rooms: dict[str, list[Door] | str]

    monkeypatch.setattr("memtest._workflows.config.Workflow", House)
    found = problems(load, 'agent = "a:b"\n[[rooms.hall]]\nwidth = 2\n[[rooms.hall]]\nwidth = 3\ncolor = "blue"')
    assert [(problem.line, problem.fix) for problem in found] == [(3, "Make it odd."), (6, 'Did you mean "colour"?')]


def test_any_edit_is_read_or_refused_with_a_line(load):
    dice = random.Random(2)
    pieces = [*"[]{}=\"'\\.,#\n“", "", "3", "true", "[[scope]]", '"""', "[]", "{}", "2024-01-01", "nan", "12:00:00"]
    for _ in range(150):
        tokens = re.findall(r'"[^"\n]*"|\w+|\W', SOUND)
        for _ in range(dice.randint(1, 2)):
            tokens[dice.randrange(len(tokens))] = dice.choice(pieces)
        text = "".join(tokens)
        try:
            lines = [1] if load(text).agent else []
        except SpecError as error:
            lines = [problem.line for problem in error.problems if problem.fix]
        assert lines
        assert all(1 <= line <= text.count("\n") + 1 for line in lines)


def test_the_nearest_file_above_is_found(tmp_path):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    assert find_config(inner) is None
    for folder in (tmp_path, inner):
        (folder / "memtest.toml").touch()
    assert find_config(inner / "x.feature") == find_config(inner) == inner / "memtest.toml"
    assert find_config(inner / "..") == tmp_path / "memtest.toml"


def test_the_schema_accepts_a_sound_file_and_refuses_an_unknown_key():
    validator = jsonschema.Draft202012Validator(config_schema(), format_checker=jsonschema.FormatChecker())
    assert validator.is_valid(tomllib.loads(SOUND))
    assert not validator.is_valid(tomllib.loads(SOUND.replace("until =", "untill =")))


def test_the_example_in_the_reference_loads(load):
    page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert load(re.findall("```toml\n(.*?)```", page, re.DOTALL)[0]).scope.same == ("vendor", "category")
