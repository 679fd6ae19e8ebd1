"""A run reads its process once, builds one Workspace from that, and hands it down."""

import ast
from functools import cache

import pytest

from tests.support.project import REPOSITORY

PACKAGE = REPOSITORY / "migrate"
# These run on their own, in a server's process.
LAUNCHER_PROGRAMS = "command/launcher/programs/"

READS_THE_PROCESS = {"environ", "environb", "getenv", "expandvars", "expanduser", "cwd", "getcwd", "home", "abspath"}
# These read the current directory or PATH when they get no argument.
READS_BY_DEFAULT = {"absolute", "get_exec_path"}
MAY_READ = {
    "model/machine.py",
    "model/text.py",  # Shows a path as the user would type it.
    "report/terminal.py",  # NO_COLOR and TERM.
    "cli/commands.py",  # The default of --shell.
    "command/launcher/runtimes.py",  # Looks for an interpreter on PATH.
}


@cache
def nodes():
    found = []
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith(LAUNCHER_PROGRAMS):
            found += [(name, node) for node in ast.walk(ast.parse(path.read_bytes()))]
    return found


def called(node):
    """The last name of what a call calls."""
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "attr", None) or getattr(node.func, "id", None)


def callers(name):
    return {file for file, node in nodes() if called(node) == name}


def reads_the_process(node):
    if isinstance(node, ast.ImportFrom) and node.module in ("os", "os.path"):
        return any(alias.name in READS_THE_PROCESS for alias in node.names)
    if isinstance(node, ast.Attribute) and node.attr in READS_THE_PROCESS:
        return node.attr == "expanduser" or ast.unparse(node.value) in ("os", "os.path", "Path", "pathlib.Path")
    return called(node) in READS_BY_DEFAULT and not node.args


@pytest.mark.parametrize(
    "code",
    ["os.environ['A']", "Path.home()", "Path.cwd()", "a.expanduser()", "a.absolute()", "from os import getcwd"],
)
def test_a_read_of_the_process_is_recognised(code):
    assert any(map(reads_the_process, ast.walk(ast.parse(code))))


def test_only_a_few_files_read_the_directory_the_home_or_the_environment():
    assert {file for file, node in nodes() if reads_the_process(node)} == MAY_READ


def test_the_machine_is_read_where_a_run_starts():
    assert callers("Machine") == {"model/machine.py"}
    assert callers("current_machine") == {
        "workspace/workspace.py",
        "cli/main.py",  # Clears up after a killed run, before any command.
        "cli/plugin_hook.py",  # Runs after every edit, and opens a workspace only if that was to a config.
        "command/launcher/file.py",  # Recognises the user's launcher in a command line, which is parsed with no run.
    }


def test_one_place_builds_a_workspace_and_only_a_command_or_the_api_asks_for_it():
    assert callers("Workspace") == {"workspace/workspace.py"}
    assert {file.partition("/")[0] for file in callers("open_workspace")} == {"api", "cli"}
