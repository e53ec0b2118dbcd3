from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from memtest._stores import connect
from memtest._stores.embedders import load_embedder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two lanes of about equal length for scripts/servers. Tests that share a server stay in one."""
    for item in items:
        if item.get_closest_marker("servers"):
            item.add_marker(pytest.mark.xdist_group("hindsight" if "hindsight" in item.name else "others"))


@pytest.fixture(scope="session")
def minilm(tmp_path_factory):
    """The real model, with a cache that starts empty."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMTEST_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return load_embedder("all-MiniLM-L6-v2", Path())


@pytest.fixture
def connected(minilm):
    """Connects to a store, with this folder's modules at hand, until the test ends."""
    with ExitStack() as stack:
        yield lambda spec, embedder=minilm: stack.enter_context(closing(connect(spec, embedder, Path(__file__).parent)))
