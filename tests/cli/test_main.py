"""Plain forms go round Typer, and mean what they would mean to it."""

import inspect
import re

import pytest
import typer

from migrate import api
from migrate.cli import app, main

UNTYPED = {"mcpServers": {"docs": {"url": "https://docs.example.com/mcp"}}}
PLAIN = [
    *([command] for command in main.PLAIN_SWITCHES),
    *([command, switch] for command, switches in main.PLAIN_SWITCHES.items() for switch in switches),
    *([command, flag, "wrong"] for command, flags in main.PLAIN_CHOICES.items() for flag in flags),
    ["check", ".mcp.json", "--strict", "./.mcp.json"],
    ["check", "missing.json"],
    ["check", ""],
    ["fix", "--write", "--default-paths", "relative", ".mcp.json"],
    ["fix", "--paths", "relative", "./.mcp.json", "--paths", "portable"],
    ["fix", "--paths"],
    ["fix", "--paths", "--write"],
    ["convert", ".cursor", "--scope", "local"],
    ["convert", "--paths", "portable", "--write", "--write"],
    ["convert", "--check", "--hook"],
    ["convert", "--check", "--write"],
]


@pytest.mark.parametrize("words", PLAIN, ids=" ".join)
def test_a_plain_form_does_what_typer_does(project, monkeypatch, words):
    def outcome():
        project.write(".mcp.json", UNTYPED)
        project.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "node", "args": ["${workspaceFolder}/a"]}}})
        code, out, err = project.run(*words)
        files = project.snapshot()
        project.run("undo", "--write")
        return code, out, re.sub("Backup: .*", "", err), files

    assert main.plain_arguments(words) is not None
    plain = outcome()
    monkeypatch.setattr(main, "plain_arguments", lambda words: None)
    assert outcome() == plain


@pytest.mark.parametrize(
    "line", ["", "doctor", "check -h", "check -", "check --write", "fix -- a", "fix --paths=relative"]
)
def test_anything_else_goes_to_typer(line):
    assert main.plain_arguments(line.split()) is None


@pytest.mark.parametrize(("name", "own"), [("check", {"format"}), ("fix", set()), ("convert", {"hook"})])
def test_the_apis_options_have_the_names_and_defaults_of_the_flags(name, own):
    single = typer.Typer(add_completion=False)
    single.command()(app.COMMANDS[name])
    _, *flags = (flag for flag in typer.main.get_command(single).params if flag.name not in own)
    _, *keywords = inspect.signature(getattr(api, name)).parameters.values()
    assert [flag.opts[-1] for flag in flags] == ["--" + each.name.strip("_").replace("_", "-") for each in keywords]
    assert [flag.default or None for flag in flags] == [each.default or None for each in keywords]
