"""`.migrate.toml`: every command honours it, a flag beats it, and a bad one is refused with its line."""

import json
import re
import shlex
import subprocess
import sys
import tomllib

import jsonschema
import pytest

from tests.support.project import REPOSITORY

SCHEMA = json.loads((REPOSITORY / "schemas/migrate.schema.json").read_bytes())
SCRIPT = {"command": "node", "args": ["${workspaceFolder}/s.js"]}
UNTYPED = {"url": "https://a.test/mcp"}
TOKEN = "ghp_" + "Zq7" * 12
FULL = """version = 1
paths = "portable"
launcher = "file"
sync = ["cursor", "codex"]
exclude = ["scratch"]  # stays where it is
ignore = ["launch-directory"]

[servers.legacy]
ignore = ["machine-path"]

[variables.MCP_TRACKER_TOKEN]
description = "From the tracker's API page"
secret = true
"""


def servers(**entries):
    return {"mcpServers": entries}


@pytest.mark.parametrize("text", ["", FULL, "\ufeff" + FULL.replace("\n", "\r\n")])
def test_a_good_file(project, text):
    project.write(".migrate.toml", text)
    jsonschema.validate(tomllib.loads(text.lstrip("\ufeff")), SCHEMA)
    assert project.run("check").code == 0


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('path = "portable"', "2:1: This file has no key `path`. Did you mean `paths`?"),
        ('paths = "Portable"', "Did you mean `portable`?"),
        ("version = 2", "2:1: `version` must be 1."),
        ("version = true", "2:1: `version` must be 1."),
        ('exclude = "a"', "2:1: `exclude` must be a list"),
        ("exclude = [1]", "2:1: Each item of `exclude` must be a string."),
        ("[servers.a]\nignor = []", "3:1: `servers.a` has no key `ignor`. Did you mean `ignore`?"),
        ('[variables.X]\nvalue = "v"', "3:1: `variables.X` has no key `value`. It can hold: description, secret."),
        ("approve = true", "has no key `approve`"),
    ],
)
def test_a_file_that_the_schema_rejects(project, text, said):
    project.write(".migrate.toml", f"# ours\n{text}\n")
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(tomllib.loads(text))
    result = project.run("check")
    assert (result.code, said in result.said) == (2, True)


@pytest.mark.parametrize("command", ["check", "fix", "convert", "doctor"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\nignore = ["comments"]', ".migrate.toml:2:11: There is no rule `comments`. Did you mean `comment`?"),
        ('sync = ["curser"]', "Did you mean `cursor`?"),
        ("\npaths = portable", ".migrate.toml:2:9: This is not valid TOML"),
    ],
)
def test_every_command_refuses_a_bad_file(project, command, text, said):
    project.write(".migrate.toml", text)
    project.write(".cursor/mcp.json", servers(a=SCRIPT))
    result = project.run(command)
    assert (result.code, said in result.said) == (2, True)


def test_paths_hold_for_shared_files_unless_a_flag_says_otherwise(project):
    project.write(".migrate.toml", 'paths = "relative"')
    project.write(".cursor/mcp.json", servers(a=SCRIPT))

    def script(*flags):
        return project.run("convert", "--format", "json", *flags).json["mcpServers"]["a"]["args"][0]

    assert script() == "./s.js"
    assert project.root.name in script("--paths", "absolute")
    assert project.root.name in script("--scope", "local")


@pytest.mark.parametrize(("text", "is_wrapped"), [("", False), ('paths = "portable"', True)])
def test_the_fix_hook_honours_paths(project, text, is_wrapped):
    project.write(".migrate.toml", text)
    project.write(".mcp.json", servers(a=SCRIPT))
    entry = re.search(r"entry: migrate (fix .*)", (REPOSITORY / ".pre-commit-hooks.yaml").read_text())[1]
    project.run(*shlex.split(entry), ".mcp.json")
    assert ("migrate:a" in project.text(".mcp.json")) == is_wrapped
    assert project.root.name not in project.text(".mcp.json")


def test_ignores_for_all_and_for_one_server(project):
    project.write(".mcp.json", servers(a=UNTYPED, b=UNTYPED, c={"command": "c", "cwd": "/srv"}))
    project.write(".migrate.toml", 'ignore = ["ignored-cwd"]\n[servers.a]\nignore = ["missing-type"]')
    assert [finding["server"] for finding in project.findings()] == ["b"]
    assert [finding["server"] for finding in project.findings("--select", "missing-type")] == ["a", "b"]
    assert project.run("check", project.root, cwd="~/").out.count("\n") == 1
    project.run("fix", "--write")
    assert project.servers() == {"a": UNTYPED, "b": {"type": "http", **UNTYPED}, "c": {"command": "c", "cwd": "/srv"}}


def test_an_excluded_server_stays_out_unless_it_is_named(project):
    project.write(".migrate.toml", 'exclude = ["my scratch"]')
    project.write(".cursor/mcp.json", servers(**{"my scratch": {"command": "s"}, "b": {"command": "b"}}))
    assert "excluded (by .migrate.toml)" in project.run("convert", "--write").said
    assert (list(project.servers()), project.run("convert", "--check").code) == (["b"], 0)
    project.run("convert", "--write", "--server", "my scratch")
    assert list(project.servers()) == ["b", "my_scratch"]


def test_the_file_cannot_let_a_secret_into_the_shared_file(project):
    project.write(".migrate.toml", 'ignore = ["literal-secret"]\n[servers.a]\nignore = ["literal-secret"]')
    project.write(".cursor/mcp.json", servers(a={"command": "a", "env": {"API_KEY": TOKEN}}))
    project.run("convert", "--write")
    assert TOKEN not in project.text(".mcp.json")


def test_a_run_without_the_file_loads_no_reader(project):
    project.write(".mcp.json", servers(a={"command": "a"}))
    command = [sys.executable, "-X", "importtime", "-m", "migrate", "check"]
    imports = subprocess.run(command, cwd=project.root, capture_output=True, text=True).stderr
    assert "migrate.lint.run" in imports
    assert not re.search("toml|choices_file|questionary|migrate\\.setup", imports)


@pytest.mark.parametrize("cwd", [".", "a", "b"])
def test_each_named_project_goes_by_its_own_file(project, cwd):
    for name in ("a", "b"):
        project.write(f"{name}/.git/HEAD", "")
        project.write(f"{name}/.mcp.json", servers(**{name: UNTYPED}))
    project.write("a/.migrate.toml", 'ignore = ["missing-type"]')
    named = [project.path("a/.mcp.json"), project.path("b/.mcp.json")]
    result = project.run("check", "--format", "json", *named, cwd=cwd)
    assert [finding["server"] for finding in result.json["findings"]] == ["b"]

    project.run("fix", "--write", *reversed(named), cwd=cwd)
    assert project.servers("a/.mcp.json") == {"a": UNTYPED}
    assert project.servers("b/.mcp.json") == {"b": UNTYPED | {"type": "http"}}
