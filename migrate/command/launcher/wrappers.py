"""From an entry to the launch that it stands for, and back, through one of three wrappers.

`shell` and `portable` have one each. The third is here: `cmd`, for a Windows entry that needs only a directory.
"""

import re

from migrate.command.launcher import portable, shell
from migrate.command.launcher.launch import Launch, Wrapped, Wrapper
from migrate.model.node import Entry, as_dict
from migrate.model.patterns import lazy
from migrate.model.server import argv_of

CMD = Wrapper("cmd", ("cmd",))
_CMD_START = ["cmd", "/d", "/c", "cd", "/d"]
# cmd.exe reads every word, and a variable may come to hold anything.
_PLAIN_FOR_CMD = lazy(r'[^&|<>^%!"$\r\n]+')


def fits_cmd(launch: Launch) -> bool:
    if launch.rooted or launch.env_file or not launch.cwd or launch.cwd.startswith("\\\\"):
        return False
    is_program = not re.search(r"[/(),;=@]|^[A-Za-z]:$|^cmd\b", launch.argv[0])
    return is_program and all(map(_PLAIN_FOR_CMD.fullmatch, (launch.cwd, *launch.argv)))


def find_wrapper(argv: list[str]) -> Wrapped | None:
    """The wrapper of ours that a command line starts with, if any."""
    if len(argv) < 5:
        return None
    if len(argv) > 7 and argv[:5] == _CMD_START and argv[6] == "&&" and fits_cmd(Launch(argv[7:], {}, argv[5])):
        return Wrapped(CMD, 6, 7, [])
    return shell.find_wrapper(argv) or portable.find_wrapper(argv)


def command_index(argv: list[str]) -> int:
    """Where the wrapped command starts; 0 if there is no wrapper."""
    found = find_wrapper(argv)
    return found.command if found else 0


def run_one_launcher_file(first: list[str], second: list[str]) -> bool:
    one, other = find_wrapper(first), find_wrapper(second)
    return bool(one and other and one.wrapper.in_file and first[one.script] == second[other.script])


def unwrapped(entry: Entry) -> Launch:
    argv = argv_of(entry)
    env = dict(as_dict(entry.get("env")))
    found = find_wrapper(argv)
    if not found:
        return Launch(argv, env)
    if found.wrapper == CMD:
        return Launch(argv[7:], env, argv[5])
    if shell.find_wrapper(argv):
        return shell.unwrapped(argv, env, found)
    return portable.unwrapped(argv, env, found)


def wrapped(launch: Launch, name: str, wrapper: Wrapper = shell.SHELL) -> tuple[list[str], Entry]:
    """The argv and env that start `launch`, with no wrapper if it needs none."""
    if not (launch.rooted or launch.cwd or launch.env_file):
        return launch.argv, launch.env
    if wrapper == CMD:
        return [*_CMD_START, str(launch.cwd), "&&", *launch.argv], launch.env
    if wrapper == shell.SHELL and shell.fits(launch):
        return shell.wrapped(launch, name)
    return portable.wrapped(launch, name, wrapper)
