import pytest

from tests.sync.support import HUB, npx, put, settled


@pytest.fixture
def synced(project):
    """Three servers in Claude Code, Cursor and Codex, with a record."""
    put(project, HUB, b=npx("b"), d=npx("d"), f=npx("f"))
    settled(project, "--to", "cursor,codex")
    return project
