"""action.yml. GitHub is not reached: the file is held to its schema, and its steps run as the runner would run them."""

import os
import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.support.project import REPOSITORY, Result, posix_only

pytestmark = posix_only

ACTION = YAML(typ="safe").load(REPOSITORY / "action.yml")
_, INSTALL, CHECK = ACTION["runs"]["steps"]
GOOD = {"mcpServers": {"docs": {"type": "http", "url": "https://docs.example.com/mcp"}}}
UNTYPED = {"mcpServers": {"docs": {"url": "https://docs.example.com/mcp"}}}
AWKWARD = ["two words", "it's", 'a"b', "$(touch ran)", "`touch ran`", "a;touch ran", "--strict", "-x", "*", "a\\b"]


def run_step(project, step, inputs=None, **job):
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in (inputs or {}).items()}
    values["steps.python.outputs.python-path"] = sys.executable

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda expression: values[expression[1]], text)

    env = os.environ | job | {"RUNNER_TEMP": str(project.path("~/runner temp"))}
    env |= {name: filled(value) for name, value in step["env"].items()}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", project.write("~/step.sh", filled(step["run"]))]
    folder = project.root / filled(step.get("working-directory", "."))
    done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def obeyed(result):
    """The lines that the runner takes for commands."""
    log = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", result.out) + result.err
    return [line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line]


@pytest.fixture
def check(project):
    """Runs the last step, with the tests' own environment in place of an install."""
    project.git("init", "-q")
    project.path("~/runner temp").mkdir()
    project.path("~/runner temp/migrate").symlink_to(sys.prefix)
    return lambda **inputs: run_step(project, CHECK, {name.replace("_", "-"): text for name, text in inputs.items()})


def test_it_fits_the_schema():
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml"]
    subprocess.run(command, cwd=REPOSITORY, check=True)


def test_no_expression_stands_in_a_script():
    assert "${{" not in INSTALL["run"] + CHECK["run"]


def test_it_installs_its_own_checkout_whatever_modules_the_project_has(project, release):
    for name in ("migrate/__init__.py", "pip.py", "venv.py", "secrets.py", "hatchling/__init__.py"):
        project.write(name, "raise SystemExit('the project ran')")
    project.write(".mcp.json", UNTYPED)
    checkout = release.rename(release.with_name("the action"))
    job = {"GITHUB_ACTION_PATH": str(checkout), "PYTHONPATH": str(project.root)}
    installed = run_step(project, INSTALL, **job)
    assert installed.code == 0, installed.said
    result = run_step(project, CHECK, **job)
    assert result.code == 1
    (annotation,) = obeyed(result)
    assert annotation.startswith("::error file=.mcp.json,line=4,col=7,title=missing-type::docs: ")


def test_only_strict_fails_on_a_warning(project, check):
    project.write(".mcp.json", {"mcpServers": {"docs": GOOD["mcpServers"]["docs"] | {"autoApprove": ["a"]}}})
    result = check()
    assert result.code == 0 and obeyed(result)[0].startswith("::warning ")
    assert check(strict="true").code == 1


def test_paths_are_data(project, check):
    for name in [*AWKWARD, "not named"]:
        project.write(f"{name}/.mcp.json", UNTYPED)
    before = project.snapshot()
    result = check(paths="\r\n".join(f"  {name} " for name in AWKWARD) + "\n\n")
    assert result.code == 1
    assert [re.search("file=(.*?)/.mcp.json", line)[1] for line in obeyed(result)] == AWKWARD
    assert project.snapshot() == before


@pytest.mark.parametrize("name", ['$(touch ran) "it\'s"/a b.sarif', "-p/-x.sarif"])
def test_sarif_is_written_even_when_the_check_fails(project, check, name):
    folder = "$(touch ran) app"
    project.write(f"{folder}/.mcp.json", UNTYPED)
    assert check(sarif=name, working_directory=folder).code == 1
    assert [found["ruleId"] for found in project.read(f"{folder}/{name}")["runs"][0]["results"]] == ["missing-type"]
    assert set(project.snapshot()) == {f"{folder}/.mcp.json", f"{folder}/{name}"}


@pytest.mark.parametrize("inputs", [{"strict": "$(touch ran)"}, {"sync": "yes"}, {"paths": "##[error]missing"}])
def test_a_wrong_input_fails_and_leaves_no_file(project, check, inputs):
    result = check(sarif="out.sarif", **inputs)
    assert result.code == 2 and not project.snapshot()
    assert obeyed(result) in ([], ["::error::The inputs strict and sync take true or false."])


def test_sync_fails_while_a_change_is_pending(project, check):
    project.write(".mcp.json", GOOD | {"note": "##[error]obeyed"})
    project.write(".cursor/mcp.json", {"mcpServers": {"new": {"command": "new"}}})
    before = project.snapshot()
    assert check().code == 0
    result = check(sync="true")
    assert result.code == 1 and "##[error]obeyed" in result.out and not obeyed(result)
    assert project.snapshot() == before
    project.run("sync", "--write")
    assert check(sync="true").code == 0
