import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Project  # noqa: E402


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
