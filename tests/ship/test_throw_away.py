"""A copy in a cache stores no value and writes no pointer. test_install.py meets the real caches."""

from types import SimpleNamespace

import pytest

from migrate.private import pointers
from tests.setup.team import TOKEN, everything, private, program, servers, set_up

HEADER = {"type": "http", "url": "https://tracker.test/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
pytestmark = pytest.mark.usefixtures("installed")


@pytest.fixture
def run_from(project, monkeypatch):
    def run_from(environment, marker):
        project.write(marker, "")
        # Newer Pythons' sysconfig would follow a change of the real `sys.prefix`.
        monkeypatch.setattr(pointers, "sys", SimpleNamespace(prefix=str(project.path(environment)), argv=["migrate"]))

    return run_from


@pytest.mark.parametrize("marker", ["~/a/CACHEDIR.TAG", "~/a/b/CACHEDIR.TAG", "~/a/b/env/.install_state_v2"])
@pytest.mark.parametrize("entry", [program(API_KEY=TOKEN), HEADER], ids=["pointer", "helper"])
def test_no_value_is_stored(project, run_from, marker, entry):
    project.write(".cursor/mcp.json", servers(one=entry))
    run_from("~/a/b/env", marker)
    before = everything(project)
    # With no value on standard input, `secret set` shows that it refuses before it asks.
    for command in (["setup", "--yes"], ["secret", "set", "KEY"]):
        result = project.run(*command)
        assert result.code == 2 and "Install it with `pipx install`" in result.said
    assert everything(project) == before


def test_no_pointer_is_written_for_a_value_that_is_stored(project, run_from):
    set_up(project, gh=program(API_KEY="${KEY}"))
    project.write(".mcp.json", servers(gh=program(API_KEY="${KEY}"), new=program(API_KEY="${KEY}")))
    run_from("~/cache/env", "~/cache/CACHEDIR.TAG")
    assert "Install it" in project.run("setup", "--yes").said
    assert list(private(project)) == ["gh"]


def test_servers_without_values_are_set_up(project, run_from):
    project.write(".cursor/mcp.json", servers(plain=program()))
    run_from("~/cache/env", "~/cache/CACHEDIR.TAG")
    assert project.run("setup", "--yes").code == 0


@pytest.mark.parametrize("marker", ["~/a/b/env/CACHEDIR.TAG", "~/CACHEDIR.TAG"])
def test_a_tag_that_only_keeps_an_install_out_of_backups_is_no_obstacle(project, run_from, marker):
    run_from("~/a/b/env", marker)
    assert set_up(project, gh=program(API_KEY="${KEY}")).code == 0
