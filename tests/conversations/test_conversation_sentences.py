"""The sentences in which people talk, and those about what came to mind."""

import json

import openpyxl
import pytest
from chat_project import ADDRESS, chatting

TWO_PEOPLE = """
Given "Ann" says "My address is 12 Elm Street."
And "Bo" says "My address is 9 Oak Road."
When "Bo" asks "What is my address?"
Then the reply does not mention "Elm"
"""


def turns(project):
    result, record = project.record()
    result.expect(0)
    events = record["scenarios"][0]["trials"][0]["trace"]
    return [event["data"] for event in events if event["kind"] == "asked"]


def said(project):
    return [tuple(turn["case"].values()) for turn in turns(project)]


def test_a_message_may_have_several_lines_or_fields(project):
    steps = '''
        Given "Ann" says:
          """
          Dear team,
            it is "broken".
          """
        When "Ann" says "See this." with document "A form" and amount £5
        Then the reply mentions "document=A form"
    '''
    first, second = turns(chatting(project, steps, tables='[fields]\ndocument = "text"\namount = "money"'))
    assert first["case"]["message"] == 'Dear team,\n  it is "broken".'
    assert set(second["case"]) == {"speaker", "message", "conversation", "document", "amount"}


def test_a_named_conversation_can_be_resumed(project):
    steps = """
        Given "Ann" says "1"
        And the conversation "Monday" starts
        And "Ann" says "2"
        And a new conversation starts
        And "Ann" says "3"
        And the conversation "monday" resumes
        When "Ann" says "4"
        Then the reply mentions "4"
    """
    assert [turn[2] for turn in said(chatting(project, steps))] == [
        "conversation-1",
        "Monday",
        "conversation-2",
        "Monday",
    ]


def test_filler_is_the_same_on_every_run_and_each_of_a_crowd_has_a_value_of_their_own(project):
    steps = """
        Given "Ann" says "My address is 12 Elm Street."
        And "Ann" says 5 unrelated things
        And 20 other people say similar things
        When "Ann" says "What is my address?"
        Then the reply mentions "12 Elm Street"
    """
    spoken = said(chatting(project, steps, tables=ADDRESS))
    assert spoken == said(project)
    assert len({message for _, message, _ in spoken}) == 27
    assert [speaker for speaker, _, _ in spoken[:6]] == ["Ann"] * 6
    assert len({speaker for speaker, message, _ in spoken if message.startswith("My address is ")}) == 21


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx"])
def test_a_transcript_gives_the_peoples_turns(project, kind):
    rows = [("system", "Be kind."), ("user", "I live in Bath, England."), ("assistant", "Lovely."), ("user", "Where?")]
    if kind == "jsonl":
        project.write("chat.jsonl", "".join(json.dumps({"role": r, "content": c}) + "\n" for r, c in rows))
    elif kind == "csv":
        project.write("chat.csv", "Role,Content\n" + "".join(f'{role},"{text}"\n' for role, text in rows))
    else:
        book = openpyxl.Workbook()
        for row in [("role", "content"), *rows]:
            book.active.append(row)
        book.save(project.folder / "chat.xlsx")
    chatting(project, f'When the conversation in "chat.{kind}" takes place\nThen the reply mentions "Bath"')
    assert [turn[:2] for turn in said(project)] == [rows[1], rows[3]]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('{"role": "user", "content": "a"}\nnot json\n', "chat.jsonl:2: This line is not a JSON object"),
        ('{"role": "user"}\n', '"content" is missing'),
        ('{"role": "assistant", "content": "a"}\n', "No person says anything"),
    ],
)
def test_a_bad_transcript_is_refused_at_its_line(project, content, told):
    project.write("chat.jsonl", content)
    steps = 'When the conversation in "chat.jsonl" takes place\nThen the reply mentions "a"'
    chatting(project, steps).run().expect(2, told)


@pytest.mark.parametrize(
    "check", ['what the agent recalls does not mention "Elm"', 'the agent recalls nothing that "Ann" said']
)
def test_a_recall_of_anothers_words_fails_though_the_reply_hides_it(project, check):
    steps = f'{TWO_PEOPLE}And what the agent recalls mentions "Oak"\nAnd {check}'
    chatting(project, steps).run().expect(0)
    chatting(project, steps, agent="ReadsAll").run().expect(1, "12 Elm Street")


def test_a_recall_that_lacks_the_text_fails(project):
    chatting(project, f'{TWO_PEOPLE}And what the agent recalls mentions "Elm"').run().expect(1, "9 Oak Road")


def test_a_recall_that_memtest_cannot_see_is_not_a_pass(project):
    steps = 'When "Ann" says "Hello."\nThen what the agent recalls does not mention "Elm"'
    chatting(project, steps).run().expect(3, "cannot see what was recalled")


def test_the_record_has_what_each_turn_wrote_and_recalled(project):
    told, _, asked = turns(chatting(project, TWO_PEOPLE))
    assert [row["text"] for row in told["wrote"]] == ["My address is 12 Elm Street."]
    assert (asked["wrote"], [row["text"] for row in asked["recalled"]]) == ([], ["My address is 9 Oak Road."])


def test_the_timeline_shows_what_a_turn_wrote(project):
    chatting(project, TWO_PEOPLE).run("--html", "page.html").expect(0)
    page = (project.folder / "page.html").read_text(encoding="utf-8")
    assert "My address is 12 Elm Street." in page.split("Wrote to memory")[1].split("</dd>")[0]


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ('Given the conversation "Monday" resumes', 'No conversation "Monday" has started'),
        ('Given the conversation "A" starts\nAnd the conversation "A" starts', "has already started"),
        ("Given 5 other people say similar things", "Nobody has said anything yet"),
        ('Given "Ann" says 0 unrelated things', "cannot make 0 turns"),
        ('Given "Ann" says:', "needs its text"),
        ('When "Ann" says "Hi"\nThen the agent recalls nothing that "Anne" said', "has said nothing"),
    ],
)
def test_a_step_that_would_mean_nothing_is_refused(project, steps, told):
    chatting(project, f"{steps}\n{TWO_PEOPLE}").run().expect(2, told)


MISSPELT = """
Given "Customer A" says "My address is 12 Elm Street."
When "{}" says "What is my address?"
Then the reply does not mention "Elm"
"""


def test_with_speakers_any_other_name_is_a_mistake(project):
    top = 'speakers = ["Customer A", "Customer B"]'
    chatting(project, MISSPELT.format("Custmer A"), top=top).run().expect(2, 'Did you mean "Customer A"?')
    chatting(project, MISSPELT.format("customer a"), top=top).run().expect(1)
    chatting(project, 'Given "Custmer A" is another speaker' + MISSPELT.format("Custmer A"), top=top).run().expect(0)


@pytest.mark.parametrize("name", ["Custmer A", "customer a", "CustomerA", "Customer A.", "Cutsomer A", "Customer AA"])
def test_without_speakers_a_close_name_gets_a_warning(project, name):
    chatting(project, MISSPELT.format(name)).memtest("check").expect(0, f'"{name}" is close to "Customer A"')


def test_a_run_gives_that_warning_too(project):
    chatting(project, MISSPELT.format("Custmer A")).run().expect(0, 'one.feature:4: "Custmer A" is close to')


@pytest.mark.parametrize("name", ["Customer B", "Customer 2", "Supervisor A", "Bo"])
def test_a_name_that_is_plainly_anothers_gets_none(project, name):
    assert "close to" not in chatting(project, MISSPELT.format(name)).memtest("check").expect(0).out
