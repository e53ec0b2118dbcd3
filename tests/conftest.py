import shutil

import pytest

from memtest._spec.text import FILE_NOTES

pytest.register_assert_rewrite("harness")

from harness import ROOT, Project  # noqa: E402


@pytest.fixture(autouse=True)
def _no_earlier_notes():
    """Commands run in this process, and would repeat the notes about another test's files."""
    FILE_NOTES.clear()


@pytest.fixture
def project(tmp_path):
    """An empty project with the payables memtest.toml."""
    made = Project(tmp_path.resolve())
    made.configure()
    return made


@pytest.fixture
def worked():
    """This repository's own worked project."""
    return Project(ROOT)


@pytest.fixture
def visit():
    """Opens a file, and fails the test if the page logs an error, opens a dialog or asks for anything else."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        pytest.skip("needs chromium on PATH")
    mishaps = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)

        def opened(path, **options):
            page = browser.new_page(offline=True, **options)
            page.on("console", lambda message: mishaps.append(message.text))
            page.on("pageerror", lambda error: mishaps.append(str(error)))
            page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda request: request.url == path.as_uri() or mishaps.append(request.url))
            page.goto(path.as_uri(), timeout=120_000)
            return page

        opened.mishaps = mishaps
        yield opened
        browser.close()
    assert not mishaps
