"""What a program lacks, and what would work in its place."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.doctor import programs
from tests.support.clinic import HTTP, SHARED, advised, odd

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs `#!` lines and file modes")


@pytest.fixture(autouse=True)
def bare_machine(project, monkeypatch):
    """Only the scratch home is searched, and PATH holds only `sh` and `env`."""
    monkeypatch.setattr(programs, "_ON_MACHINE", [place for place in programs._ON_MACHINE if place[0] == "~"])
    (folder := project.path("~/path")).mkdir()
    for name in ("sh", "env"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))


def serving():
    entry = odd()
    return f"#!/bin/sh\nexec {entry['command']} -IS {entry['args'][1]} {{}}\n"


def named(problem):
    return re.search("`([^`]+)`", problem["next_step"])[1]


@pytest.mark.parametrize(
    ("command", "installed"),
    [
        ("uvx", ["~/.local/bin/uvx"]),
        ("tool", [".venv/bin/tool", "~/.local/bin/tool"]),
        ("tool", ["node_modules/.bin/tool"]),
        ("python", ["~/path/python3"]),
        ("node", ["~/.nvm/versions/node/v22.1.0/bin/node", "~/.nvm/versions/node/v9.11.2/bin/node"]),
        ("${HOME}/opt/node-v18.2.0/bin/node", ["~/opt/node-v20.11.1/bin/node", "~/path/node"]),
        ("/opt/homebrew/bin/absent-uvx", ["~/path/absent-uvx"]),
        ("deno", ["~/.local/share/mise/installs/deno/2.1.0/bin/deno"]),
    ],
)
def test_the_program_that_would_work_is_named(clinic, command, installed):
    first, *_ = [clinic.program(path) for path in installed]
    clinic.approved(s={"command": command})
    assert named(clinic.problems()["s"]["missing-command"]) == str(first)


def test_a_program_that_would_not_work_either_is_passed_over(clinic):
    clinic.program(".venv/bin/tool", "#!/moved/.venv/bin/python\n")
    clinic.write("node_modules/.bin/tool", "")
    clinic.program("~/.local/bin/tool", serving())
    clinic.approved(s={"command": "tool"})
    clinic.approved(s={"command": named(clinic.problems("--connect")["s"]["missing-command"])})
    assert clinic.causes("--connect") == {"s": None}


@pytest.mark.parametrize("command", ["./bin/sh", "/gone/.venv/bin/python"])
def test_no_program_of_the_machine_stands_in_for_a_projects_own(clinic, command):
    clinic.program("~/path/python3")
    clinic.approved(s={"command": command})
    assert "would work" not in clinic.problems()["s"]["missing-command"]["next_step"]


def test_a_program_that_needs_its_neighbours_has_to_go_on_path(clinic, monkeypatch):
    folder = clinic.program("~/.nvm/versions/node/v22.1.0/bin/node", serving()).parent
    npx = clinic.program(folder / "npx", "#!/usr/bin/env node\n")
    clinic.approved(bare={"command": "npx"}, full={"command": str(npx)})
    problems = clinic.problems("--connect")
    assert f"needs the programs beside it: put {folder} on PATH" in problems["bare"]["missing-command"]["next_step"]
    assert f"It is in {folder}: put that on PATH" in problems["full"]["missing-interpreter"]["next_step"]
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    assert clinic.causes("--connect") == {"bare": None, "full": None}


def test_a_script_under_a_version_that_is_gone(clinic, project):
    script = clinic.write("~/node/v22.1.0/lib/s.sh", "")
    clinic.approved(s={"command": "sh", "args": [str(project.path("~/node/v18.0.0/lib/s.sh"))]})
    assert named(clinic.problems()["s"]["missing-script"]) == str(script)


def test_line_ends_and_mode_are_reported_together_and_the_commands_cure_them(clinic, project):
    clinic.write("my tools/serve", serving().replace("\n", "\r\n"))
    clinic.approved(s={"command": "./my tools/serve"})
    problems = clinic.problems("--connect")["s"]
    assert list(problems) == ["not-executable", "crlf-script"]
    if not shutil.which("perl", path=os.defpath):
        pytest.skip("needs perl")
    for problem in problems.values():
        subprocess.run(advised(problem), cwd=project.root, env={"PATH": os.defpath}, check=True)
    assert clinic.problems("--connect") == {"s": {}}


def test_all_that_a_server_lacks_comes_in_one_run(clinic):
    entry = {"command": "node", "args": ["--env-file=.env", "s.js"], "env": {"A": "${A_UNSET}", "B": "${B_UNSET}"}}
    untyped = {"url": HTTP["url"], "headers": {"X": "${A_UNSET}"}}
    clinic.servers(s=entry, untyped=untyped)
    causes = {name: [one["cause"] for one in row["problems"]] for name, row in clinic.rows().items()}
    assert causes == {
        "s": ["pending", *["unset-variable"] * 2, "missing-command", "missing-env-file", "missing-script"],
        "untyped": ["missing-type", "unset-variable"],
    }
    clinic.write(".mcp.json", '{"mcpServers": {"s": {"command": "absent"},}}')
    assert list(clinic.problems()["s"]) == ["skipped", "missing-command"]


@pytest.mark.parametrize("args", [["-S", "-m", "tracker.server"], ["-S", "s.py"]])
def test_a_missing_module_that_the_projects_environment_has(clinic, project, args):
    clinic.write("s.py", "import os\nimport tracker.server\n")
    clinic.write(".venv/lib/python3.12/site-packages/tracker/server.py", "")
    python = clinic.program(".venv/bin/python", serving())
    clinic.approved(s={"command": sys.executable, "args": args})
    suspicion = clinic.problems()["s"]["missing-module"]
    assert (suspicion["severity"], named(suspicion)) == ("warning", str(python))
    (problem,) = clinic.problems("--connect")["s"].values()
    assert ("lacks the module `tracker`" in problem["message"], named(problem)) == (True, str(python))
    clinic.approved(s={"command": str(python), "args": args})
    assert clinic.problems("--connect") == clinic.problems() == {"s": {}}


def test_what_a_dead_servers_last_words_give_away(clinic, project):
    clinic.write("package.json", {})
    clinic.program("~/.local/bin/uvx")
    clinic.approved(
        package=odd(stderr="Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from s.js", exit=1),
        inner={"command": "sh", "args": ["-c", "uvx demo"]},
    )
    package, inner = (causes["exited"] for causes in clinic.problems("--connect").values())
    assert "`zod`" in package["message"] and f"`npm install` in {project.root}" in package["next_step"]
    assert str(Path.home() / ".local/bin") in inner["next_step"]


def test_a_variable_that_a_container_is_to_inherit(clinic, monkeypatch):
    monkeypatch.setenv("SET_TOKEN", "hunter2-hunter2")
    clinic.program("~/path/docker")
    clinic.write(SHARED, {"env": {"TEAM": "a"}})
    flags = ["-e", "UNSET_TOKEN", "--env=OPTIONAL", "-e", "SET_TOKEN", "-e", "OWN", "-e", "TEAM", "-e", "A=b"]
    clinic.approved(s={"command": "docker", "args": ["run", "-i", *flags, "demo", "-e", "X"], "env": {"OWN": "a"}})
    problems = clinic.rows()["s"]["problems"]
    assert [(one["message"].split()[0], one["severity"]) for one in problems] == [
        ("UNSET_TOKEN", "error"),
        ("OPTIONAL", "warning"),
    ]


def test_placeholders_in_the_entry_or_in_a_variable(clinic, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "your-token-here")
    clinic.approved(
        entry={"command": "sh", "env": {"API_KEY": "YOUR_API_KEY"}},
        variable={"command": "sh", "env": {"API_KEY": "${DOCS_TOKEN}"}},
        host=HTTP | {"url": "https://<team>.example.test/mcp"},
    )
    problems = clinic.problems()
    assert all("placeholder" in causes for causes in problems.values())
    assert clinic.causes() == {"entry": None, "variable": None, "host": "invalid-url"}


def test_a_variable_that_steers_claude_code_is_not_to_be_exported(clinic, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    clinic.approved(s={"command": "sh", "args": ["${ANTHROPIC_API_KEY}"]})
    assert "do not export it" in clinic.problems()["s"]["unset-variable"]["next_step"]
