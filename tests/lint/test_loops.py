"""What holds for every rule: selection only filters, and a fix that does not settle is never written."""

import shlex

import pytest

from migrate.lint import entries, files
from migrate.model.edit import Set, TextEdit
from migrate.model.finding import Problem, fix, problem_at, rewrite
from migrate.rules.manual import page
from migrate.rules.registry import rule_names
from tests.support.entry_tables import put, run

CHECKED = [name for name in rule_names() if shlex.split(page(name).command)[1] in ("check", "fix")]


@pytest.mark.parametrize("rule", [name for name in CHECKED if page(name).files("before")])
def test_selection_only_filters(project, rule):
    for name, text in page(rule).files("before").items():
        project.write(name, text)
    project.write("more/.mcp.json", {"servers": {"a b": run("docker run -t img"), "c": {"serverUrl": " x.example"}}})
    found = project.findings()
    for name in {rule, "docker-flags", "bad-url", "foreign-field"}:
        assert project.findings("--select", name) == [each for each in found if each["rule"] == name]
        assert project.findings("--ignore", name) == [each for each in found if each["rule"] != name]


def test_a_selected_problem_behind_another_is_reported_and_the_other_is_not_fixed(project):
    put(project, run("docker run img"))
    before = project.snapshot()
    assert project.rules("--select", "docker-flags") == ["docker-flags"]
    result = project.run("fix", "--write", "--select", "docker-flags")
    assert (result.code, "rule that is not selected" in result.said, project.snapshot()) == (1, True, before)
    assert project.run("fix", "--write", "--select", "docker-flags,command-with-arguments").code == 0
    assert project.servers()["demo"] == run("docker", "run", "-i", "img")


def growing(server, context):
    yield Problem(("command",), "Too short.", "Lengthen it.", fix(Set(("command",), server.entry["command"] + "x")))


def undoing(server, context):
    if "-i" in server.argv:
        yield Problem(("args",), "Has -i.", "Drop it.", fix(Set(("args",), ["run", "img"])))


def padding(document, layout):
    yield problem_at(0, "Too short.", "Pad it.", rewrite(TextEdit(0, 0, " ")))


def with_check(rules_of, name, check):
    return lambda kind: [rule._replace(check=check) if rule.name == name else rule for rule in rules_of(kind)]


@pytest.mark.parametrize(
    ("name", "faulty", "args"),
    [("placeholder", growing, ["ps"]), ("placeholder", undoing, ["run", "img"]), ("comment", padding, ["ps"])],
)
def test_a_fix_that_does_not_settle_is_reported_and_never_written(project, monkeypatch, name, faulty, args):
    for module, function in ((entries, "entry_rules"), (files, "document_rules")):
        monkeypatch.setattr(module, function, with_check(getattr(module, function), name, faulty))
    put(project, run("docker", *args))
    before = project.snapshot()
    result = project.run("fix", "--write")
    assert (result.code, project.snapshot()) == (1, before)
    assert "never settles" in result.said


def test_findings_point_at_the_lines_on_disk_after_other_fixes(project):
    text = '// one\n// two\n{"a": {"url": "https://a.example", "dev": {"x": 1}},\n"b": {"command": "x"},\n}\n'
    project.write(".mcp.json", text)
    assert ".mcp.json:3:36: warning [ignored-field]" in project.run("fix").said
