"""Goose: its own extensions, its keyring and its permission file."""

import re
from functools import partial

from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.names import Alias
from migrate.clients.fields.restrictions import APPROVED, DENIED, Allowed
from migrate.clients.fields.row import Remark
from migrate.clients.fields.timeouts import SECONDS, Timeouts, Timer
from migrate.clients.tool_lists import ToolNames
from migrate.model.node import KeyPath, as_dict, as_strings, dict_at
from migrate.model.server import Dialect, is_remote


def own_extensions(config: Config) -> None:
    for server in config.servers:
        kind = server.entry.get("type")
        if kind in ("builtin", "platform", "frontend"):
            server.leave_out("This extension is part of Goose itself.", "There is nothing to launch.", is_a_loss=False)
        elif kind == "inline_python":
            remedy = "Save its `code` as a script, and add that with `claude mcp add`."
            server.leave_out("Goose runs this extension from code in the file; there is nothing to launch.", remedy)


def _in_braces(known: set[str], variable: re.Match[str], field: KeyPath) -> str:
    if variable[1] in known:
        return f"${{{variable[1]}}}"
    return variable[0]


def stored_secrets(config: Config) -> None:
    for server in config.servers:
        given = as_dict(server.entry.get("envs"))
        names = [name for name in as_strings(server.entry.pop("env_keys", None)) if name not in given]
        if is_remote(server.entry):
            server.rewrite(r"\$(\w+)", partial(_in_braces, {*given, *names}))
        else:
            field = "envs" if "envs" in server.entry else "env"
            for name in names:
                server.add_to(field, name, f"${{{name}}}")
        if names:
            message = f"Goose keeps {', '.join(names)} in its own secret store, which Claude Code cannot read."
            server.say(("env_keys",), message, "Set each as an environment variable.")


def permissions(config: Config) -> None:
    chosen = dict_at(config.other_file(config.folder / "permission.yaml"), "user")
    names = ToolNames(config.servers, "{}__".format)
    names.add(DENIED, as_strings(chosen.get("never_allow")))
    names.add(APPROVED, as_strings(chosen.get("always_allow")))


GOOSE = Client(
    "goose",
    Dialect("Goose", env_feeds_fields=True),
    containers=("extensions",),
    user_places=("$XDG/goose/config.yaml", "$APPDATA/Block/goose/config/config.yaml"),
    file_names=("goose/config.yaml",),
    settings_names=("config.yaml",),
    fields=(
        Alias("cmd", "command"),
        Alias("envs", "env"),
        Alias("uri", "url"),
        Allowed("available_tools"),
        Remark("bundled"),
        Remark("display_name"),
        Timeouts(Timer("timeout", "calls", SECONDS, default=300)),
    ),
    adapters=(own_extensions, stored_secrets, permissions),
)
