"""Seeded entries that work as they are: prefixes, runners, shells and changes of directory around the recorder.

Every folder holds the same scripts, so a path that is read from the wrong one starts another program, and shows.
"""

import random
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from conformance import programs, readings
from conformance.world import World

FOLDERS = [".", "sub", "sub/sub", "sub/sub/sub", "sub/sub/sub/sub", "my dir", "my dir/sub", "sub/my dir"]
SHELL = {"TEAM_NAME": "blue", "ROOT": "set", "ADMIN": "set", "USD": "set", "UV_PYTHON": sys.executable}
SHELL |= {"UV_OFFLINE": "1", "npm_config_update_notifier": "false", "npm_config_offline": "true"}

_SCRIPTS = {
    "s.js": "#!/usr/bin/env node\nprocess.env.PROGRAM = __filename;\n"
    "require('child_process').spawn('recorder', process.argv.slice(2), {stdio: 'inherit'});\n",
    "s.py": "import os, sys\nos.environ['PROGRAM'] = os.path.realpath(__file__)\n"
    "os.execvp('recorder', ['recorder', *sys.argv[1:]])\n",
    "s.sh": '#!/bin/sh\nPROGRAM=$(realpath "$0") exec recorder "$@"\n',
    "bin/serve": '#!/bin/sh\nPROGRAM=$(realpath "$0") exec recorder "$@"\n',
    "node_modules/.bin/notes-server": '#!/bin/sh\nPROGRAM=$(realpath "$0") exec recorder "$@"\n',
    "hook.cjs": "process.env.HOOK = __filename;\n",
    "vars.env": "FROM_FILE=<folder>\n",
    "data/a.json": "{}",
    "justfile": "",
}
# Runners that no table can know.
_STRANGERS = {
    "within": '#!/bin/sh\ncd "$1" && shift && exec "$@"\n',
    "enter": '#!/bin/sh\ncd "$2" && shift 3 && exec "$@"\n',
    "boxed": '#!/bin/sh\ncd sub && exec "$@"\n',
}
# Stand-ins for a task runner that the table has, and for one that it lacks. The task starts beside their file.
_STRANGERS |= dict.fromkeys(("just", "chores"), '#!/bin/sh\ncd "$(dirname "$2")" && shift 3 && exec ./s.sh "$@"\n')

# In these lines, D is a directory and S a script's name without its ending.
_PREFIXES = """
    env | env MODE=a | env -u UNSET | env -C D | env --chdir=D | env --chdir D MODE=a | /usr/bin/env -C D --
    timeout 100 | timeout -k 5 100s | nice | nice -n 1 | stdbuf -oL | setsid -w | ionice -t | taskset 0xff
    within D | enter --to D -- | boxed | flock -s . | unshare --wd=D
    sh -c 'exec "$@"' sh | sh -c 'cd "$0" && exec "$@"' D | bash -ec 'cd sub; exec "$@"' -- | bash -c -- '"$0" "$@"'
    uv run --no-project | uv run --no-project --directory D | uv --directory=D run --no-project --env-file vars.env
"""
_SLOW_PREFIXES = "npm exec -- | npm exec -w app -- | pnpm exec | pnpm -C D exec | pnpm --filter app exec"
_RUNNERS = """
    recorder | ./bin/serve | bin/serve | S.sh | node S.js | node S | node --no-warnings S.js | node -r ./hook.cjs S.js
    node --require=./hook.cjs -- S.js | node --env-file vars.env S.js | node --title s.js S.js
    python3 S.py | python3 -u -X utf8 S.py | python3 -Wignore -m s | python3 -c 'import s' | sh S.sh | bash -eu S.sh
    bash -o pipefail S.sh | sh -c 'cd sub && exec node "$0" "$@"' S.js | sh -c 'exec node $PWD/s.js "$@"' sh
    bash -c 'file=s.js; exec node ${file} "$@"' bash | sh -c 'exec node "${CLAUDE_PROJECT_DIR}/s.js" "$@"' sh
    node -e 'const e = process.env; ({env:e}); `${process.env.HOME}`; process.argv.unshift(0); require("./s.js")' --
    uv run --no-project S.py | uv run --directory D --no-project S.py | uv run --no-project -m s
    just --justfile sub/justfile mcp | chores --tasks sub/justfile mcp
"""
_SLOW_RUNNERS = """
    npm start -s -- S.js | npm start -s -w app -- S.js | npm -s --prefix D run mcp -- | npm run -s mcp --prefix=D --
    npm run -s inside -- S.js | npm --workspace=app -s run mcp -- | npx --no -- notes-server | npx -w app node S.js
    pnpm -s mcp | pnpm -s --filter app start S.js | pnpm -s --dir D run start S.js | pnpm -s inside S.js
"""
_SHELLS = "sh -c | bash -c | bash -euo pipefail -c | bash --norc -xc | /bin/sh -ec"

_FLAGS = ["--like", "--select", "--sep", "--nick", "--prefix", "--format", "--tag", "--label", "-x", "--mode", "--on"]
_VARIABLES = ["DELIM", "NICK", "PROMPT", "CURRENCY", "FILTER", "GREETING", "MARK", "STYLE"]
_TEXTS = [
    *("%ADMIN%", "%Y-%m-%d", "$ROOT.items", "$USD", "$5", "^a$", "costs $USD today", "$.a[0]", "${a.b}", "${1}"),
    *(".", "..", "...", "~", "~1.2", "a~b", "*.js", "next.js", "s.js", ".md", "owner/repo", "asc", "./"),
    *("bot: ", " > ", "\t", "\n", " ", "", ", ", "one\ntwo\n", "Q:\nWhat is it?", "- "),
    *('{"a": "$b"}', "{{name}}", "$(selector)", "`code`", "it's", 'say "hi"', "a\\b", "é名", "a=b", "x&y;z"),
]
_PATHS = ["./data", "./data/a.json", "data/a.json", "../data", "."]
_PATH_FLAGS = ["--config", "--data-dir", "--db", "--root", "--from"]
_PATH_VARIABLES = ["DATA_DIR", "CONFIG_FILE"]
# A mistake, and what its author meant.
_MISTAKES = {
    "~/notes": "<home>/notes",
    "$HOME/notes": "<home>/notes",
    "$TEAM_NAME": "blue",
    "${env:TEAM_NAME}": "blue",
    "${workspaceFolder}/data": "<root>/data",
    "https://example.test/a ": "https://example.test/a",
}


def furnish(world: World, top: str) -> None:
    """The folders below `top`, and the real programs on PATH."""
    for number, folder in enumerate(FOLDERS):
        for name, text in _SCRIPTS.items():
            world.write(Path(top, folder, name), text.replace("<folder>", str(number))).chmod(0o755)
        scripts = {"start": "node", "mcp": "node s.js", "inside": "cd sub && node"}
        package = {"name": {".": "top", "sub": "app"}.get(folder, f"part{number}"), "version": "1.0.0"}
        members = {"workspaces": ["sub"]} if folder == "." else {}
        world.write(Path(top, folder, "package.json"), package | {"scripts": scripts} | members)
    world.write(Path(top, "docs/notes.md"), "")
    world.write(Path(top, "pnpm-workspace.yaml"), "packages: [sub]\nverifyDepsBeforeRun: false\n")
    for name, text in _STRANGERS.items():
        world.write(world.bin / name, text).chmod(0o755)
    real = {name: shutil.which(name) for name in ("node", "npm", "npx")} | {"python3": Path(sys.executable).resolve()}
    for name, path in (real | {name: programs.executable(name) for name in ("uv", "pnpm")}).items():
        (world.bin / name).symlink_to(str(path))


class Composer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.read_elsewhere: dict[str, list[readings.Word]] = {}  # By the entry's name.

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def words(self, table: str) -> list[str]:
        line = self.random.choice([line for row in table.splitlines() for line in row.split(" | ") if line.strip()])
        directory = self.random.choice(["sub", "sub", "./sub", "sub/", "my dir", "."])
        script = self.random.choice(["s", "./s", "sub/s", "./my dir/s"])
        words = [word.replace("=D", f"={directory}") if word != "D" else directory for word in shlex.split(line)]
        words = [script + word[1:] if word.partition(".")[0] == "S" else word for word in words]
        return ["./s.sh", *words[1:]] if words[0] == "s.sh" else words

    def value(self, flags: list[str], path_flags: list[str]) -> tuple[str, str]:
        if self.chance(0.6):
            return self.random.choice(flags), self.random.choice(_TEXTS)
        if self.chance(0.6):
            return self.random.choice(path_flags), self.random.choice(_PATHS)
        return self.random.choice(path_flags), self.random.choice(list(_MISTAKES))

    def spelled(self, values: list[tuple[str, str]]) -> tuple[list[str], dict[str, str]]:
        """Flags as arguments, and the other names as variables."""
        args, env = [], {}
        for name, text in values:
            if not name.startswith("-"):
                env[name] = text
            elif self.chance(0.3):
                args.append(f"{name}={text}")
            else:
                args += [name, text]
        return args, env

    def runner(self) -> tuple[list[str], bool]:
        """And whether it names the server's script."""
        argv = self.words(_SLOW_RUNNERS if self.chance(0.12) else _RUNNERS)
        return argv, argv[-1].endswith(("s.js", "s.py", "s.sh"))

    def prefix(self) -> list[str]:
        return self.words(_SLOW_PREFIXES if self.chance(0.08) else _PREFIXES)

    def command(self) -> tuple[list[str], bool]:
        """A runner behind prefixes, to which the server's words can be added."""
        argv, names_its_script = self.runner()
        for _ in range(self.random.choice([0, 0, 0, 1, 1, 2])):
            argv = self.prefix() + argv
        return argv, names_its_script

    def own_words(self, names_its_script: bool) -> list[readings.Word]:
        words = readings.draw(self.random, names_its_script) if self.chance(0.75) else []
        for _ in range(self.random.choice([0, 1, 1, 2])):
            word = readings.plain(self.random)
            if all(word.name != other.name for other in words):
                words.append(word)
        return words

    def entry(self, name: str) -> dict[str, Any]:
        argv, names_its_script = self.runner()
        values = [self.value(_FLAGS, _PATH_FLAGS) for _ in range(self.random.choice([0, 1, 1, 2, 3]))]
        values += [self.value(_VARIABLES, _PATH_VARIABLES) for _ in range(self.random.choice([0, 0, 1, 2]))]
        words = readings.draw(self.random, names_its_script) if self.chance(0.5) else []
        self.read_elsewhere[name] = words
        values = [value for value in values if all(value[0] != word.name for word in words)]
        args, env = self.spelled(values + [word[:2] for word in words])
        argv += args
        for _ in range(self.random.choice([0, 0, 1, 1, 1, 2, 3])):
            if self.chance(0.15):
                before = self.random.choice(["", "cd sub && ", "cd 'my dir'; ", "MODE=$HOME; "])
                argv = [
                    *self.words(_SHELLS),
                    f"{before}exec {shlex.join(argv)}{self.random.choice(['', ' ', chr(10)])}",
                ]
            else:
                argv = self.prefix() + argv
        entry = {"command": argv[0], "args": argv[1:], "env": env | {"ENTRY": name}}
        if self.chance(0.2):
            entry["cwd"] = self.random.choice([".", "${workspaceFolder}", "sub", "my dir", "core", "/gone", "${UNSET}"])
        return entry


def may_become(name: str, text: str, cwd: str, home: Path, root: Path) -> set[str]:
    """What a value that the server got under a flag or variable may be after the repairs it was built to need."""
    if name not in (*_PATH_FLAGS, *_PATH_VARIABLES):
        return {text}
    if text in _PATHS:
        return {text, str((Path(cwd) / text).resolve())}
    meant = _MISTAKES.get(text, text).replace("<home>", str(home))
    return {text, meant.replace("<root>", str(root)), meant.replace("<root>", "." if cwd == str(root) else str(root))}
