"""Stages 1 and 2 for a plugin's server: why Claude Code leaves it out."""

from migrate.claude import credentials, managed
from migrate.claude.variables import PLUGIN_VARIABLE
from migrate.doctor.server import position_of
from migrate.model.diagnosis import NOT_ALLOWED, NOT_READ, Located
from migrate.model.finding import Finding
from migrate.model.text import shell_word, shown
from migrate.workspace.plugins import Plugin
from migrate.workspace.session import Definition, Session

FOR_AUTHOR = "The file is the plugin's own, so tell its author too."


def why_left_out(definition: Definition, plugin: Plugin, session: Session) -> Finding:
    """It is no error if the user switched the plugin off, or has the same server under another name."""
    position = position_of(definition)
    switch = plugin.key or position
    if plugin.status in ("off", "elsewhere"):
        return _switched_off(plugin, switch)
    if plugin.status == "not installed":
        scope = "user" if plugin.scope == "managed" else plugin.scope
        message = f"The plugin {plugin.id} is enabled, but no copy of it is installed for this project."
        step = f"Run `claude plugin install {shell_word(plugin.id)} --scope {scope}`."
        return NOT_READ.error("plugin-not-installed", message, step, switch)
    if plugin.status == "unlisted":
        message = f"Claude Code does not load the plugin {plugin.id}, as no marketplace that it knows lists it."
        step = "Add or update its marketplace in /plugin, or uninstall it there."
        return NOT_READ.error("plugin-unlisted", message, step, switch)
    fault = plugin.fault
    if fault:
        message = f"Claude Code loads nothing of the plugin {plugin.id}, as its manifest is invalid. {fault}"
        step = f"Correct {shown(fault.source.path)}. {FOR_AUTHOR}"
        return NOT_READ.error("plugin-broken", message, step, fault)
    message = f"It has the same command or URL as `{session.duplicates[definition.name]}`, so only that one is used."
    step = "Nothing, unless the plugin needs its tools under its own name: then remove or disable the other."
    return NOT_READ.warning("duplicate", message, step, position)._replace(status="duplicate")


def _switched_off(plugin: Plugin, position: Located) -> Finding:
    name = shell_word(plugin.id)
    message = f"No `enabledPlugins` that is read from here switches the plugin {plugin.id} on."
    step = f"To use it, run `claude plugin enable {name} --scope {plugin.scope}`."
    if plugin.status == "elsewhere":
        message = f"The plugin {plugin.id} is installed only for other projects."
        step = f"To use it here, run `claude plugin install {name} --scope local`."
    elif plugin.key:
        message = f"`enabledPlugins` in {shown(plugin.key.source.path)} switches the plugin {plugin.id} off."
        if plugin.key.source.path.is_relative_to(managed.FOLDER):
            step = "To use it, ask your administrator."
    return NOT_ALLOWED.warning("plugin-off", message, step, position)._replace(status="switched off")


def unset_option(plugin: Plugin, name: str, position: Located) -> Finding:
    option = plugin.option(name)
    if not option:
        message = f"It refers to the option `{name}`, which the manifest lacks, so Claude Code leaves it out."
        step = "Tell the plugin's author to declare it under `userConfig`."
        return NOT_READ.error("unset-option", message, step, position)
    label = f"`{name}`"
    if isinstance(option.get("title"), str):
        label += f" ({option['title']})"
    if option.get("sensitive") and credentials.HAS_KEYCHAIN:
        message = f"It needs the plugin's option {label}. doctor does not look for that in the Keychain."
        step = f"If /mcp in Claude Code lacks the server, enter `/plugin configure {plugin.id}` there."
        return NOT_READ.warning("unset-option", message, step, position)._replace(status="not checked")
    message = f"The plugin's required option {label} has no value, so Claude Code leaves the server out."
    step = f"In Claude Code, enter `/plugin configure {plugin.id}`."
    return NOT_READ.error("unset-option", message, step, position)


def own_folder(definition: Definition, session: Session) -> Finding | None:
    """A plugin's .mcp.json has the name of a project's, and is taken for one."""
    if definition.scope != "project" or not (definition.faults or PLUGIN_VARIABLE.search(str(definition.node.data))):
        return None
    document = session.workspace.files.parse(definition.source.path)
    if session.workspace.server_maps(document)[0].loader != "plugin":
        return None
    message = (
        "This is a plugin's own folder, so Claude Code takes its .mcp.json for a project's: there the plugin's "
        "variables have no value, and the `mcpServers` wrapper is required."
    )
    folder = shell_word(str(definition.server_map.root))
    step = f"To try it as a plugin, run `claude --plugin-dir {folder}` from another folder."
    return NOT_READ.error("plugin-folder", message, step, position_of(definition))
