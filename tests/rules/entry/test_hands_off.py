"""What may be meant as it stands is never an error, and never rewritten unasked."""

import shlex

from migrate.command.launcher.wrappers import unwrapped
from tests.support.entry_tables import (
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


def line(text, **fields):
    return run(*shlex.split(text), **fields)


def lines(text):
    return {each.strip(): line(each) for each in text.strip().splitlines()}


SILENT = lines(r"""
    env -C /srv node ./s.js
    sudo --chdir=/srv node s.js ./a
    conda run -n a --cwd /srv python s.py
    deno task --cwd /srv start ./s.ts
    docker-compose -f /srv/a.yml exec -T svc node ./s.js ~/a
    oc exec -i pod -- node ./s.js
    sail node ./s.js
    timeout 60 docker run -i demo ./s.js
    ssh -p 22 host node ./s.js $HOME/a
    su app -c 'node $HOME/s.js'
    nix-shell -p nodejs --run 'node $HOME/s.js'
    bash -euo pipefail -c 'cd /srv; exec node $PWD/s.js'
    strange bash -lc 'exec demo $API_TOKEN'
    sh -c 'for file in a; do demo ${file}; done ${cwd} ${command:-x}'
    sh -c 'exec node "${CLAUDE_PROJECT_DIR}/s.js"'
    node -e 'run(`${process.env.HOME}`, {env:e})'
    pwsh -Command 'demo ${env:HOME}'
    docker run -i --entrypoint sh demo -c 'cat ${file} ${cwd}'
    demo --sep . --template '${file}'
    demo ${input:-a} ${env:-prod}
""")

UNCHANGED = lines(r"""
    npm start -w sub -- s.js
    npm run mcp -- ./s.js
    yarn workspace app node ./s.js
    pnpm --filter app exec node ./s.js
    sh -c 'cd sub && exec node "$0"' ./s.js
    within sub node s.js
    within sub ./server
    within ./sub ./server
    boxed ./bin/server
    boxed demo --db ../data
    npx some-wrapper --in sub -- ./server
    uv run --unheard-of sub s.py
    /srv/run.sh ./data
    demo --cwd /srv --config ./a.json
    demo --remote-dir ./uploads --dir asc
    demo --like %ADMIN% --select $ROOT.items --nick ~ --on .
    demo --prefix 'bot: ' --format '${a.b}' --query '$(selector)'
    go run main.go util.go
    deno serve s.ts
    node --unheard-of value s.js
    hatch run python s.py
    demo --with '${1}' '${a.b}'
    demo --password $ECRET1
    docker run -i demo --token $API_TOKEN
""") | {
    "attached separator": run("demo", "--tag=\n"),
    "separator": env(DELIM="\t", EOL="\n"),
    "text": env(PROMPT="Costs $TOTAL_USD.\n", CURRENCY="$USD", NICK="~", QUESTION="Q:\nWhat is it?"),
    "the server's own variable": run("demo", "$DATA_HOME", env={"DATA_HOME": "a"}),
    "file in a given directory": env(DATA_DIR="/srv", DB_FILE="a.db"),
    "script with a last line break": run("sh", "-c", "exec demo\n"),
    "cwd that is gone": run("demo", cwd="/no/such/folder"),
    "cwd from a variable": run("demo", cwd="${SOMEWHERE}"),
}

REPAIRED = {
    "directory of env": ("relative-path", "env -C sub node s.js", "env -C <root>/sub node s.js"),
    "directory of conda": (
        "relative-path",
        "conda run --cwd=sub python s.py",
        "conda run --cwd=<root>/sub python s.py",
    ),
    "behind prefixes": ("relative-path", "nice timeout 9 node s.js", "nice timeout 9 node <root>/s.js"),
    "class path": ("relative-path", "java -cp lib/a.jar:/b.jar Main", "java -cp <root>/lib/a.jar:/b.jar Main"),
    "container behind a prefix": ("docker-flags", "timeout 60 docker run img", "timeout 60 docker run -i img"),
    "named variable": ("shell-variable", "demo --team $TEAM $API_KEY", "demo --team ${TEAM} ${API_KEY}"),
    "variable for a container": ("shell-variable", "docker run -ie A=$MY_A img", "docker run -ie A=${MY_A} img"),
    "padding": ("stray-whitespace", "npx ' -y' 'demo ' '/a ' --token ' ${T}'", "npx -y demo /a --token ${T}"),
}


@cases(SILENT)
def test_silent(project, case):
    assert_left_alone(project, case)


@cases(UNCHANGED)
def test_at_most_a_warning(project, case):
    put(project, case)
    before = project.snapshot()
    assert project.run("fix", "--write").code == 0
    assert project.snapshot() == before


@cases({name: UNCHANGED[name] for name in ("within sub node s.js", "npm start -w sub -- s.js", "text")})
def test_convert_guesses_no_more_than_fix(project, case):
    assert unwrapped(converted(project, case)[0])[:2] == unwrapped(case)[:2]


@cases(REPAIRED)
def test_still_repaired(project, case):
    assert_fixed(project, case[0], line(case[1]), line(case[2]))


def test_a_program_whose_path_holds_a_space_is_not_split(project):
    project.write("my tools/serve", "")
    assert_left_alone(project, run("my tools/serve"))


def test_a_guess_is_made_on_request(project):
    assert_fixed(project, "relative-path", line("within a ./s"), line("within a <root>/s"), "--unsafe")


def test_a_guess_does_not_hold_back_a_proven_path(project):
    put(project, line("node s.js --on ."))
    project.run("fix", "--write")
    assert project.servers()["demo"] == placed(project, line("node <root>/s.js --on ."))


def test_a_cwd_whose_base_is_unclear_is_a_guess(project):
    put(project, run("demo", cwd="core"), "core/.mcp.json")
    put(project, run("node", "sub/s.js", cwd="sub"))
    project.write("sub/s.js", "")
    assert [(each["severity"], each["fix"]) for each in project.findings()] == [("warning", "unsafe")] * 2


def test_an_option_of_env_behind_a_wrapper_is_no_variable(project):
    put(project, run("sh", "-c", 'exec "$@"', "sh", "env", "--chdir=sub", "demo", cwd="other"))
    project.write("other/sub/keep", "")
    assert [each["fix"] for each in project.findings("--select", "ignored-cwd")] == ["unsafe"]


def test_the_root_is_never_a_dot_where_the_directory_changes(project):
    entry = converted(project, line("npm start -w sub -- ${workspaceFolder}/a"), "--paths", "relative")[0]
    assert entry["args"][-1] == "@ROOT@/a"


@cases({"cd": ("sh -c 'cd sub && demo'", "`cd sub`"), "moved path": ("hatch run python s.py", "`s.py`")})
def test_what_is_left_alone_is_still_said_to_need_the_root(project, case):
    assert_only_reported(project, "launch-directory", "warning", line(case[0]), case[1])


def test_another_name_for_the_root_is_one_finding(project):
    put(project, line("node ${CLAUDE_PROJECT_DIR}/s.js"))
    assert project.rules() == ["workspace-variable"]


def test_a_bridge_is_found_behind_any_option_of_its_runner(project):
    put(project, line("uvx --with-requirements /r.txt mcp-proxy https://example.com/sse"))
    assert project.rules() == ["bridge"]


@cases({"script": "sh -c 'exec node s.js'", "directory": "env -C sub demo", "module": "python -m local"})
def test_a_cwd_is_a_guess_where_the_command_may_rely_on_the_root(project, case):
    project.write("sub/sub/a", "")
    project.write("local.py", "")
    put(project, line(case, cwd="sub"))
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("ignored-cwd", "unsafe")]


def test_a_cwd_is_a_guess_where_a_task_is_given_a_file_of_the_root(project):
    project.write("sub/s.js", "")
    put(project, line("npm start -- sub/s.js", cwd="sub"))
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("ignored-cwd", "unsafe")]
