"""Variables, paths and shells in a plugin's entries."""

import pytest

from tests.support.entry_tables import assert_fixed, assert_left_alone, assert_only_reported, cases, env, run


@pytest.fixture(autouse=True)
def plugin(project):
    project.write(".claude-plugin/plugin.json", {"name": "demo"})


@cases(
    {
        "its variable in a default": env(D="${D:-${CLAUDE_PROJECT_DIR}/data}", E="${E:-${CLAUDE_PLUGIN_DATA}}"),
        "the open project's script": run("php", "artisan", "serve"),
        "the open project's file": run("demo", "--config", "./a.json", "${CLAUDE_PROJECT_DIR:-.}/b"),
        "the open project's task": run("npm", "run", "mcp"),
    }
)
def test_left_alone(project, case):
    assert_left_alone(project, case)


def test_its_own_file_is_found_from_its_root(project):
    project.write("s.js", "")
    assert_fixed(project, "relative-path", run("node", "s.js"), run("node", "${CLAUDE_PLUGIN_ROOT}/s.js"), "--unsafe")


def test_a_script_that_it_lacks_is_only_reported(project):
    assert_only_reported(project, "relative-path", "warning", run("node", "dist/s.js"), "`dist/s.js`")


def test_a_default_hides_its_root(project):
    before, after = (run("node", f"${{CLAUDE_PLUGIN_ROOT{default}}}/s.js") for default in (":-.", ""))
    assert_fixed(project, "plugin-variable", before, after, "--unsafe")


def test_a_shell_fails_on_windows(project):
    assert_only_reported(project, "plugin-shell", "warning", run("bash", "-c", "exec demo"), "Windows")
