import shutil

import pytest
from harness import Project
from released.pinned import RELEASED


@pytest.fixture
def old(tmp_path):
    """A copy of the released project, with the files that the release wrote beside its workflows."""
    for part in ("project", "files"):
        shutil.copytree(RELEASED / part, tmp_path, dirs_exist_ok=True)
    return Project(tmp_path.resolve())
