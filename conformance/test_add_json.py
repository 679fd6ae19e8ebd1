"""Our add-json commands, run by real shells, against `--write`; and Claude Code loads both at every scope."""

import shutil

import pytest

from conformance import programs
from conformance.receipts import DIRECTORIES, assert_received, entries, http, stdio

AWKWARD = [
    *("it's", '"double"', "''", '""', "‘curly’ “quotes” ‚low‛", "back\\slash", "ends in\\", '\\"', "\\\\", "\\u0041"),  # noqa: RUF001
    *("$", "$lower $1 $$ $?", "$(echo no)", "100%", "%a%", "!", "!! !$", "`echo no`", "`n", "two\nlines", "a\tb\rc"),
    *("é名前😀", "a\u00a0b\u200bc\u2028d", "\x1b[31m\x7f", "", "a  b"),
    *("a;b&c|d<e>f^g", "*?[a]{b,c}", "#", "@(a)", "--%"),
]  # fmt: skip
HEADER = 'it\'s "a" \\ $a `b` 100% !'
SERVERS = {
    "awkward": stdio("${env:TEAM}", "${TEAM:-none}", *AWKWARD, env={"TEXT": "".join(AWKWARD)}, timeout=60000),
    "-dash": stdio(),
    "wrapped": stdio("${workspaceFolder}/a b", cwd="my tools", envFile=".env"),
    "remote": http("/<id>?a=1&b=%20", headers={"X-Text": HEADER, "X-Team": "${env:TEAM}"}),
    "bare": {"command": "recorder"},
    "signed-in": http(type="streamable-http", oauth={"clientId": "a", "scopes": ["b", "c"], "callbackPort": 8080}),
}
MEANT = {
    "awkward": {"args": ["blue", "blue", *AWKWARD], "$TEXT": "".join(AWKWARD)},
    "-dash": {"args": []},
    "wrapped": {"args": ["<root>/a b"], "cwd": "<root>/my tools", "$MODE": "dev"},
    "remote": {"path": "/<id>?a=1&b=%20", "x-text:": HEADER, "x-team:": "blue"},
}
ENV = {"TEAM": "blue"}


@pytest.fixture
def project(world):
    world.git_init()
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, SERVERS)})
    world.write(".env", "MODE=dev\n")
    world.write("my tools/serve", "")
    # From a source that git does not track, the awkward values would move to variables.
    world.run("git", "add", ".cursor/mcp.json")
    return world


def stored(world, scope, state_file):
    config = world.read(".mcp.json" if scope == "project" else state_file)
    servers = (config["projects"][str(world.root)] if scope == "local" else config)["mcpServers"]
    # add-json gives a program the default `args`.
    return {name: ({"args": []} if "command" in entry else {}) | entry for name, entry in servers.items()}


def run_commands(world, shell, *options, cwd=".", env=None):
    program = programs.powershell() if shell == "pwsh" else shutil.which(shell)
    if not program:
        pytest.skip(f"{shell} is not installed; conformance/run installs PowerShell when it finds micromamba")
    syntax = "powershell" if shell == "pwsh" else "posix"
    printed = world.migrate("convert", "--format", "add-json", "--shell", syntax, *options, cwd=cwd, env=env)
    script = str(world.write(world.base / "commands.ps1", printed.process.stdout))
    # An interactive bash expands `!`, as it does when the commands are pasted.
    words = {"sh": [script], "bash": ["-c", 'bash --norc -i < "$0"', script], "pwsh": ["-NoProfile", "-File", script]}
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "LANG": "C.UTF-8"}
    ran = world.run(program, *words[shell], cwd=cwd, env=ENV | quiet | (env or {}))
    assert ran.process.returncode == 0, ran.text


def assert_loaded(world, env):
    for directory in DIRECTORIES:
        session = world.session(cwd=directory, env=ENV | env)
        assert session.statuses == dict.fromkeys(SERVERS, "connected")
        for name, meant in MEANT.items():
            assert_received(world, session, name, meant)


@pytest.mark.parametrize(
    ("shell", "scope", "cwd", "moved"),
    [
        ("sh", "project", ".", False),
        ("bash", "project", ".", False),
        ("pwsh", "project", ".", False),
        ("sh", "local", "sub", False),
        ("sh", "user", ".", False),
        ("bash", "local", ".", True),
        ("pwsh", "user", "sub", True),
    ],
)
def test_commands_store_what_write_does_and_it_loads(project, shell, scope, cwd, moved):
    env = {"CLAUDE_CONFIG_DIR": str(project.base / "config")} if moved else {}
    state_file = project.base / "config" / ".claude.json" if moved else project.state_file
    options = (str(project.root / ".cursor/mcp.json"), "--scope", scope, "--paths", "portable")
    run_commands(project, shell, *options, cwd=cwd, env=env)
    added = stored(project, scope, state_file)
    (project.root / ".mcp.json" if scope == "project" else state_file).unlink()

    # A printed command has to stand alone, so its wrapper is inline.
    project.migrate("convert", "--write", "--launcher", "inline", *options, cwd=cwd, env=env)
    assert added == stored(project, scope, state_file)
    assert_loaded(project, env)


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_commands_replace_an_entry_that_is_there(project, shell):
    project.servers({"-dash": project.stdio("old")})
    run_commands(project, shell, "--server=-dash", "--on-conflict", "replace")
    assert stored(project, "project", None)["-dash"]["args"] == ["-dash"]


def test_write_keeps_the_state_that_claude_code_wrote(project):
    project.add_json("earlier", project.stdio(), "user")
    project.add_json("earlier-here", project.stdio(), "local")
    for scope, name in (("user", "bare"), ("local", "remote")):
        project.migrate("convert", ".cursor/mcp.json", "--write", "--scope", scope, "--server", name)
    assert project.session().statuses == dict.fromkeys(["earlier", "earlier-here", "bare", "remote"], "connected")
