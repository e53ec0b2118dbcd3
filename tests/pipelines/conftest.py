import pytest
from stand_in_judge import ChatServer


@pytest.fixture
def chat(tmp_path, monkeypatch):
    """A stand-in judge with an empty cache. `chat.settings` is the [judge] table that names it."""
    monkeypatch.setenv("MEMTEST_CACHE_DIR", str(tmp_path / ".cache"))
    monkeypatch.delenv("MEMTEST_JUDGE_KEY", raising=False)
    server = ChatServer()
    server.settings = f'model = "stand-in"\nurl = "{server.url}"\n'
    yield server
    server.close()
