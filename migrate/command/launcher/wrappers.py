"""From an entry to the launch that it stands for, and back. No other module knows that there are several wrappers."""

from migrate.command.launcher import cmd, portable, shell
from migrate.command.launcher.launch import Launch, Wrapped, Wrapper
from migrate.model.node import Entry, as_dict
from migrate.model.server import argv_of


def recognised(argv: list[str]) -> Wrapped | None:
    return (shell.recognised(argv) or cmd.recognised(argv) or portable.recognised(argv)) if len(argv) > 4 else None


def command_index(argv: list[str]) -> int:
    """Where the wrapped command starts; 0 if there is no wrapper."""
    found = recognised(argv)
    return found.command if found else 0


def run_one_launcher_file(first: list[str], second: list[str]) -> bool:
    one, other = recognised(first), recognised(second)
    return bool(one and other and one.wrapper.in_file and first[one.script] == second[other.script])


def unwrapped(entry: Entry) -> Launch:
    argv, env = argv_of(entry), dict(as_dict(entry.get("env")))
    if found := shell.recognised(argv):
        return shell.unwrapped(argv, env, found.command)
    if cmd.recognised(argv):
        return cmd.unwrapped(argv)._replace(env=env)
    if found := portable.recognised(argv):
        return portable.unwrapped(argv, env, found)
    return Launch(argv, env)


def wrapped(launch: Launch, name: str, wrapper: Wrapper = shell.SHELL) -> tuple[list[str], Entry]:
    """The argv and env that start `launch`, with no wrapper if it needs none."""
    if not (launch.rooted or launch.cwd or launch.env_file):
        return launch.argv, launch.env
    if wrapper == cmd.CMD:
        return cmd.wrapped(launch), launch.env
    if wrapper == shell.SHELL and shell.fits(launch):
        return shell.wrapped(launch, name)
    return portable.wrapped(launch, name, wrapper)
