"""One folder per client under fixtures/clients: its files in `project` or `home`, and what converting them gives."""

import json
import shutil

import pytest

from migrate.clients import documents
from migrate.clients.reader import read
from migrate.clients.registry import CLIENTS
from migrate.model.edit import Set, edited
from migrate.model.machine import current_machine
from migrate.model.node import leaves
from migrate.model.source import InputError
from migrate.syntax.files import read_source
from tests.support.project import FIXTURES

FOLDERS = sorted((FIXTURES / "clients").iterdir())


def test_every_client_has_a_folder():
    assert {folder.name for folder in FOLDERS} == CLIENTS.keys() - {"claude-code", "generic"}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_client_is_found_and_converted(project, folder):
    text = (folder / "expected.json").read_text()
    expected = json.loads(text.replace("<root>", project.root.as_posix()).replace("<home>", project.home.as_posix()))
    for name, place in (("project", project.root), ("home", project.home)):
        if (folder / name).is_dir():
            shutil.copytree(folder / name, place, dirs_exist_ok=True)
    scope, base = ("project", "") if (folder / "project").is_dir() else ("user", "~/")
    target = ".mcp.json" if scope == "project" else "~/.claude.json"
    settings = project.path(f"{base}.claude/settings.json")

    result = project.run("convert", "--scope", scope, "--write")

    assert project.servers(target) == expected["mcpServers"]
    denied = project.read(settings)["permissions"]["deny"] if settings.exists() else []
    assert sorted(denied) == sorted(expected["deny"])
    assert [text for text in expected["said"] if text not in result.said] == []
    assert [text for text in expected["unsaid"] if text in result.said] == []
    assert result.code == expected["exit"]

    if unlisted := expected.get("with an allow list"):
        project.run("convert", "--scope", scope, "--write", "--ignore", "allowed-tools")
        assert project.servers(target) == expected["mcpServers"] | unlisted

    written = project.text(target)
    project.run("convert", "--scope", scope, "--write")
    assert project.text(target) == written


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_value_of_any_type_anywhere_never_crashes_the_reader(project, folder):
    files = [path for path in folder.glob("*/**/*") if path.is_file()]
    source = read_source(max(files, key=lambda path: path.stat().st_size))
    data = documents.parse(source).root.data
    fields = dict.fromkeys(path[:length] for path, _ in leaves(data) for length in range(1, len(path) + 1))
    for field in fields:
        for value in (None, True, -1, 1e308, "x", [], [[]], [{}], {}, {"x": []}):
            changed = source.with_text(json.dumps(edited(data, [Set(field, value)])))
            try:
                read(changed, CLIENTS[folder.name], machine=current_machine())
            except InputError as error:
                assert len(field) == 1, error
