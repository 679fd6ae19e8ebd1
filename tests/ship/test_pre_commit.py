"""The hooks under the real pre-commit, which needs the package index."""

import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from migrate.clients.registry import CLIENTS
from tests.support.project import REPOSITORY, Project

PROJECT_PLACES = [place for client in CLIENTS.values() for place in client.project_places]
HOOKS = {hook["id"]: hook for hook in YAML(typ="safe").load(REPOSITORY / ".pre-commit-hooks.yaml")}


def test_the_hooks_under_real_pre_commit(project, release):
    def commit():
        project.git("add", "-A")
        try:
            project.git("commit", "-m", "Change")
        except subprocess.CalledProcessError as stopped:
            return stopped.stdout + stopped.stderr
        return None

    revision = Project(release, release).git("rev-parse", "HEAD").stdout.strip()
    hooks = [{"id": name} for name in ("migrate-fix", "migrate-check", "migrate-sync")]
    project.write(".pre-commit-config.yaml", {"repos": [{"repo": str(release), "rev": revision, "hooks": hooks}]})
    project.git("init", "-q")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project.root, check=True)
    docs, notes = {"url": "https://docs.example.com/mcp"}, {"command": "node", "args": ["${workspaceFolder}/s.js"]}
    project.write(".mcp.json", {"servers": {"docs": docs, "notes": notes}})
    editors = project.write(".cursor/mcp.json", {"mcpServers": {"docs": docs}}).read_bytes()

    assert "[missing-type]" in commit()
    assert project.servers() == {"docs": docs | {"type": "http"}, "notes": {"command": "node", "args": ["./s.js"]}}
    assert project.path(".cursor/mcp.json").read_bytes() == editors
    assert commit() is None

    project.write(".cursor/mcp.json", {"mcpServers": {"docs": docs, "new": {"command": "new"}}})
    assert "hook id: migrate-sync" in commit()
    project.run("convert", "--write")
    assert commit() is None

    project.write("app/.mcp.json", {"mcpServers": {"a": {"command": ""}}})
    assert "hook id: migrate-check" in commit()

    (cached,) = project.home.glob(".cache/pre-commit/*/py_env-*/bin/migrate")
    refused = subprocess.run([cached, "secret", "set", "KEY"], input=b"value", cwd=project.root, capture_output=True)
    assert refused.returncode == 2 and b"pipx install" in refused.stderr


@pytest.mark.parametrize("hook", ["migrate-check", "migrate-fix"])
def test_the_hooks_match_only_claude_codes_files(hook):
    editors = [place.replace("*", "x") for place in PROJECT_PLACES]
    ours = [".mcp.json", "a/.mcp.json", ".claude/mcp.json", ".claude/settings.json", ".claude/agents/a.md", "a/b.py"]
    others = ["package.json", "README.md", ".claude/launch.json", ".claude/hooks/package.json"]
    assert [path for path in ours + editors + others if re.search(HOOKS[hook]["files"], path)] == ours
    assert HOOKS[hook]["require_serial"]


def test_the_sync_hook_matches_every_editors_file():
    assert [
        place for place in PROJECT_PLACES if not re.search(HOOKS["migrate-sync"]["files"], place.replace("*", "x"))
    ] == []
