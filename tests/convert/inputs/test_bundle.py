"""An `.mcpb` bundle as a source, zipped or unpacked."""

import io
import json
import os
import sys
import zipfile

import pytest

from tests.support.entry_tables import run

MANIFEST = {
    "name": "notes",
    "server": {"type": "node", "entry_point": "server/a.js", "mcp_config": run("node", "${__dirname}/server/a.js")},
}


def bundle(project, **members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in ({"manifest.json": json.dumps(MANIFEST), "server/a.js": b"\xff\0"} | members).items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o120777 if name == "link" else 0o644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    project.write("notes.mcpb", content.getvalue())


def unpacked(project):
    return list(project.home.rglob("a.js"))


def test_a_bundle_is_unpacked_only_when_written_and_undo_removes_it(project):
    bundle(project)
    for options in ([], ["--format", "json"]):
        assert "bundle's 2 files go" in project.run("convert", "notes.mcpb", *options).said
    assert list(project.home.iterdir()) == []
    assert project.run("convert", "notes.mcpb", "--write").code == 0
    [script] = unpacked(project)
    assert script.read_bytes() == b"\xff\0"
    assert os.path.samefile(project.servers("~/.claude.json")["notes"]["args"][0], script)
    assert "Nothing to change" in project.run("convert", "notes.mcpb", "--write").said
    assert (project.run("undo", "--write").code, unpacked(project)) == (0, [])


def test_an_unpacked_bundle_runs_where_it_is(project):
    project.write("notes/manifest.json", MANIFEST)
    script = project.write("notes/server/a.js", "")
    assert project.run("convert", "notes", "--write").code == 0
    assert os.path.samefile(project.servers()["notes"]["args"][0], script)


@pytest.mark.parametrize("launch", [run("server/demo"), run("./server/demo"), run("node", "server/demo")])
def test_a_relative_program_is_the_bundles(project, launch):
    project.write("notes/manifest.json", MANIFEST | {"server": {"entry_point": "server/demo", "mcp_config": launch}})
    program = project.write("notes/server/demo", "")
    assert project.run("convert", "notes", "--scope", "user", "--write").code == 0
    entry = project.servers("~/.claude.json")["notes"]
    assert os.path.samefile(entry.get("args", [entry["command"]])[0], program)


@pytest.mark.parametrize(
    ("override", "env"), [({"env": {"B": "2"}}, {"B": "2"}), ({"env": {}}, None), ({}, {"A": "1"})]
)
def test_a_platforms_env_replaces_the_general_one(project, override, env):
    launch = run("demo", env={"A": "1"}, platform_overrides={sys.platform: override})
    project.write("notes/manifest.json", MANIFEST | {"server": {"mcp_config": launch}})
    assert project.run("convert", "notes", "--write").code == 0
    assert project.servers()["notes"].get("env") == env


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..\\x", "C:/x", "link", "server/a.js/x", "large"])
def test_a_bundle_that_escapes_or_is_too_large_is_refused(project, monkeypatch, name):
    monkeypatch.setattr("migrate.convert.inputs.bundle.MAX_BUNDLE_BYTES", 10_000)
    bundle(project, **{name: "x" * (20_000 if name == "large" else 1)})
    result = project.run("convert", "notes.mcpb", "--write")
    assert (result.code, "cannot be used as a bundle" in result.said, unpacked(project)) == (2, True, [])
