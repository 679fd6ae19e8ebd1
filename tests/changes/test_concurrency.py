"""Real processes that have all made their plan before any of them writes."""

import os
import subprocess
import sys

import pytest

# Reports when its plan is made, and waits to be let go.
RUNNER = """
import sys
from migrate.changes import commit
from migrate.cli.main import main
our_turn = commit.our_turn
commit.our_turn = lambda *args: (print(flush=True), sys.stdin.read(), our_turn(*args))[2]
main()
"""
NAMES = ["a", "b", "c"]


@pytest.mark.parametrize(
    ("target", "exists", "one_home"),
    [
        (".mcp.json", False, True),
        (".mcp.json", True, True),
        ("~/.claude.json", False, True),
        (".mcp.json", False, False),
    ],
)
def test_every_run_keeps_its_server(project, target, exists, one_home):
    if not one_home and os.name == "nt":
        pytest.skip("Windows cannot lock a folder")
    if exists:
        project.write(target, {"mcpServers": {"old": {"command": "old"}}})
    runs = []
    for name in NAMES:
        project.write(f"{name}.json", {"mcpServers": {name: {"command": name}}})
        scope = "project" if target == ".mcp.json" else "user"
        command = [sys.executable, "-c", RUNNER, "convert", f"{name}.json", "--scope", scope, "--write"]
        env = os.environ | ({} if one_home else {"XDG_STATE_HOME": str(project.home / name)})
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        runs.append(subprocess.Popen(command, cwd=project.root, env=env, **pipes))
    for run in runs:
        assert run.stdout.readline()
    for run in runs:
        run.stdin.close()
    for run in runs:
        with run:
            said = run.stderr.read()
        assert run.returncode == 0, said
    assert sorted(project.servers(target)) == NAMES + ["old"] * exists
    if one_home:
        for _ in NAMES:
            assert project.run("undo", "--write").code == 0
        assert project.path(target).exists() == exists
