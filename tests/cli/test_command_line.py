"""Help, suggestions, report formats, and text that must stay text."""

import json
import os
import signal
import subprocess
import sys

import jsonschema
import pytest

from tests.support.project import REPOSITORY, posix_only

UNTYPED = {"mcpServers": {"docs": {"url": "https://docs.example.com/mcp"}}}
TOKEN = "ghp_" + "Zq7" * 12
MIGRATE = [sys.executable, "-m", "migrate"]


def on_terminal(project, *args, **env):
    if os.name == "nt":
        pytest.skip("needs a POSIX pseudo-terminal")
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*MIGRATE, *args], cwd=project.root, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | env
    ):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("command", ["", "convert", "check", "fix", "doctor", "timeouts", "explain"])
def test_help_has_examples_and_fits(project, command):
    result = project.run(*command.split(), "--help")
    assert (result.code, "Examples:" in result.out) == (0, True)
    assert max(map(len, result.out.splitlines())) <= 80


def test_version(project):
    from migrate import __version__

    assert project.spawn("--version").out.startswith(f"migrate {__version__} ")


@pytest.mark.parametrize(
    ("args", "meant"),
    [
        ("fix --wirte", "--write"),
        ("convert --from vs-code", "`vscode`"),
        ("check --ignore missing-typ", "`missing-type`"),
        ("explain wraper", "`wrapper`"),
        ("covnert", "'convert'"),
        ("check --format jsno", "'json'"),
        ("convert --write --check", "--check"),
    ],
)
def test_a_slip_gets_a_suggestion(project, args, meant):
    result = project.run(*args.split())
    assert (result.code, result.out) == (2, "")
    assert meant in result.err


@pytest.mark.parametrize(
    ("typed", "offered"), [("co", "convert"), ("convert --from cur", "cursor"), ("explain missing-t", "missing-type")]
)
def test_completion(project, typed, offered):
    asked = {
        "_MIGRATE_COMPLETE": "complete_bash",
        "COMP_WORDS": f"migrate {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert project.spawn(env=os.environ | asked).out.split() == [offered]


def test_json_report(project):
    project.write(".mcp.json", UNTYPED)
    report = project.run("check", "--format", "json").json
    jsonschema.validate(report, json.loads((REPOSITORY / "schemas" / "findings.schema.json").read_text()))
    (finding,) = report["findings"]
    assert "skips" in finding.pop("message")
    place = {"path": ".mcp.json", "line": 4, "column": 7}
    assert finding == {"rule": "missing-type", "severity": "error", "server": "docs", "fix": "safe"} | place


def test_annotations_and_sarif(project):
    project.write("a,b c/.mcp.json", UNTYPED)
    annotation = project.run("check", "--format", "github").out
    assert annotation.startswith("::error file=a%2Cb c/.mcp.json,line=4,col=7,title=missing-type::docs: ")
    sarif = project.run("check", "--format", "sarif").json
    (result,) = sarif["runs"][0]["results"]
    assert (sarif["version"], result["ruleId"], result["level"]) == ("2.1.0", "missing-type", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%20c/.mcp.json"},
        "region": {"startLine": 4, "startColumn": 7},
    }
    assert [rule["id"] for rule in sarif["runs"][0]["tool"]["driver"]["rules"]] == ["missing-type"]


@pytest.mark.parametrize("schema", sorted((REPOSITORY / "schemas").glob("*.json")), ids=lambda path: path.name)
def test_our_schemas_are_valid(schema):
    assert jsonschema.Draft202012Validator.check_schema(json.loads(schema.read_text())) is None


def test_a_terminal_gets_colour_and_a_masked_excerpt(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "a", "env": {"API_KEY": TOKEN}}}})
    assert "\x1b[33mwarning" in on_terminal(project, "check")
    plain = on_terminal(project, "check", NO_COLOR="1")
    assert '6 | "API_KEY": "********"\n       | ^\n' in plain
    assert "\x1b" not in plain
    assert max(map(len, plain.splitlines())) <= 80


@pytest.mark.parametrize(
    "args",
    [
        "check",
        "check --format github",
        "check --format json",
        "check --format sarif",
        "fix",
        "convert c.json",
        "convert c.json --format add-json",
        "convert c.json --format add-json --shell powershell --ignore invalid-name",
        "doctor",
        "timeouts",
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="needs POSIX file names, which may hold control characters")
def test_control_characters_forge_nothing(project, args):
    forged = "a\n::error::forged\r\x1b[2J\x9b\u202e\u2028"
    config = {"mcpServers": {forged: {"command": forged, "args": [f"./{forged}"], forged: 1}}}
    project.write("c.json", config)
    if not args.startswith("convert"):
        project.write(".mcp.json", config)
        project.write(f"{forged}/.mcp.json", UNTYPED)
    result = project.run(*args.split())
    lines = (result.out + result.err).split("\n")
    assert all(line.isprintable() and not line.lstrip().startswith("::error::") for line in lines)
    assert "forged" in result.said


@pytest.mark.parametrize("args", ["check", "fix", "explain", "convert .mcp.json -o new.json --format json"])
@posix_only
def test_a_closed_pipe_ends_quietly(project, args):
    project.write(".mcp.json", UNTYPED)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MIGRATE, *args.split()], cwd=project.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.stderr, done.returncode != 0) == (b"", True)


@posix_only
def test_ctrl_c_ends_quietly(project):
    with subprocess.Popen(
        [*MIGRATE, "convert", "-"], cwd=project.root, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdin.write(b" " * 200_000)  # More than a pipe holds, so this returns once it is being read.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_a_clean_check_loads_no_code_for_settings_or_timers(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "npx", "args": ["a"], "env": {"A": "${A}"}}}})
    imported = project.spawn("check", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).err
    modules = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "migrate.rules.registry" in modules
    assert not modules & {"migrate.lint.settings", "migrate.claude.timers"}
    assert "migrate.secrets.scanner" not in modules


@pytest.mark.parametrize("args", ["check", "fix --write", "convert --write"])
def test_a_json_only_run_loads_no_heavy_library(project, args):
    project.write(".mcp.json", UNTYPED)
    project.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "python", "args": ["app.py"]}}})
    project.write("app.py", "print('unrelated')\n")
    project.write(".github/workflows/ci.yml", "on: push\n")
    imported = project.spawn(*args.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).err
    packages = {
        line.split("|")[-1].strip().split(".")[0] for line in imported.splitlines() if line.startswith("import time")
    }
    assert ("migrate" in packages, "typer" in packages) == (True, False)
    assert not packages & {"libcst", "ruamel", "mcp", "ast_grep_py", "rich", "tomlkit", "questionary", "sqlite3"}
    # Only `convert` meets an entry that stays invalid: the one that is in the target already.
    assert ("jsonschema" in packages) <= args.startswith("convert")
