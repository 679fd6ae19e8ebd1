import shutil

import pytest

from tests.support.project import REPOSITORY, Project

SHIPPED = "migrate schemas pyproject.toml constraints.txt README.md LICENSE .pre-commit-hooks.yaml .gitignore"


@pytest.fixture
def release(tmp_path):
    """A git repository of the working tree."""
    copy = Project(tmp_path / "release", tmp_path)
    copy.root.mkdir()
    for name in SHIPPED.split():
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, copy.root / name)
    copy.track()
    copy.git("commit", "-qm", "Release")
    return copy.root
