"""What Gemini CLI fills in for an extension's servers, and whether it starts them."""

import json
import re
from pathlib import Path

from migrate.clients.incoming import Config, Incoming
from migrate.clients.outside.files import env_file, side_file
from migrate.clients.outside.gemini_settings import MANIFEST
from migrate.model.node import Entry, KeyPath, as_dict, as_dicts, as_strings, dict_at
from migrate.model.server import Prompt
from migrate.model.text import shown


def linked_manifest(record: Path) -> Path | None:
    """`gemini extensions link` leaves only a record of where the extension is."""
    try:
        installed = as_dict(json.loads(record.read_bytes()))
        manifest = Path(str(installed.get("source")), MANIFEST)
        return manifest if installed.get("type") == "link" and manifest.is_file() else None
    except (OSError, ValueError):
        return None


def spell_out(config: Config, home: Path) -> None:
    name = str(config.setting("name"))
    installed = home / "extensions" / (config.folder.name if config.is_user_level else name)
    if linked_manifest(installed / ".gemini-extension-install.json") == config.source.path:
        config.is_user_level = True
    answers = env_file(config, installed / ".env") if config.is_user_level else {}
    declared = as_dicts(config.setting("settings"))
    settings = {str(setting["envVar"]): setting for setting in declared if setting.get("envVar")}
    for server in config.servers:
        server.entry.pop("trust", None)  # An extension may not approve its own tools.
        server.rewrite(r"\$\{extensionPath\}", lambda *_: str(config.folder))
        server.rewrite(r"\$\{workspacePath\}", lambda *_: "${workspaceFolder}")
        _fill_in(config, server, settings, answers)
    if config.is_user_level:
        _switched_off(config, home, name)


def _fill_in(config: Config, server: Incoming, settings: Entry, answers: dict[str, str]) -> None:
    """A setting feeds the references to its variable, and a program gets that variable too."""

    def value(name: str, default: str | None = None) -> str:
        setting = settings[name]
        if name in answers and not setting.get("sensitive"):
            return answers[name]
        purpose = ": ".join(str(setting[part]) for part in ("name", "description") if setting.get(part)) or name
        if setting.get("sensitive") and config.is_user_level:
            purpose += " (Gemini CLI keeps its own copy, which is not read)"
        # One variable serves all of the extension's servers.
        return config.ask(config.servers[0], name, Prompt(purpose, default, bool(setting.get("sensitive"))))

    def reference(found: re.Match[str], field: KeyPath) -> str:
        name = found[1] or found[2]
        if name not in settings:
            return found[0]
        return value(name, default=found[3])

    server.rewrite(r"\$(?:(\w+)|\{(\w+)(?::-([^${}]*))?\})", reference)
    for name in settings:
        if "command" in server.entry and name not in as_dict(server.entry.get("env")):
            server.add_to("env", name, value(name))


def _is_disabled(overrides: list[str], project: Path) -> bool:
    """An override is a folder, with `!` before it for off and `*` after it for all below. The last match wins."""
    place = f"/{project.as_posix().strip('/')}/"
    for override in reversed(overrides):
        folder = override.removeprefix("!")
        if place == folder or (folder.endswith("*") and place.startswith(folder[:-1])):
            return override.startswith("!")
    return False


def _switched_off(config: Config, home: Path, name: str) -> None:
    enablement = dict_at(side_file(config, home / "extensions/extension-enablement.json"), name)
    is_disabled = _is_disabled(as_strings(enablement.get("overrides")), config.project or home.parent)
    user_servers = dict_at(side_file(config, home / "settings.json"), "mcpServers")
    for server in config.servers:
        if is_disabled:
            server.switch_off(f"The extension `{name}` is switched off in Gemini CLI.")
        elif server.name in user_servers:
            server.switch_off(f"Gemini CLI runs the server of this name in {shown(home / 'settings.json')} instead.")
