"""Says where a server starts, and where the project is, with the means that a client has."""

from collections.abc import Collection
from pathlib import Path

from migrate.clients.client import Client
from migrate.clients.fields.row import Shortfall
from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import unwrapped, wrapped
from migrate.command.paths import join_path, relative_paths, replace_paths
from migrate.convert.copies import with_launch
from migrate.model.edit import edited
from migrate.model.node import KeyPath, Node
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import relaunch, wrapper_for
from migrate.sync.values import launch_in

_CWD, _ENV_FILE = ("cwd",), ("envFile",)


def placed(
    name: str, launch: Launch, client: Client, lacking: Collection[KeyPath], context: Context
) -> tuple[Launch, list[Shortfall]]:
    """The result has a `cwd` or an `envFile` only if that is not `lacking`; else a wrapper carries it."""
    server = Server(name, Node(with_launch({}, launch), 0, 0), Source(Path(), ""))
    has_root = bool(client.writing and client.writing.root)
    if launch.cwd == ROOT and (_CWD in lacking or not has_root):
        launch = launch._replace(cwd=None)
    relative = [] if launch.cwd else relative_paths(launch)
    paths = [slot for slot in relative if slot.is_proven]
    uses_root = bool(paths) or any(slot.is_dotted for slot in relative) or any(ROOT in text for text in launch.texts)
    values = {_CWD: launch.cwd, _ENV_FILE: launch.env_file}
    carried = [field for field in values if values[field] and field in lacking]
    wrapper = wrapper_for(server, context)
    if uses_root and not client.dialect.starts_in_project:
        return launch, [Shortfall((), "need", f"{client.title} has no open project for this server's paths.")]
    if carried and not wrapper:
        return launch, []

    if has_root:
        launch = replace_paths(launch, paths, lambda path: join_path(ROOT, path))
        if carried and wrapper:
            argv, env = wrapped(launch._replace(env_file=None), name, wrapper)
            launch = Launch(argv, env, None, launch.env_file)
    else:
        style = context._replace(paths="portable" if carried else "relative")
        entry = edited(server.entry, relaunch(server, launch, style).edits)
        launch = unwrapped(entry)
        if launch.rooted or carried:
            launch, carried = launch_in(entry)._replace(cwd=None, env_file=None), carried or [_CWD]
        elif uses_root:
            message = f"{client.title} has no word for the project root, so start it there."
            return launch, [Shortfall(_CWD, "detail", message)]
    if not carried:
        return launch, []
    what = f"`{carried[0][0]}`" if carried[0] in lacking else "word for the project root"
    needs = ", which needs `sh`" if wrapper == SHELL else ""
    message = f"{client.title} has no {what}, so a wrapper starts this server{needs}."
    return launch, [Shortfall(carried[0], "detail", message)]
