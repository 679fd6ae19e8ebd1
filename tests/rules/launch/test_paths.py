"""Which words are paths, and what each path mode makes of them."""

import os

from tests.support.entry_tables import (
    URL,
    assert_fixed,
    assert_left_alone,
    assert_only_reported,
    cases,
    converted,
    env,
    placed,
    put,
    run,
)

DOCKER = ("docker", "run", "-i")


def in_directory(path, *argv):
    if os.name == "nt":
        return run("cmd", "/d", "/c", "cd", "/d", path, "&&", *argv)
    return run("sh", "-c", 'cd "$1" || exit; shift; exec "$@"', "migrate:demo", path, *argv)


NOT_PATHS = {
    "scoped package": run("npx", "-y", "@scope/pkg"),
    "package named like a file": run("npx", "-y", "server.js"),
    "repository": run("uvx", "--from", "git+https://example.com/a.git", "demo", "--repo", "owner/name.js"),
    "module": run("python", "-m", "demo.db"),
    "go module": run("go", "run", "github.com/a/b@latest"),
    "deno specifier": run("deno", "run", "jsr:@a/b/mod.ts"),
    "url": run("demo", URL + "/a.json"),
    "model": env(MODEL="org/name", EXTENSION=".md", VERSION="1.2.3"),
    "framework": run("demo", "--framework", "next.js"),
    "mail folder": env(IMAP_FOLDER="INBOX"),
    "glob": run("demo", "--watch", "src/**/*.ts"),
    "image and volume": run(*DOCKER, "-v", "data:/data", "owner/image"),
    "inside a container": run(*DOCKER, "-w", "./app", "-e", "DIR", "demo", "./server.js", "~/a", env={"DIR": "./a"}),
    "on another host": run("ssh", "host", "./server", "~/a"),
    "full paths": run("/bin/node", "/srv/a.js", "C:\\a\\b.json", "${DATA}/a.db"),
    "under uv's directory": run("uv", "--directory", "/srv/a", "run", "server.py"),
    "tilde in a version": run("demo", "~1.2", "a~b"),
    "npm with a prefix": run("npm", "--prefix", "/srv/a", "run", "mcp"),
}

FIXED = {
    "command": ("relative-path", run("./bin/demo"), run("<root>/bin/demo")),
    "command without a dot": ("relative-path", run(".venv/bin/python"), run("<root>/.venv/bin/python")),
    "unbuilt script": ("relative-path", run("node", "dist/index.js"), run("node", "<root>/dist/index.js")),
    "script after a flag": ("relative-path", run("python3.12", "-u", "a.py"), run("python3.12", "-u", "<root>/a.py")),
    "script of a runner": ("relative-path", run("npx", "tsx", "src/a.ts"), run("npx", "tsx", "<root>/src/a.ts")),
    "script with a space": ("relative-path", run("node", "my tools/a.js"), run("node", "<root>/my tools/a.js")),
    "search path": ("relative-path", env(PYTHONPATH="src:/lib:."), env(PYTHONPATH="<root>/src:/lib:<root>")),
    "volume": ("relative-path", run(*DOCKER, "-v", "./a:/a:ro", "x"), run(*DOCKER, "-v", "<root>/a:/a:ro", "x")),
    "bind mount": (
        "relative-path",
        run(*DOCKER, "--mount", "type=bind,src=.,dst=/a", "--env-file=.env", "x"),
        run(*DOCKER, "--mount", "type=bind,src=<root>,dst=/a", "--env-file=<root>/.env", "x"),
    ),
    "uv's directory alone": (
        "relative-path",
        run("uv", "run", "--directory", "tools", "a.py"),
        run("uv", "run", "--directory", "<root>/tools", "a.py"),
    ),
    "project dir with a default": (
        "relative-path",
        run("node", "${CLAUDE_PROJECT_DIR:-.}/a.js"),
        run("node", "<root>/a.js"),
    ),
    "project dir": ("workspace-variable", run("node", "${CLAUDE_PROJECT_DIR}/a.js"), run("node", "<root>/a.js")),
    "workspace": ("workspace-variable", env(A="${workspaceFolder}/a"), env(A="<root>/a")),
    "tilde": (
        "home-path",
        run("~/bin/demo", "--a=~/a", env={"B": "~/b"}),
        run("${HOME}/bin/demo", "--a=${HOME}/a", env={"B": "${HOME}/b"}),
    ),
    "tilde in a volume": ("home-path", run(*DOCKER, "-v", "~/a:/a", "x"), run(*DOCKER, "-v", "${HOME}/a:/a", "x")),
    "tilde on windows": ("home-path", run("demo.exe", "~\\a"), run("demo.exe", "${USERPROFILE}\\a")),
    "cwd": (
        "ignored-cwd",
        run("python", "-m", "demo", cwd="<root>"),
        in_directory("<root>", "python", "-m", "demo"),
    ),
    "relative cwd": (
        "ignored-cwd",
        run("node", "a.js", cwd="tools"),
        in_directory("<root>/tools", "node", "a.js"),
    ),
    "cwd for uv": (
        "ignored-cwd",
        run("uv", "run", "a.py", cwd="~/a"),
        run("uv", "--directory", "${HOME}/a", "run", "a.py"),
    ),
}

REPORTED = {
    "npm script": ("launch-directory", "warning", run("npm", "run", "mcp"), "`npm run`"),
    "compose": ("launch-directory", "warning", run("docker", "compose", "run", "-T", "a"), "`docker compose`"),
    "in a script": ("launch-directory", "warning", run("sh", "-c", "exec node ./a.js"), "`./a.js`"),
    "node options": ("launch-directory", "warning", env(NODE_OPTIONS="--require ./hook.cjs"), "`./hook.cjs`"),
    "database url": ("launch-directory", "warning", env(D="sqlite:///./a.db"), "`./a.db`"),
}


@cases(NOT_PATHS)
def test_left_alone(project, case):
    assert_left_alone(project, case)


@cases(FIXED)
def test_fixed(project, case):
    assert_fixed(project, *case)


@cases(REPORTED)
def test_only_reported(project, case):
    assert_only_reported(project, *case)


def test_a_tracked_file_keeps_its_relative_paths_and_names_them_all(project):
    put(project, run("node", "a.js", "./b", env={"C_DIR": "c"}))
    project.track()
    before = project.snapshot()
    result = project.run("fix", "--write")
    assert (result.code, project.snapshot()) == (0, before)
    assert "`a.js`, `./b`, `c`" in result.said


def test_a_path_inside_a_value_is_reported_on_its_own_line(project):
    put(project, env(NODE_OPTIONS="--require ./hook.cjs"))
    [finding] = project.findings()
    assert "NODE_OPTIONS" in project.text(".mcp.json").splitlines()[finding["line"] - 1]


def test_only_a_tracked_file_may_not_spell_out_the_root(project):
    assert_left_alone(project, run("node", "<root>/a.js"))
    project.track()
    assert project.rules() == ["machine-path"]
    put(project, run("node", "<root>-other/a.js"))
    assert project.rules() == []


def test_a_module_is_reported_only_if_it_is_the_projects(project):
    assert_left_alone(project, run("python", "-m", "demo.server"))
    project.write("demo/server.py", "")
    assert project.rules() == ["launch-directory"]


def test_a_parent_directory_is_resolved(project):
    assert converted(project, run("node", "../a.js"))[0] == run("node", f"{project.root.parent}/a.js")


def test_relative_mode_writes_from_the_root(project):
    entry, result = converted(project, run("node", "${workspaceFolder}/a.js", "<root>/b"), "--paths", "relative")
    assert entry == run("node", "./a.js", "./b")
    assert "warning [relative-path]" in result.said


def test_desktop_paths_have_no_base(project):
    entry, result = converted(project, run("node", "a.js", "<root>/b"), source="claude_desktop_config.json")
    assert entry == placed(project, run("node", "a.js", "<root>/b"))
    assert "Nothing says which directory" in result.said
