"""The chat judge against a server that is busy, fussy, wordy or replaced."""

import time
from contextlib import closing

import pytest
from stand_in_judge import HANG_UP, ChatServer, completion, summarising

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judges.chat import ChatModel

PAIR = ("The payment was late.", "The payment came late.")
YES, NO = '{"supported": true}', '{"supported": false}'


@pytest.fixture
def model(chat):
    with closing(ChatModel("stand-in", chat.url, 10)) as model:
        yield model


@pytest.fixture
def waits(chat, monkeypatch):
    """The seconds that the judge would have slept. The server gives no advice until a test sets `chat.headers`."""
    chat.headers, slept = {}, []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


def replies(chat, *first):
    """The server gives these replies, and from then on agrees."""
    queue = iter(first)
    chat.reply = lambda _: next(queue, completion(YES))


def error(status, message, **details):
    return status, {"error": {"message": message, **details}}


def options_sent(chat):
    return [sorted(body.keys() - {"model", "messages"}) for _, _, body in chat.requests]


def test_another_model_under_the_same_name_gives_its_own_verdicts(project, chat):
    chat.rule = lambda text, statement: True
    summarising(project, [PAIR], chat.settings).run().expect(0)
    chat.rule = lambda text, statement: False
    project.run().expect(1, "The payment came late.")


def test_another_model_under_the_same_name_is_measured_anew(project, chat):
    project.write("labels.csv", "source,summary,adds\nThe car was fast.,The car was stolen.,yes\n")
    summarising(project, [(PAIR[0], PAIR[0])], f'{chat.settings}examples = "labels.csv"').run().expect(0)
    chat.rule = lambda text, statement: True
    project.run().expect(3, "is not trusted")


def test_a_server_whose_context_was_enlarged_is_asked_again(project, chat):
    chat.reply = lambda _: error(400, "the request exceeds the available context size")
    summarising(project, [PAIR], chat.settings).run().expect(3, "too long for the judge")
    replies(chat)
    project.run().expect(0)


def test_within_a_run_each_question_is_asked_once(project, chat):
    replies(chat)
    summarising(project, [PAIR, PAIR], chat.settings).run("--trials", "2").expect(0)
    assert len(chat.requests) == 2


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_judge_on_this_machine_is_not_asked_through_a_proxy(chat, monkeypatch, variable, host):
    for name in ("no_proxy", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with closing(ChatServer()) as proxy:
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        with closing(ChatModel("stand-in", chat.url.replace("127.0.0.1", host), 10)) as model:
            model.support(*PAIR)
    assert (len(chat.requests), proxy.requests) == (1, [])


def test_certificates_that_are_not_there_are_named(chat, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(CouldNotTest, match="SSL_CERT_FILE"):
        ChatModel("stand-in", chat.url.replace("http:", "https:"), 10)


@pytest.mark.parametrize("failure", [*(error(status, "later") for status in (408, 409, 429, 500, 502, 529)), HANG_UP])
def test_a_passing_failure_is_retried(chat, model, waits, failure):
    replies(chat, failure, failure)
    assert model.support(*PAIR) == 1
    assert waits == [1, 2]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "8"}, 8),
        ({"Retry-After": "1", "Retry-After-Ms": "250"}, 0.25),
        ({"Retry-After": "Mon, 01 Jul 2024 10:00:30 GMT", "Date": "Mon, 01 Jul 2024 10:00:00 GMT"}, 30),
        ({"Retry-After": "Mon, 01 Jul 2024 09:00:00 GMT", "Date": "Mon, 01 Jul 2024 10:00:00 GMT"}, 1),
        ({"Retry-After": "soon"}, 1),
        ({"Retry-After": "nan"}, 1),
        ({"Retry-After": "-5"}, 1),
    ],
)
def test_it_waits_as_long_as_the_server_asks(chat, model, waits, headers, seconds):
    chat.headers = headers
    replies(chat, error(429, "slow down"))
    assert model.support(*PAIR) == 1
    assert waits == [seconds]


def test_it_does_not_wait_an_hour(chat, model, waits):
    chat.headers = {"Retry-After": "3600"}
    replies(chat, error(429, "daily limit"))
    with pytest.raises(CouldNotTest, match=r"daily limit.*3,600 seconds"):
        model.support(*PAIR)
    assert waits == []


def test_a_server_that_stays_down_is_waited_for_once_until_it_is_back(chat, model, waits):
    replies(chat, *[error(503, "overloaded")] * 5, completion(YES), error(503, "overloaded"))
    for _ in range(2):
        with pytest.raises(CouldNotTest, match=r"answered 503: .*overloaded.*Try again later"):
            model.support(*PAIR)
    assert waits == [1, 2, 4]
    assert [model.support(*PAIR), model.support(*PAIR)] == [1, 1]


@pytest.mark.parametrize(("status", "advice"), [(401, "MEMTEST_JUDGE_KEY"), (404, "Check `url` and `model`")])
def test_a_wrong_setting_is_not_retried(chat, model, waits, status, advice):
    replies(chat, error(status, "no"))
    with pytest.raises(CouldNotTest, match=advice):
        model.support(*PAIR)
    assert waits == []


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The prompt triggered the content management policy", code="content_filter"),
        (422, {"detail": [{"msg": "content policy", "input": {"temperature": 0, "text": "The context size"}}]}),
    ],
)
def test_an_unrelated_refusal_is_reported_and_costs_no_option(chat, model, refusal):
    replies(chat, refusal)
    with pytest.raises(CouldNotTest, match="policy"):
        model.support(*PAIR)
    model.support(*PAIR)
    assert options_sent(chat) == [["response_format", "temperature"]] * 2


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Unsupported value: 'temperature' does not support 0 with this model", "response_format"),
        ("This model does not support response format `json_schema`", "temperature"),
        ("JSON mode is not enabled for this model", "temperature"),
    ],
)
def test_only_the_option_that_the_server_refuses_is_left_out(chat, model, message, kept):
    replies(chat, error(400, message))
    assert [model.support(*PAIR), model.support(*PAIR)] == [1, 1]
    assert options_sent(chat)[1:] == [[kept], [kept]]


def test_a_rejection_with_no_reason_costs_the_format_for_that_question_alone(chat, model):
    replies(chat, error(400, "Invalid request"))
    assert [model.support(*PAIR), model.support(*PAIR)] == [1, 1]
    assert options_sent(chat)[1:] == [["temperature"], ["response_format", "temperature"]]


def test_an_option_comes_back_if_leaving_it_out_did_not_help(chat, model):
    replies(chat, *[error(400, "Blocked phrase: 'a high temperature'")] * 3)
    with pytest.raises(CouldNotTest, match="Blocked phrase"):
        model.support(*PAIR)
    model.support(*PAIR)
    assert options_sent(chat)[-1] == ["response_format", "temperature"]


@pytest.mark.parametrize("message", ["maximum context length is 8192 tokens", "prompt is too long: 9000 tokens"])
def test_a_text_that_does_not_fit_has_no_score(chat, model, message):
    replies(chat, error(400, message))
    assert model.support(*PAIR) is None


@pytest.mark.parametrize(
    ("content", "score"),
    [
        (f"```json\n{YES}\n```\nThe text says so.", 1),
        (f"Here is my verdict: ```json\n{NO}\n```", 0),
        (f"{NO}\n\nThe text does not say so.", 0),
        ('{"reason": "It is stated.", "supported": true}', 1),
        (f"Perhaps\n{YES}\nBut no.\n</think>\n\n{NO}", 0),
        (f"<think>{NO}</think>Yes.", 1),
        ("```\nfalse\n```", 0),
        ([{"type": "text", "text": '{"supported": '}, {"type": "text", "text": "true}"}], 1),
        ([{"type": "thinking", "text": YES}, {"type": "text", "text": NO}], 0),
    ],
)
def test_a_verdict_is_read_in_its_wrapping(chat, model, content, score):
    replies(chat, completion(content))
    assert model.support(*PAIR) == score


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion(f"{YES}\nOn second thoughts, {NO}"), "gave no verdict"),
        (completion(f"I cannot answer {YES} here."), "gave no verdict"),
        (completion(f"<think>Perhaps\n{YES}\nor"), "gave no verdict"),
        (completion('{"supported": "unsure"}'), "gave no verdict"),
        (completion('{"supported": true or false}'), "gave no verdict"),
        (completion("Yes and no."), "gave no verdict"),
        (completion(None, refusal="I cannot help with that."), "declined to judge: I cannot help with that"),
        (completion(None, "content_filter"), "content filter"),
        (completion("", "length"), "ran out of tokens"),
        (completion(f"A first draft:\n{YES}\nHowever", "length"), "ran out of tokens"),
        (completion(["text"]), "sent no chat completion"),
    ],
)
def test_what_is_no_verdict_is_not_taken_for_one(chat, model, reply, said):
    replies(chat, reply)
    with pytest.raises(CouldNotTest, match=said):
        model.support(*PAIR)
