"""The programs that run other programs. A row is named by its program and verbs, and inherits the options above it."""

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

# What a runner starts: its first operand.
TargetKind = Literal[
    "program",  # with its arguments; it may be another runner
    "script",  # a file
    "module",
    "package",  # fetched from a registry
    "task",  # named in the project's own files
    "project",  # built from the directory; there is no operand
    "code",  # one word for a shell or an interpreter
    "line",  # all the words that follow, joined and read by a shell
    "container",  # an image, a container, a service or a pod
    "nothing",
]
OptionRole = Literal[
    "switch",
    "value",
    "path",  # a file of this machine
    "paths",  # a list of them
    "directory",  # where what it runs starts
    "project",  # where its project is, without changing to it
    "member",  # the name of a part of the project, in whose directory it runs
    "members",  # a switch to the same effect
    "package",  # what to install; the operand is then a program inside it
    "variable",  # NAME or NAME=value
    "env_file",
    "volume",
    "mount",
    "inline",  # a switch that makes the operand code
    "script",  # These four name the target, and end the options.
    "module",
    "code",
    "line",
    "unknown",
]


class Runner(NamedTuple):
    runs: TargetKind
    options: Mapping[OptionRole, str] = {}
    others: OptionRole = "unknown"  # What an option that is not listed is taken for.
    operands: int = 0  # How many of its own come before the target.
    scripts: bool = False  # An operand that is named like a source file is a script.
    permutes: bool = False  # It takes options after the target too, up to `--`.
    clusters: bool = True  # `-ab` is `-a -b`.
    windows: bool = False  # Options ignore case.
    assigns: bool = False  # It takes NAME=value before the target.
    feeds: bool = False  # It adds variables that the command line does not show.
    moves: bool = False  # It may start the target in another directory.
    remote: bool = False
    keeps_path: bool = False  # It looks for its program on the PATH that it was given, and nowhere else.
    # It finds its project from the directory that it starts in; with "maybe", it also works without one.
    needs_project: Literal["no", "maybe", "yes"] = "no"


def _row(runs: TargetKind, traits: Mapping[str, object] = {}, /, **options: str) -> Runner:
    return Runner(runs, options, **traits)  # type: ignore[arg-type]


_LENIENT = {"others": "switch"}
_TASKS = {"moves": True, "needs_project": "yes"}
_IN_PROJECT = {"needs_project": "maybe"}
_PLAIN = {"keeps_path": True}
_FEEDS = {"feeds": True}
_CONTAINER = {"others": "value"}
_NODE = {
    "value": "-r --require --import --loader --experimental-loader -C --conditions --title --input-type --inspect-port "
    "--disable-warning --dns-result-order --unhandled-rejections",
    "path": "--tsconfig --watch-path --openssl-config",
    "env_file": "--env-file --env-file-if-exists",
    "code": "-e --eval -p --print --run",
}
_UV_RUN = {
    "switch": "--no-project --isolated --frozen --locked --no-sync --active --no-active --no-dev --dev --all-extras "
    "--all-groups --all-packages --exact --no-editable --no-env-file --refresh -U --upgrade --reinstall --no-build "
    "--no-sources --no-index --compile-bytecode --no-default-groups",
    "value": "-w --with -p --python --extra --group --only-group --no-group --package --index --default-index -i "
    "--index-url --extra-index-url --index-strategy -f --find-links --prerelease --resolution --exclude-newer "
    "--refresh-package --reinstall-package -P --upgrade-package --link-mode --keyring-provider --python-platform",
    "path": "--with-requirements --with-editable -c --constraints --overrides",
    "env_file": "--env-file",
}
_UV = {
    "switch": "-q --quiet -v --verbose -n --no-cache --offline --no-progress --no-config --native-tls --preview "
    "--no-python-downloads --managed-python --no-managed-python",
    "value": "--color --allow-insecure-host --python-preference",
    "path": "--cache-dir --config-file",
    "directory": "--directory",
    "project": "--project",
}
_UVX = _row("package", package="--from", **{r: f"{_UV.get(r, '')} {_UV_RUN.get(r, '')}" for r in _UV | _UV_RUN})
_NPM = {
    "switch": "-y --yes --no --no-install -s --silent -q --quiet --offline --prefer-offline --prefer-online "
    "--ignore-scripts --if-present --no-update-notifier --no-fund --no-audit --legacy-peer-deps --ignore-existing",
    "value": "--registry --loglevel --node-options --script-shell",
    "path": "--cache --userconfig",
    "member": "-w --workspace",
    "members": "-ws --workspaces",
}
_NPM_TASKS = _TASKS | {"permutes": True}
_DENO = {"path": "-c --config --import-map --cert", "value": "--location --seed -L --log-level --ext"}
_ENGINE_SWITCHES = (
    "-i --interactive -t --tty -d --detach -P --publish-all -q --quiet --rm --init --privileged --read-only "
    "--no-healthcheck --sig-proxy --oom-kill-disable --replace --no-hosts --rmi --env-host --use-api-socket "
    "--disable-content-trust"
)
_ENGINE_RUN = _row(
    "container",
    _CONTAINER,
    switch=_ENGINE_SWITCHES,
    variable="-e --env",
    env_file="--env-file",
    volume="-v --volume",
    mount="--mount",
)
_COMPOSE_RUN = _row(
    "container",
    _CONTAINER | {"needs_project": "yes"},
    switch=f"{_ENGINE_SWITCHES} -T --no-TTY --no-tty --no-deps --build --service-ports --use-aliases "
    "--remove-orphans --quiet-pull",
    variable="-e --env",
    volume="-v --volume",
)
_ELSEWHERE = Runner("container", others="switch")

RUNNERS: dict[str, Runner] = {
    # Prefixes
    "env": _row(
        "program",
        _PLAIN | {"assigns": True},
        switch="- -i --ignore-environment -v",
        value="-u --unset",
        directory="-C --chdir",
        line="-S --split-string",
    ),
    "sudo": _row(
        "program",
        {"assigns": True},
        switch="-E --preserve-env -H -n --non-interactive -S -k -A",
        value="-u --user -g --group",
        directory="-D --chdir",
        line="-i --login -s --shell",
    ),
    "timeout": _row(
        "program",
        _PLAIN | {"operands": 1},
        switch="--foreground --preserve-status -v",
        value="-k --kill-after -s --signal",
    ),
    "nice": _row("program", _PLAIN | _LENIENT, value="-n --adjustment"),
    "stdbuf": _row("program", _PLAIN, value="-i -o -e --input --output --error"),
    "exec": _row("program", switch="-c -l", value="-a"),
    "nohup": _row("program", _PLAIN),
    "setsid": _row("program", _PLAIN, switch="-w --wait"),
    "time": _row("program", switch="-p"),
    "xargs": _row(
        "program",
        _LENIENT,
        value="-n --max-args -P --max-procs -I -J -R -S -L -s --max-chars -d --delimiter -E",
        path="-a --arg-file",
    ),
    "caffeinate": _row("program", switch="-d -i -m -s -u"),
    "arch": _row("program", switch="-arm64 -x86_64"),
    "xcrun": _row("program"),
    "corepack": _row("program"),
    "op run": _row("program", _FEEDS, switch="--no-masking", value="--account", env_file="--env-file"),
    "doppler run": _row("program", _FEEDS, value="-p --project -c --config", code="--command"),
    "infisical run": _row("program", _FEEDS, value="-e --env --path --projectId", code="-c --command"),
    "dotenvx run": _row("program", _FEEDS, switch="-q --quiet -o --overload", env_file="-f --env-file"),
    "direnv exec": _row("program", _FEEDS | {"operands": 1}),
    # Shells
    "sh": _row("script", _LENIENT, inline="-c", value="-o +o -O +O --rcfile --init-file", switch="+e +u +x"),
    "fish": _row("script", _LENIENT, code="-c --command", value="-C --init-command"),
    "cmd": _row("program", {"windows": True, "clusters": False}, switch="/c /k /d /s /q /a /u /v:on /v:off"),
    "powershell": _row(
        "line",
        _LENIENT | {"windows": True, "clusters": False},
        value="-executionpolicy -ep -ex -windowstyle -w -inputformat -outputformat",
        directory="-workingdirectory -wd",
        script="-file -f",
        line="-command -c -encodedcommand -enc -e",
    ),
    "su": _row("line", _LENIENT),
    "nix-shell": _row("line", _LENIENT),
    # Interpreters
    "node": _row("script", _LENIENT | {"clusters": False}, **_NODE),
    "tsx": _row("script", _LENIENT | {"clusters": False}, **_NODE),
    "tsx watch": _row("script", _LENIENT | {"clusters": False}, value="--include --exclude --ignore"),
    "ts-node": _row(
        "script",
        switch="-T --transpile-only --esm --swc --files",
        value="-r --require -O --compiler-options",
        path="-P --project",
        directory="--cwd --dir",
        code="-e --eval",
    ),
    "python": _row("script", _LENIENT, value="-W -X --check-hash-based-pycs", module="-m", code="-c"),
    "ruby": _row("script", _LENIENT, value="-r -E", path="-I", directory="-C", module="-S", code="-e"),
    "perl": _row("script", switch="-w -T", value="-M", path="-I", code="-e -E"),
    "php": _row("script", switch="-n -q", value="-d", path="-c", script="-f", code="-r"),
    "java": _row(
        "module",
        _LENIENT | {"clusters": False, "scripts": True},
        value="--add-opens --add-modules --add-exports",
        paths="-cp -classpath --class-path -p --module-path",
        script="-jar",
        module="-m --module",
    ),
    "deno": _row("script", _LENIENT, **_DENO),
    "deno run": _row("script", _LENIENT),
    "deno eval": _row("code", _LENIENT),
    "deno task": _row("task", _TASKS, switch="-q --quiet", directory="--cwd", member="-f --filter"),
    "bun": _row(
        "task",
        {"scripts": True, "needs_project": "yes"},
        switch="-b --bun --silent --watch --hot --smol --no-install -i",
        value="-r --preload --shell",
        env_file="--env-file",
        directory="--cwd",
        member="-F --filter",
        code="-e --eval -p --print",
    ),
    "bun run": _row("task", {"scripts": True, "needs_project": "yes"}),
    # JavaScript's package managers
    "npx": _row("package", package="-p --package", project="--prefix", code="-c --call", **_NPM),
    "npm": _row("nothing", directory="--prefix -C", **_NPM),
    "npm exec": _row("package", {"permutes": True}, package="--package", project="--prefix -C", code="-c --call"),
    "npm run": _row("task", _NPM_TASKS),
    "npm start": _row("project", _NPM_TASKS),
    "pnpm": _row(
        "task",
        _TASKS,
        switch="-s --silent --if-present --stream",
        value="--reporter --loglevel --registry --allow-build",
        directory="-C --dir --prefix",
        member="-F --filter",
        members="-r --recursive -w --workspace-root",
        package="--package",
        line="-c --shell-mode",
    ),
    "pnpm run": _row("task", _TASKS),
    "pnpm exec": _row("program", _IN_PROJECT | {"moves": True}),
    "pnpm dlx": _row("package"),
    "yarn": _row("task", _TASKS, switch="-s --silent", directory="--cwd"),
    "yarn run": _row("task", _TASKS),
    "yarn workspace": _row("task", _TASKS | {"operands": 1}),
    "yarn dlx": _row("package", switch="-q --quiet", package="-p --package"),
    "bunx": _row("package", switch="-b --bun -y --yes --silent --no-install", package="-p --package"),
    # Python's
    "uv": _row("nothing", **_UV),
    "uv run": _row("program", _IN_PROJECT | {"scripts": True}, module="-m --module", script="-s --script", **_UV_RUN),
    "uv tool run": _UVX,
    "uvx": _UVX,
    "pipx run": _row(
        "package",
        {"scripts": True},
        switch="-q --quiet --no-cache",
        value="--python --pip-args -i --index-url",
        package="--spec",
    ),
    "poetry": _row("nothing", switch="-q --quiet -n --no-ansi", directory="-C --directory", project="-P --project"),
    "poetry run": _row("program", _IN_PROJECT),
    "pdm run": _row("program", _IN_PROJECT | {"scripts": True, "moves": True}, project="-p --project"),
    "pipenv run": _row("program", _IN_PROJECT | _FEEDS),
    "hatch run": _row("program", _IN_PROJECT | {"moves": True}),
    "pixi run": _row("program", _IN_PROJECT | {"moves": True}, value="-e --environment", project="--manifest-path"),
    "conda run": _row(
        "program", switch="--no-capture-output --live-stream", value="-n --name", path="-p --prefix", directory="--cwd"
    ),
    "mcp run": _row("script", value="-t --transport"),
    "fastmcp run": _row("script", switch="--no-banner", value="-t --transport -l --log-level --with --python"),
    # Builders
    "bundle exec": _row("program", _IN_PROJECT),
    "cargo run": _row(
        "project",
        _IN_PROJECT,
        switch="-q --quiet -r --release --locked --offline --frozen --all-features --no-default-features",
        value="--bin --example -p --package -F --features --profile --target",
        project="--manifest-path",
    ),
    "go": _row("nothing", {"clusters": False}, directory="-C"),
    "go run": _row(
        "package", {"clusters": False, "scripts": True}, switch="-race -trimpath", value="-tags -ldflags -mod"
    ),
    "dotnet": _row("task", {"clusters": False, "scripts": True}),
    "dotnet exec": _row("script", {"clusters": False}),
    "dotnet script": _row("script", {"clusters": False}, switch="--no-cache", value="-c --configuration"),
    "dotnet run": _row(
        "project",
        _TASKS | {"clusters": False, "permutes": True},
        switch="--no-build --no-restore --no-launch-profile --nologo",
        value="-c --configuration -f --framework -v --verbosity -lp --launch-profile -r --runtime",
        project="--project -p",
        script="--file",
    ),
    "make": _row(
        "task",
        _TASKS | {"permutes": True},
        switch="-s --silent --quiet --no-print-directory",
        path="-f --file",
        directory="-C --directory",
    ),
    "mvn": _row("task", _TASKS | _LENIENT | {"permutes": True, "clusters": False}, project="-f --file"),
    "gradle": _row("task", _TASKS | _LENIENT | {"permutes": True, "clusters": False}, project="-p --project-dir"),
    # Task runners, whose tasks start beside the file that defines them
    **dict.fromkeys(
        ("just", "task", "rake", "mage", "invoke", "poe", "composer", "nx", "turbo", "lerna"),
        _row("task", _IN_PROJECT | {"moves": True}),
    ),
    # Containers and other machines
    "docker": _row("nothing", _LENIENT, value="--context -c --host -H --config --log-level -l --connection --url"),
    "docker run": _ENGINE_RUN,
    "docker exec": _ENGINE_RUN,
    "docker compose": _row(
        "nothing", _CONTAINER | {"needs_project": "yes"}, project="-f --file --project-directory", env_file="--env-file"
    ),
    "docker compose run": _COMPOSE_RUN,
    "docker compose exec": _COMPOSE_RUN,
    "kubectl": _ELSEWHERE,
    "ssh": _row(
        "line", _LENIENT | {"remote": True, "operands": 1}, value="-b -c -D -E -e -J -L -l -m -o -p -R -S -W -i -F"
    ),
    "wsl": _row("line", _LENIENT | {"remote": True}, value="-d --distribution -u --user --cd --shell-type"),
}

# Other names for a row.
ALIASES = {
    **dict.fromkeys(("bash", "zsh", "dash", "ash", "ksh"), "sh"),
    **dict.fromkeys(("py", "pythonw", "pypy"), "python"),
    **dict.fromkeys(("mamba", "micromamba"), "conda"),
    **dict.fromkeys(("podman", "nerdctl", "finch", "docker container"), "docker"),
    **dict.fromkeys(("docker-compose", "podman-compose"), "docker compose"),
    **dict.fromkeys(("oc", "sail", "ddev", "lando", "distrobox", "toolbox", "devcontainer", "lxc", "incus"), "kubectl"),
    **dict.fromkeys(("npm run-script", "npm rum"), "npm run"),
    "npm x": "npm exec",
    "bun x": "bunx",
    "pnpx": "pnpm dlx",
    "dotnet-script": "dotnet script",
    "nodejs": "node",
    "pwsh": "powershell",
    "runuser": "su",
    "gtimeout": "timeout",
    "mvnw": "mvn",
    "gradlew": "gradle",
}

# The first words of every row: `op` and `uv tool` lead to one without being one.
NAMES = {name.rsplit(" ", cut)[0] for name in (*RUNNERS, *ALIASES) for cut in range(3)}


@cache
def roles_of(name: str) -> dict[str, OptionRole]:
    """Each option of a row. A container's are not its engine's, whose letters mean other things."""
    runner = RUNNERS.get(name, Runner("nothing"))
    above = name.rpartition(" ")[0]
    roles: dict[str, OptionRole] = {}
    if above and runner.runs != "container":
        roles.update(roles_of(above))
    for role, flags in runner.options.items():
        roles.update(dict.fromkeys(flags.split(), role))
    return roles
