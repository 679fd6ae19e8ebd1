"""The short `sh` scripts that stand in an entry: for a directory, and for the root where no launcher file can be.

Users commit these scripts, and a wrapper is recognised by its exact text: a changed step must keep its old text
recognisable. No script may hold `${`, which Claude Code would expand. Users' values arrive only as arguments.
"""

import re
from itertools import compress, product
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.command.launcher.launch import ROOT, ROOT_MARK, Launch, Wrapped, Wrapper
from migrate.model.node import Entry

SHELL = Wrapper("sh", ("sh",))

# The root is the nearest directory whose .mcp.json holds this wrapper's tag ($0), else the open repository.
_FIND_ROOT = (
    r'mcp_root=$(pwd -P); until grep -qsF "\"$0\"" "$mcp_root/.mcp.json"; do [ "$mcp_root" = / ] && '
    r'{ mcp_root=$(git rev-parse --show-toplevel 2>/dev/null || pwd -P); break; }; mcp_root=$(dirname "$mcp_root"); '
    r'done; cd "$mcp_root" || exit; '
)
_FILL_ROOT = (
    r"for mcp_arg do shift; case $mcp_arg in *@ROOT@*) mcp_arg=$(awk 'BEGIN { n = split(ARGV[1], p, /@ROOT@/); "
    r"""for (i = 1; i < n; i++) printf "%s%s", p[i], ARGV[2]; printf "%s", p[n] }' "$mcp_arg" "$mcp_root");; esac; """
    r'set -- "$@" "$mcp_arg"; done; '
)
# Earlier releases read an env file with this and `_EXPORT`. The two are only recognised, and no longer written.
_READ_ENV_FILE = (
    r"""mcp_vars=$(LC_ALL=C awk -v skip=" $2 OPTIND RANDOM SRANDOM SECONDS HISTCMD " '"""
    r'{ sub(/^\357\273\277/, ""); sub(/^[ \t]*(export[ \t]+)?/, "") } '
    r"match($0, /^[A-Za-z0-9_][A-Za-z0-9_.-]*[ \t]*[=:]/) { k = substr($0, 1, RLENGTH - 1); "
    r'v = substr($0, RLENGTH + 1); sub(/[ \t]+$/, "", k); '
    r'if (match(v, /^([^#"\047`]|"([^"\\]|\\.)*"|\047[^\047]*\047|`[^`]*`)*#/)) v = substr(v, 1, RLENGTH - 1); '
    r'sub(/^[ \t]+/, "", v); sub(/[ \t\r]+$/, "", v); if (v ~ /^".*"$/) { gsub(/\\n/, "\n", v); gsub(/\\r/, "\r", v) } '
    r'if (v ~ /^(".*"|\047.*\047|`.*`)$/) v = substr(v, 2, length(v) - 2); if (!index(skip, " " k " ")) all[k] = v } '
    r"""END { for (k in all) printf "%s=%s\037", k, all[k] }' < "$1") || exit; shift 2; """
)
_CHANGE_DIRECTORY = 'cd "$1" || exit; shift; '
_EXPORT = (
    r"""set -f; IFS=$(printf '\037'); for mcp_var in $mcp_vars; do (export "$mcp_var") 2>/dev/null && """
    r'export "$mcp_var" || set -- env "$mcp_var" "$@"; done; '
)


class _Steps(NamedTuple):
    """Which of the texts above a script holds."""

    find_root: bool
    fill_root: bool
    env_file: bool
    cwd: bool

    @property
    def script(self) -> str:
        texts = (_FIND_ROOT, _FILL_ROOT, _READ_ENV_FILE, _CHANGE_DIRECTORY, _EXPORT)
        is_wanted = (self.find_root, self.fill_root, self.env_file, self.cwd, self.env_file)
        return "".join(compress(texts, is_wanted)) + 'exec "$@"'


_STEPS_OF = {steps.script: steps for steps in map(_Steps._make, product((False, True), repeat=4))}


def find_wrapper(argv: list[str]) -> Wrapped | None:
    """The words are `sh -c SCRIPT TAG [ENV_FILE KEPT_NAMES] [DIRECTORY] COMMAND...`."""
    if argv[1] != "-c" or argv[2] not in _STEPS_OF:
        return None
    steps = _STEPS_OF[argv[2]]
    start = 4
    if steps.env_file:
        start += 2
    if steps.cwd:
        start += 1
    if start >= len(argv):
        return None
    kept = argv[5].split() if steps.env_file else []
    return Wrapped(SHELL, 2, start, kept, steps.find_root, is_outdated=steps.env_file)


def unwrapped(argv: list[str], env: Entry, found: Wrapped) -> Launch:
    steps = _STEPS_OF[argv[2]]
    if steps.fill_root:
        argv = [word.replace(ROOT_MARK, ROOT) for word in argv]
    command, late = _without_late_variables(argv[found.command :])
    launch = Launch(command, env | late, rooted=found.rooted)
    if steps.cwd:
        launch = launch._replace(cwd=found.read_path(argv[found.command - 1]))
    if steps.env_file:
        launch = launch._replace(env_file=found.read_path(argv[4]))
    return launch


def _without_late_variables(command: list[str]) -> tuple[list[str], Entry]:
    """Takes back the `env NAME=value` that `wrapped` put before the command. The user's own `env` stays."""
    late = {}
    program, *rest = command
    if program == "env" and rest and not rest[0].startswith("-"):
        while len(rest) > 1 and "=" in rest[0] and _is_set_late(*rest[0].split("=", 1)):
            name, _, value = rest.pop(0).partition("=")
            late[name] = value
    if late and "=" not in rest[0]:
        return rest, late
    return [program, *rest], late


def fits(launch: Launch) -> bool:
    """These scripts read no env file, and cannot tell the root's mark from a server's own text."""
    has_false_mark = launch.rooted and any("@ROOT" in text for text in launch.texts)
    return not launch.env_file and not has_false_mark


def wrapped(launch: Launch, name: str) -> tuple[list[str], Entry]:
    late = {key: value for key, value in launch.env.items() if _is_set_late(key, str(value))}
    env = {key: value for key, value in launch.env.items() if key not in late}
    words = []
    if launch.wrapper_cwd:
        words.append(launch.wrapper_cwd)
    if late:
        words += ["env", *(f"{key}={value}" for key, value in late.items())]
    words += launch.argv
    fill_root = launch.rooted and any(ROOT in word for word in words)
    if fill_root:
        words = [word.replace(ROOT, ROOT_MARK) for word in words]
    steps = _Steps(launch.rooted, fill_root, env_file=False, cwd=bool(launch.wrapper_cwd))
    return ["sh", "-c", steps.script, f"migrate:{normalised(name)}", *words], env


def _is_set_late(name: str, value: str) -> bool:
    """Whether the variable needs the root filled in, would be dropped by the shell, or would hide its tools."""
    return ROOT in value or not re.fullmatch(r"[A-Za-z_]\w*", name) or (name == "PATH" and "${PATH}" not in value)
