"""A server's own words keep their meaning: `fix` leaves them, and `convert` keeps their directory."""

import shlex

import pytest

from migrate.command.launcher.wrappers import unwrapped
from tests.support.entry_tables import assert_fixed, assert_left_alone, cases, converted, env, placed, put, run
from tests.support.project import posix_only

MEMORY = ("npx", "-y", "@modelcontextprotocol/server-memory")
FILES = ["docs/notes.md", "data/a.json", "node_modules/.bin/notes", "memory.json"]
FILES += ["srv/justfile", "srv/s.js", "srv/data/a.json"]


def line(text, **variables):
    return run(*shlex.split(text), **({"env": variables} if variables else {}))


@pytest.fixture(autouse=True)
def files(project):
    for name in FILES:
        project.write(name, "")


PROVEN = {
    "operand": (line("demo ./docs"), line("demo <root>/docs")),
    "attached value": (line("demo --dir=./docs/"), line("demo --dir=<root>/docs/")),
    "after a verb": (line("demo serve --on ./docs"), line("demo serve --on <root>/docs")),
    "variable": (env(STORE="./data/a.json"), env(STORE="<root>/data/a.json")),
    "assignment": (line("env STORE=./data demo"), line("env STORE=<root>/data demo")),
    "beside a script": (line("node srv/s.js ./docs"), line("node <root>/srv/s.js <root>/docs")),
    "two of them": (line("demo --in-dir ./docs --to ./data"), line("demo --in-dir <root>/docs --to <root>/data")),
    "on this machine": (line("demo --host 127.0.0.1 --in ./docs"), line("demo --host 127.0.0.1 --in <root>/docs")),
    "named after the project": (env(A="${CLAUDE_PROJECT_DIR:-.}/new"), env(A="<root>/new")),
    "filesystem server": (line("mcp-server-filesystem . new"), line("mcp-server-filesystem <root> <root>/new")),
    "git server": (line("uvx mcp-server-git --repository ."), line("uvx mcp-server-git --repository <root>")),
}

SILENT = {
    "memory": run(*MEMORY, env={"MEMORY_FILE_PATH": "memory.json"}),
    "memory with a dot": run(*MEMORY, env={"MEMORY_FILE_PATH": "./memory.json"}),
    "ignored folder": line("demo --ignore-dir node_modules"),
    "file in a repository": env(GITHUB_FILE_PATH="docs/notes.md"),
    "task runner": line("just --justfile srv/justfile mcp ./docs"),
}

GUESSED = {
    "named as a folder": line("demo --data-dir data"),
    "named as a file": env(CONFIG_FILE="data/a.json"),
    "bare dot": line("demo ."),
    "bare dot under a telling name": line("demo --project-dir ./"),
    "not there": line("demo --dir=./pkg"),
    "vetoed by its name": line("demo --remote-dir ./docs"),
    "a pattern": line("demo --exclude ./docs"),
    "beside a base": line("demo --vault /srv/notes --folder ./docs"),
    "beside a host": line("demo --path ./docs", SFTP_HOST="files.example.com"),
    "beside an address": line("demo --at me@files.example.com:a --path ./docs"),
    "also beside the script": line("node <root>/srv/s.js ./data"),
    "also in a named folder": line("demo --in <root>/srv --store ./data"),
    "also beside a named file": line("demo --tasks <root>/srv/justfile --store ./data"),
    "for a task": line("chores --from /srv/tasks mcp ./docs"),
    "for a shell script": line("/srv/start.sh", STORE="./docs"),
}

NEED_THE_ROOT = {
    "task": line("npm run mcp"),
    "directory behind a runner that moves": line("pnpm exec uv run --directory srv --no-project s.py"),
    "path in a script": line("sh -c 'exec node srv/s.js'"),
    "database URL": env(DATABASE="sqlite:///notes.db"),
    "file URL": env(DATABASE="file:./dev.db"),
    "new file with no ending": line("demo --store out/notes"),
    "name of a folder": line("demo --store docs"),
    "in JSON": run("demo", "--options", '{"store": "./new"}'),
    "glob": line("demo specs/*.yaml"),
    "glob under a name for patterns": line("demo --include docs/**"),
    "default of a variable": line("demo --spec ${SPEC:-specs/a.yaml}"),
    "attached to a letter": line("demo -cconf/a.yml"),
    "file of arguments": line("demo @conf/a.yml"),
    "new folder under a telling name": line("demo --output out"),
    "in a list": line("demo --read a,docs"),
    "the project's module": line("python -m srv.main", PYTHONPATH="/lib"),
    "the project's package": line("npx notes@2"),
    "script behind an unknown runner": line("ionice -t bash -c 'exec demo'"),
    "task behind an unknown runner": line("ionice npm start"),
    "behind an unknown runner": line("within srv node s.js"),
}

NEED_NOTHING = {
    "package": line("npx -y @scope/pkg --browser chrome"),
    "names": line("demo --repo owner/name", TZ="Europe/Berlin", API_URL="https://example.com/docs"),
    "full paths with spaces": run("/opt/My Tools/demo.sh", "/srv/team docs"),
    "full paths in other forms": line("demo ${DATA}/a.db @scope/pkg", A="sqlite:////srv/a.db", B="file:///srv/a.db"),
    "installed module": line("python -m mcp_server_time"),
    "directory of its own": line("uv --directory /srv/a run a.py ./docs"),
    "container": line("docker run -i --rm owner/image ./docs"),
}


@cases(PROVEN)
def test_a_path_that_is_found_is_made_absolute(project, case):
    assert converted(project, case[0])[0] == placed(project, case[1])
    assert_fixed(project, "relative-path", *case)


@cases(SILENT)
def test_fix_says_nothing(project, case):
    assert_left_alone(project, case)


@cases(GUESSED)
def test_fix_only_offers_a_guess(project, case):
    put(project, case)
    before = project.snapshot()
    assert [(each["severity"], each["fix"]) for each in project.findings()] == [("warning", "unsafe")]
    assert project.run("fix", "--write").code == 0
    assert project.snapshot() == before


@cases({name: NEED_THE_ROOT[name] for name in ("path in a script", "database URL", "file URL", "in JSON")})
def test_check_warns_of_a_path_that_no_fix_can_reach(project, case):
    put(project, case)
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("launch-directory", None)]


@posix_only
@cases(SILENT | GUESSED | NEED_THE_ROOT)
def test_convert_keeps_the_words_and_the_directory(project, case):
    entry, result = converted(project, case)
    assert unwrapped(entry) == unwrapped(placed(project, case))._replace(cwd=str(project.root))
    assert "warning [launch-directory]" not in result.said and "[relative-path]" not in result.said
    project.run("convert", "--write")
    assert project.findings() == []
    assert project.run("convert", "--check").code == 0


@cases(NEED_NOTHING)
def test_convert_adds_no_needless_wrapper(project, case):
    assert converted(project, case)[0] == case


@cases({name: GUESSED[name] for name in ("named as a folder", "not there")} | NEED_THE_ROOT)
def test_a_kept_directory_is_no_drift_in_another_clone(project, case):
    put(project, case, ".cursor/mcp.json")
    project.run("convert", "--write")
    launchers = [path.name for path in project.root.glob(".mcp-launcher.*")]
    for name in (".mcp.json", ".cursor/mcp.json", *launchers):
        project.write(f"~/clone/{name}", project.path(name).read_bytes())
    assert project.run("convert", "--check", cwd="~/clone").code == 0


def test_uv_keeps_the_directory_itself(project):
    entry = converted(project, line("uvx demo --db notes.db"))[0]
    assert entry == placed(project, line("uvx --directory <root> demo --db notes.db"))


def test_the_root_stays_in_full_for_a_word_that_is_read_from_elsewhere(project):
    entry = run(*MEMORY, env={"MEMORY_FILE_PATH": "${workspaceFolder}/memory.json"})
    written = converted(project, entry, "--paths", "relative", "--launcher", "inline")[0]
    assert unwrapped(written).env == entry["env"]


@posix_only
def test_convert_keeps_a_word_that_it_is_told_to_leave(project):
    entry = converted(project, line("demo ./docs"), "--ignore", "relative-path")[0]
    assert unwrapped(entry) == unwrapped(line("demo ./docs"))._replace(cwd=str(project.root))


def test_a_bare_tilde_is_the_home_for_a_client_that_expands_it(project):
    entry = converted(project, line("demo --root ~", NICK="~"), source=".vscode/mcp.json")[0]
    assert (entry["args"], entry["env"]) == (["--root", "${HOME}"], {"NICK": "~"})


GUESSED_HOMES = {
    "bare": line("demo --root ~"),
    "on another machine": line("demo --host a.example.com --path ~/docs"),
    "an import alias": line("demo --alias ~/*=src/*"),
    "a plain alias": line("demo --alias ~/lib"),
    "a mapping": line("demo ~/lib:src/lib"),
    "a pattern in a variable": line("demo", IMPORTS="~/**"),
}


@cases(GUESSED_HOMES)
def test_a_tilde_that_may_not_be_this_home_is_a_guess(project, case):
    put(project, case)
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("home-path", "unsafe")]


PASSWORDS = {
    "variable": lambda end: env(DB_PASSWORD=f"open sesame{end}"),
    "one word": lambda end: env(PGPASSWORD=f"sesame{end}"),
    "argument": lambda end: run("demo", "--password", f"/sesame{end}"),
    "attached": lambda end: run("demo", f"--passphrase=sesame{end}"),
    "connection string": lambda end: env(DATABASE=f"Server=db;Password=sesame{end}"),
}


@cases(PASSWORDS)
@pytest.mark.parametrize(("end", "kept"), [(" ", " "), ("\n", ""), (" \r\n", " "), ("\u200b", "")])
def test_a_password_keeps_a_space_and_loses_what_was_pasted(project, case, end, kept):
    project.write("~/.claude.json", {"mcpServers": {"demo": case(end)}})
    path = project.path("~/.claude.json")
    assert project.run("fix", "--write", path).code == 0
    assert project.servers("~/.claude.json") == {"demo": case(kept)}
    left = [(each["severity"], each["fix"]) for each in project.findings(path, "--select", "stray-whitespace")]
    assert left == [("warning", "unsafe")] * len(kept)
