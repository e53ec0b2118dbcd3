import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from harness import ROOT
from studio_session import Person, StudioProject

from memtest._studio.server import create_app
from memtest._studio.workspace import Workspace


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder in which memtest is installed from its wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", folder / "site"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    return folder / "site"


@pytest.fixture
def new_project(site, tmp_path):
    made = []

    def make(template="payables"):
        made.append(StudioProject(tmp_path.resolve(), site, template))
        return made[-1]

    yield make
    for project in made:
        assert "Traceback" not in project.stop()


@pytest.fixture
def open_tab():
    """Fails the test if a page throws, breaks its own policy, or asks any other server for anything."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        pytest.skip("needs chromium on PATH")
    mishaps = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        permissions = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(viewport={"width": 1280, "height": 720}, permissions=permissions)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: mishaps.append(str(error.error)))
        context.on("console", lambda said: said.text.startswith("Failed to load") or mishaps.append(said.text))
        context.on("request", lambda asked: asked.url.startswith("http://127.0.0.1:") or mishaps.append(asked.url))

        def opened(link):
            page = context.new_page()
            page.goto(link)
            return Person(page)

        yield opened
        browser.close()
    assert not mishaps


@pytest.fixture
def studio(project, tmp_path_factory, monkeypatch):
    """Calls the server of `project` in this process. `studio.client` makes any other request."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(project.folder)
    with closing(Workspace(project.folder / "memtest.toml")) as space:
        app = create_app({".": space}, "127.0.0.1:8000", "token")
        app.config["SERVER_NAME"] = "127.0.0.1:8000"

        def call(action, status=200, **body):
            response = call.client.post(f"/token/api/{action}?workflow=.", json=body)
            assert response.status_code == status, response.text
            return response.json

        call.client, call.space = app.test_client(), space
        yield call
