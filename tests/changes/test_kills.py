"""Wherever a run is killed, nothing of it is left once the next command has run."""

import json
import os
import subprocess
import sys

import pytest

from migrate.changes.commit import clear_up_after_kill, writing
from migrate.changes.state import state_directory, unfinished_file
from migrate.model.machine import current_machine
from tests.changes.test_journal import kept
from tests.support.project import posix_only

STATE = {"mcpServers": {"other": {"command": "other", "env": {"TOKEN": "bystander-token"}}}}
SOURCE = {"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "written-token"}, "disabledTools": ["drop"]}}}
CONVERT = ("convert", "source.json", "--scope", "local", "--write")
# Runs the command in copy1, copy2 and so on, killing it at its Nth call that may change a file, until one survives.
KILLER = """
import contextlib, itertools, os, sys
from migrate.changes import commit, undo
from migrate.cli.main import main
import migrate.convert.plan, migrate.report.summary
def count(frame, event, function):
    global left
    if event == "c_call" and function.__name__ in CALLS:
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
CALLS = {"open", "write", "flush", "mkdir", "rmdir", "replace", "unlink", "chmod", "chown"}
@contextlib.contextmanager
def our_turn(*args, real=commit.our_turn, **options):
    sys.setprofile(count)
    with real(*args, **options):
        yield
    sys.setprofile(None)
commit.our_turn = our_turn
for left in itertools.count(1):
    if not (child := os.fork()):
        os.environ["HOME"] = os.path.abspath(f"copy{left}")
        os.chdir(f"copy{left}/app")
        main()
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        sys.exit(print(left))
"""


def leftovers(home):
    names = [path.name for path in home.rglob("*") if path.name.endswith((".tmp", "unfinished", ".json.lock"))]
    return names + [
        run.name for run in state_directory(current_machine()).glob("journal/*") if os.listdir(run) != ["run.json"]
    ]


@posix_only
@pytest.mark.parametrize("killed", ["convert", "undo"])
def test_a_kill_at_any_point_leaves_nothing(project, monkeypatch, killed):
    homes = [project.path(f"copy{number}") for number in range(1, 70)]
    for home in homes:
        project.write(home / ".claude.json", STATE)
        project.write(home / "app/source.json", SOURCE)
        if killed == "undo":
            monkeypatch.setenv("HOME", str(home))
            project.run(*CONVERT, cwd=home / "app")
    command = [sys.executable, "-c", KILLER, *(CONVERT if killed == "convert" else ("undo", "--write"))]
    points = int(subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True).stdout)
    assert 20 < points < len(homes)
    seen = set()
    for home in homes[:points]:
        monkeypatch.setenv("HOME", str(home))
        assert "-token" not in kept()
        seen.update(name.rpartition(".")[2] for name in leftovers(home))
        if (lock := home / ".claude.json.lock").exists():
            os.utime(lock, (0, 0))  # Saves waiting until it counts as abandoned.
        project.run("check", cwd=home / "app")
        assert leftovers(home) == []
        assert project.run("undo", "--write", cwd=home / "app").code == 0
        assert json.loads((home / ".claude.json").read_text()) == STATE
        assert (os.listdir(home / "app"), leftovers(home)) == (["source.json"], [])
    assert seen >= {"tmp", "unfinished", "lock"}


def test_a_run_that_is_still_writing_is_left_alone(project):
    with writing([project.path(".mcp.json")], current_machine()):
        staged = project.write(".migrate-0123456789ab.tmp", "half")
        clear_up_after_kill(current_machine())
        assert (staged.exists(), unfinished_file(current_machine()).exists()) == (True, True)
    assert (staged.exists(), unfinished_file(current_machine()).exists()) == (False, False)
