"""What memtest/_agents/compat.py assumes of vcrpy's internals."""

import urllib.request

import httpx
import pytest
from services import reply, serving
from vcr.cassette import Cassette

SENDERS = {
    "httpx": lambda url: httpx.post(url, content=b"{}").content,
    "urllib": lambda url: urllib.request.urlopen(url, b"{}").read(),
}


class Spy(Cassette):
    def __init__(self, path, playing):
        super().__init__(path, record_mode="none" if playing else "all")
        self.playing, self.appended, self.files = playing, [], []

    def can_play_response_for(self, request):
        return self.playing

    def play_response(self, request):
        return {"status": {"code": 200, "message": ""}, "headers": {}, "body": {"string": b"played"}}

    def append(self, request, response):
        self.appended.append((request.body_bytes, response["status"]["code"], response["body"]["string"]))

    def _load(self):
        self.files.append("load")

    def _save(self, force=False):
        self.files.append("save")


@pytest.mark.parametrize("client", SENDERS)
def test_a_cassettes_own_methods_decide_what_is_played_and_stored(client):
    with serving(chat=reply(b"live")) as service:
        with Spy.use(path="unused", playing=False) as spy:
            assert SENDERS[client](f"{service.url}/chat") == b"live"
        with Spy.use(path="unused", playing=True):
            assert SENDERS[client](f"{service.url}/chat") == b"played"
    assert len(service.requests) == 1
    assert spy.appended == [(b"{}", 200, b"live")]
    assert spy.files == ["load", "save"]
