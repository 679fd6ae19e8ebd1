"""The short `sh` scripts that stand in an entry: for a directory, and for the root where no launcher file can be.

Users commit these scripts, and a wrapper is recognised by its exact text: a changed step must keep its old text
recognisable. No script may hold `${`, which Claude Code would expand. Users' values arrive only as arguments.
"""

import re
from itertools import product
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.command.launcher.launch import ROOT, ROOT_MARK, Launch, Wrapped, Wrapper, from_root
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
    find_root: bool
    fill_root: bool
    env_file: bool
    cwd: bool

    @property
    def script(self) -> str:
        steps = zip(
            (_FIND_ROOT, _FILL_ROOT, _READ_ENV_FILE, _CHANGE_DIRECTORY, _EXPORT), (*self, self.env_file), strict=True
        )
        return "".join(step for step, wanted in steps if wanted) + 'exec "$@"'


_STEPS_OF = {steps.script: steps for steps in map(_Steps._make, product((False, True), repeat=4))}


def recognised(argv: list[str]) -> Wrapped | None:
    steps = _STEPS_OF.get(argv[2]) if len(argv) > 4 and argv[1] == "-c" else None
    if not steps or (start := 4 + 2 * steps.env_file + steps.cwd) >= len(argv):
        return None
    kept = argv[5].split() if steps.env_file else []
    return Wrapped(SHELL, 2, start, kept, steps.find_root, is_outdated=steps.env_file)


def unwrapped(argv: list[str], env: Entry, start: int) -> Launch:
    steps = _STEPS_OF[argv[2]]
    words = [word.replace(ROOT_MARK, ROOT) if steps.fill_root else word for word in argv]
    command = words[start:]
    if command[0] == "env" and not "".join(command[1:2]).startswith("-"):  # An option is the user's, and no variable.
        while len(command) > 2 and "=" in command[1] and _must_follow_shell(*command[1].split("=", 1)):
            name, _, env[name] = command.pop(1).partition("=")
        command = command[1:] if len(command) < len(words) - start and "=" not in command[1] else command

    def place(word: str) -> str:
        return ROOT + word[1:] if steps.find_root and word.startswith("./") else word

    cwd = place(words[start - 1]) if steps.cwd else None
    return Launch(command, env, cwd, place(words[4]) if steps.env_file else None, steps.find_root)


def fits(launch: Launch) -> bool:
    """These scripts read no env file, and cannot tell the root's mark from a server's own text."""
    has_false_mark = launch.rooted and any("@ROOT" in text for text in launch.texts)
    return not launch.env_file and not has_false_mark


def wrapped(launch: Launch, name: str) -> tuple[list[str], Entry]:
    late = {key: value for key, value in launch.env.items() if _must_follow_shell(key, value)}
    cwd = None if launch.rooted and launch.cwd == ROOT else launch.cwd
    words = []
    if cwd:
        words.append(from_root(cwd) if launch.rooted else cwd)
    words += ["env", *(f"{key}={value}" for key, value in late.items())] if late else []
    words += launch.argv
    fill_root = launch.rooted and any(ROOT in word for word in words)
    script = _Steps(launch.rooted, fill_root, env_file=False, cwd=bool(cwd)).script
    words = [word.replace(ROOT, ROOT_MARK) if fill_root else word for word in words]
    env = {key: value for key, value in launch.env.items() if key not in late}
    return ["sh", "-c", script, f"migrate:{normalised(name)}", *words], env


def _must_follow_shell(name: str, value: object) -> bool:
    """A variable that needs the root filled in, that the shell would drop, or that would hide the shell's tools."""
    text = str(value)
    return ROOT in text or not re.fullmatch(r"[A-Za-z_]\w*", name) or (name == "PATH" and "${PATH}" not in text)
