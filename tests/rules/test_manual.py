"""Every example in the rule pages is true."""

import os
import runpy
import shlex

import pytest

from migrate.rules.manual import page
from migrate.rules.registry import rule_names
from tests.support.project import REPOSITORY

SHOWN_ROOT = "/home/you/project"


def put(project, files):
    for name, text in files.items():
        project.write(name, text.replace(SHOWN_ROOT, project.root.as_posix()))


@pytest.mark.parametrize("rule", [rule for rule in rule_names() if page(rule).files("before")])
def test_example(project, rule):
    example = page(rule)
    if os.name == "nt" and '"command": "sh"' in "".join(example.files("after").values()):
        pytest.skip("shows the wrapper for a POSIX shell")
    command = shlex.split(example.command)[1:]
    put(project, example.files("before"))
    if rule == "machine-path":
        project.track()
    assert f"[{rule}]" in project.run(*command).said
    if "--write" in command:
        for name, text in example.files("after").items():
            assert project.text(name) == text.replace(SHOWN_ROOT, project.root.as_posix())
        written = project.snapshot()
        project.run(*command)
        assert project.snapshot() == written
    elif example.files("after"):
        put(project, example.files("after"))
        assert f"[{rule}]" not in project.run(*command).said


def test_rules_page_is_current():
    generator = runpy.run_path(REPOSITORY / "scripts" / "write_rules_page.py")
    assert generator["TARGET"].read_text("utf-8") == generator["rules_page"](), "run scripts/write_rules_page.py"


def test_explain_prints_the_example(project):
    result = project.run("explain", "missing-type")
    assert result.code == 0
    assert '"type": "http"' in result.out
    assert all(rule in project.run("explain").out for rule in ("missing-type", "wrapper"))
