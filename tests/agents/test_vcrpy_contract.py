"""What memtest/_agents/compat.py assumes of vcrpy's internals."""

import asyncio
import urllib.request

import aiohttp
import httpx
import pytest
from services import reply, serving
from vcr.cassette import Cassette
from vcr.request import Request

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


def test_aiohttp_follows_a_redirect_by_asking_for_the_closest_request():
    class Redirecting(Spy):
        def play_response(self, request):
            self.appended.append((request.method, request.path))
            headers = {"location": ["/new"]} if request.path == "/old" else {}
            return {"status": {"code": 307 if headers else 200, "message": ""}, "headers": headers, "body": {}}

        def find_requests_with_most_matches(self, request):
            return [(Request("PUT", request.uri, None, {}),)]

    async def post(url):
        async with aiohttp.ClientSession() as session:
            await session.post(url)

    with serving() as service, Redirecting.use(path="unused", playing=True) as spy:
        asyncio.run(post(f"{service.url}/old"))
    assert spy.appended == [("POST", "/old"), ("PUT", "/new")]
