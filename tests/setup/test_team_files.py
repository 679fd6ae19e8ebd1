"""The hooks that `setup` adds are a config that pre-commit accepts."""

import pytest
from pre_commit.clientlib import load_config

from migrate.changes.draft import Draft
from migrate.setup.team_files import HOOKS_FILE, with_hooks

THEIRS = "- repo: meta\n  hooks:\n  - id: identity  # keep\n"


@pytest.mark.parametrize(
    "old",
    [
        None,
        f"# ours\nrepos:\n{THEIRS}fail_fast: true\n",
        "repos:  # all\r\n\r\n    -   repo: meta\r\n        hooks: [{id: identity}]",
    ],
)
def test_the_hooks_come_first_and_all_else_keeps_its_text(project, old):
    if old:
        project.write(HOOKS_FILE, old)
    path = project.write(HOOKS_FILE, with_hooks(Draft(), project.root).text)
    ours, *theirs = load_config(str(path))["repos"]
    assert {hook["id"]: hook["entry"].split()[0] for hook in ours["hooks"]} == dict.fromkeys(
        ["migrate-check", "migrate-fix", "migrate-sync"], "migrate"
    )
    assert len(theirs) == bool(old)
    assert all(line in project.text(HOOKS_FILE) for line in (old or "").splitlines(keepends=True))
    assert with_hooks(Draft(), project.root) is None


@pytest.mark.parametrize("old", ["repos: [{repo: meta, hooks: [{id: identity}]}]\n", "repos: [\n"])
def test_a_config_that_cannot_be_added_to_is_not_touched(project, old):
    project.write(HOOKS_FILE, old)
    assert with_hooks(Draft(), project.root) is None
