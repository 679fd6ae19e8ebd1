"""Stage 3: the variables that an entry needs, and the pointers and the helper that bring it stored values."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product

from migrate.claude import places
from migrate.claude.expansion import VariableUse
from migrate.claude.places import git_top
from migrate.claude.switches import ALLOWLIST_ENV
from migrate.claude.variables import PLUGIN_VARIABLE, as_stored, steers_claude_code
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.command.pointer import SCRIPT, has_our_helper
from migrate.doctor.programs import can_start, found_command
from migrate.doctor.server import ResolvedServer, position_of
from migrate.model import rule_name
from migrate.model.diagnosis import NOT_READ, WILL_NOT_START, Position
from migrate.model.finding import Finding, label
from migrate.model.node import as_dict
from migrate.model.server import argv_of
from migrate.model.source import InputError
from migrate.model.text import listed, shell_word, shown
from migrate.private.pointers import helper_is_on_path, servers_elsewhere
from migrate.private.receiver import may_store, storable_names
from migrate.private.store import Store
from migrate.secrets.names import is_secret_name
from migrate.secrets.values import is_placeholder
from migrate.workspace.choices import CHOICES_FILE
from migrate.workspace.session import Definition, Session

_RUN_SETUP = "Run `migrate setup`."


def variable_faults(server: ResolvedServer, descriptions: Mapping[str, str]) -> Iterator[Finding]:
    yield from _unset(server, descriptions)
    yield from _not_for_container(server, descriptions)
    for name, value in server.expansion.values.items():
        if is_placeholder(value.removeprefix("Bearer ")) and is_secret_name(name):
            message = f"{name} is set, but to what looks like a placeholder."
            step = "Give it the real value."
            yield WILL_NOT_START.warning(rule_name.PLACEHOLDER, message, step, server.position())


def _unset(server: ResolvedServer, descriptions: Mapping[str, str]) -> Iterator[Finding]:
    """Reports each variable once, where it is first used."""
    scripts = parse(argv_of(server.entry)).code_fields
    # A shell fills in the variables of its own script.
    uses = [use for use in server.expansion.unset if use.field not in scripts and not _is_set_later(use, server)]
    first_uses = {use.name: use for use in reversed(uses)}
    for use in reversed(first_uses.values()):
        yield _unset_variable(use, server, descriptions)


def _is_set_later(use: VariableUse, server: ResolvedServer) -> bool:
    """By `setup`, by a bridge that reads the entry's `env`, or as a plugin's own variable."""
    if use.name in server.private.awaiting_setup:
        return True
    if use.field[0] == "args" and use.name in server.entry["env"]:
        return True
    return bool(PLUGIN_VARIABLE.match(f"${{{use.name}}}"))


def _unset_variable(use: VariableUse, server: ResolvedServer, descriptions: Mapping[str, str]) -> Finding:
    field, name = use
    message = f"{name} is not set, so `{label(field)}` keeps the text `${{{name}}}`."
    message += _in_settings(use, server) or _in_env_file(name, server)
    message += _described(name, descriptions)
    step = _how_to_set(name, server)
    is_set_up = server.definition.scope == "project" or server.pointer
    if is_set_up and may_store(name):
        step += " Or run `migrate setup`, which asks for it."
    position = server.position(*field)
    if field[0] == "headers" and server.entry.get("headersHelper"):
        message += " That does no harm if its `headersHelper` supplies the header."
        return WILL_NOT_START.warning("unset-variable", message, step, position)._replace(tentative=True)
    return WILL_NOT_START.error("unset-variable", message, step, position)


def _not_for_container(server: ResolvedServer, descriptions: Mapping[str, str]) -> Iterator[Finding]:
    """Many such variables are optional, so only a credential's absence is an error."""
    launch = unwrapped(server.entry)
    command = parse(launch.argv)
    if not command.container or launch.env_file or any(step.runner.feeds for step in command.steps):
        return
    given = {*server.environment, *launch.env, *(word.text.partition("=")[0] for word in command.environment)}
    for word in command.container.values("variable"):
        name = word.text
        if not name.isidentifier() or name in given or as_stored(name) in given:
            continue
        shown_name = server.masked(name)
        absence = "is not passed on" if name in server.inherited else "is not set"
        message = f"{shown_name} {absence}, so `-e {shown_name}` hands the container nothing."
        message += where_it_is_set(name, server) + _described(name, descriptions)
        step = _how_to_set(name, server)
        if name in server.inherited:
            step = "Name each such variable under the entry's `env`."
        position = server.position("args")
        finding = WILL_NOT_START.warning("unset-variable", message, step, position)
        if is_secret_name(name):
            finding = finding._replace(severity="error", tentative=True)
        yield finding


def where_it_is_set(name: str, server: ResolvedServer) -> str:
    """Where a variable that the server does not get is set, if anywhere."""
    if name in server.inherited:
        return f" It is set, but {ALLOWLIST_ENV} keeps from a server what its entry does not name."
    return _in_env_file(name, server)


def _described(name: str, descriptions: Mapping[str, str]) -> str:
    return f" {CHOICES_FILE} says: {descriptions[name]}" if name in descriptions else ""


def _how_to_set(name: str, server: ResolvedServer) -> str:
    if steers_claude_code(name):
        return f"Claude Code itself acts on {name}, so do not export it. Refer to a variable of your own, and set that."
    settings = shown(places.settings_file("user", server.directory, server.workspace.machine))
    if os.name == "nt":
        return f"Set each such variable with `setx` and open a new terminal, or set it under `env` in {settings}."
    return f"Export each such variable in the shell that starts Claude Code, or set it under `env` in {settings}."


def _in_settings(use: VariableUse, server: ResolvedServer) -> str:
    for settings in server.session.settings:
        if use.name in as_dict(settings.data.get("env")):
            limit = "only once you trust this folder" if use.field[0] == "headers" else "only headers"
            return f" It is in {shown(settings.path)}, whose `env` feeds {limit}."
    return ""


def _in_env_file(name: str, server: ResolvedServer) -> str:
    for folder, file_name in product((server.directory, server.root), (".env", ".env.local")):
        path = folder / file_name
        with suppress(InputError):
            text = server.workspace.files.read(path).text
            if re.search(rf"^[ \t]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=", text, re.MULTILINE):
                return f" It is in {shown(path)}, which Claude Code never reads."
    return ""


def pointer_without_server(pointer: Definition, session: Session) -> Finding:
    position = position_of(pointer)
    if pointer.scope == "local" and pointer.name in servers_elsewhere(session.workspace.root):
        message = "Only another branch or worktree has this server, so here Claude Code lists its pointer as failed."
        step = f"If it is gone for good, run `claude mcp remove {shell_word(pointer.name)} --scope local`."
        return NOT_READ.warning("stale-pointer", message, step, position)._replace(status="on another branch")
    message = "The server is gone, so Claude Code lists its pointer as failed."
    return NOT_READ.error("stale-pointer", message, _RUN_SETUP, position)


def pointer_faults(server: ResolvedServer) -> Iterator[Finding]:
    """What keeps a pointer, or our headers helper, from bringing the stored values."""
    pointer = server.pointer
    if pointer:
        program = found_command(pointer.entry["command"], server.directory, server.inherited)
        if not program or not can_start(program, server.inherited):
            message = f"Its pointer runs {pointer.entry['command']}, which is gone or cannot start."
            yield WILL_NOT_START.error("stale-pointer", message, _RUN_SETUP, position_of(pointer))
    elif has_our_helper(server.definition.entry) and not helper_is_on_path() and server.expansion.unset:
        message = f"Its `headersHelper` runs {SCRIPT}, which is not on PATH."
        yield WILL_NOT_START.error("missing-helper", message, _RUN_SETUP, server.position("headersHelper"))
        return
    yield from _value_faults(server)


def _value_faults(server: ResolvedServer) -> Iterator[Finding]:
    private = server.private
    if private.fault:
        step = "Mend that, or store the value again with `migrate secret set`."
        yield WILL_NOT_START.error("unreadable-value", private.fault, step, server.position())
    if server.session.is_rejected(server.definition):
        return  # `setup` passes over such a server, so to run it would not help.
    if private.withheld:
        message = f"{listed(private.withheld)} is withheld, as this server is new or has another program or host."
        yield WILL_NOT_START.error("withheld-value", message, _RUN_SETUP, server.position())
    elif private.undelivered:
        message = f"{listed(private.undelivered)} is stored, but from this folder no pointer or helper brings it."
        step = _RUN_SETUP
        if not git_top(server.directory) and server.directory != server.root:
            step = f"Outside a git repository, start Claude Code in {server.root}."
        yield WILL_NOT_START.error("withheld-value", message, step, server.position())


def needless_relay(server: ResolvedServer) -> Iterator[Finding]:
    if server.is_relayed and not storable_names(server.definition.entry):
        message = "It takes no stored value any more, yet it is still relayed, and so cannot sign in by OAuth."
        yield NOT_READ.warning("stale-pointer", message, _RUN_SETUP, server.position())


def renamed_folder(session: Session) -> Iterator[Finding]:
    folder = session.setup_record.last_folder(Store(session.workspace.root, session.workspace.machine).owner)
    if folder:
        message = f"This project was set up in {folder}. Claude Code keeps its pointers and local servers by that path."
        position = Position(session.setup_record.source, 0)
        yield NOT_READ.warning("stale-pointer", message, _RUN_SETUP, position)
