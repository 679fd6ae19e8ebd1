"""Stages 1 and 2 for a plugin's server: why Claude Code leaves it out."""

from collections.abc import Iterator

from migrate.claude import credentials, managed
from migrate.claude.variables import PLUGIN_VARIABLE
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.text import shell_word, shown
from migrate.workspace.plugins import Plugin
from migrate.workspace.session import Definition, Session

FOR_AUTHOR = "The file is the plugin's own, so tell its author too."


def absence(definition: Definition, plugin: Plugin, session: Session) -> Obstacle:
    """What a user chose, or loses nothing by, is no error."""
    name, position = shell_word(plugin.id), Position(definition.source, definition.node.lead)
    switch = Position(plugin.key.source, plugin.key.offset) if plugin.key else position
    if plugin.standing in ("off", "elsewhere"):
        message = f"No `enabledPlugins` that is read from here switches the plugin {plugin.id} on."
        step = f"To use it, run `claude plugin enable {name} --scope {plugin.scope}`."
        if plugin.standing == "elsewhere":
            message = f"The plugin {plugin.id} is installed only for other projects."
            step = f"To use it here, run `claude plugin install {name} --scope local`."
        elif plugin.key:
            message = f"`enabledPlugins` in {shown(plugin.key.source.path)} switches the plugin {plugin.id} off."
            if plugin.key.source.path.is_relative_to(managed.FOLDER):
                step = "To use it, ask your administrator."
        return Obstacle("not allowed", "plugin-off", message, step, switch, fatal=False, verdict="switched off")
    if plugin.standing == "not installed":
        message = f"The plugin {plugin.id} is enabled, but no copy of it is installed for this project."
        step = f"Run `claude plugin install {name} --scope {'user' if plugin.scope == 'managed' else plugin.scope}`."
        return Obstacle("not read", "plugin-not-installed", message, step, switch)
    if plugin.standing == "unlisted":
        message = f"Claude Code does not load the plugin {plugin.id}, as no marketplace that it knows lists it."
        step = "Add or update its marketplace in /plugin, or uninstall it there."
        return Obstacle("not read", "plugin-unlisted", message, step, switch)
    if fault := plugin.fault:
        message = f"Claude Code loads nothing of the plugin {plugin.id}, as its manifest is invalid. {fault}"
        step = f"Correct {shown(fault.source.path)}. {FOR_AUTHOR}"
        return Obstacle("not read", "plugin-broken", message, step, Position(fault.source, fault.offset))
    message = f"It has the same command or URL as `{session.duplicates[definition.name]}`, so only that one is used."
    step = "Nothing, unless the plugin needs its tools under its own name: then remove or disable the other."
    return Obstacle("not read", "duplicate", message, step, position, fatal=False, verdict="duplicate")


def unset_options(definition: Definition, plugin: Plugin) -> Iterator[Obstacle]:
    position = Position(definition.source, definition.node.lead)
    for name in plugin.unset_options(definition.node.data):
        option = plugin.option(name)
        about = f" ({option['title']})" if isinstance(option.get("title"), str) else ""
        message = f"The plugin's required option `{name}`{about} has no value, so Claude Code leaves the server out."
        step = f"In Claude Code, enter `/plugin configure {plugin.id}`."
        if not option:
            message = f"It refers to the option `{name}`, which the manifest lacks, so Claude Code leaves it out."
            step = "Tell the plugin's author to declare it under `userConfig`."
        elif option.get("sensitive") and credentials.HAS_KEYCHAIN:
            message = f"It needs the plugin's option `{name}`{about}. doctor does not look for that in the Keychain."
            step = f"If /mcp in Claude Code lacks the server, enter `/plugin configure {plugin.id}` there."
            yield Obstacle("not read", "unset-option", message, step, position, fatal=False, verdict="not checked")
            continue
        yield Obstacle("not read", "unset-option", message, step, position)


def own_folder(definition: Definition, session: Session) -> Obstacle | None:
    """A plugin's .mcp.json has the name of a project's, and is taken for one."""
    source, node, root = definition.source, definition.node, definition.holder.root
    if definition.scope != "project" or not (definition.faults or PLUGIN_VARIABLE.search(str(node.data))):
        return None
    if session.workspace.holders(session.workspace.files.parse(source.path))[0].loader != "plugin":
        return None
    message = (
        "This is a plugin's own folder, so Claude Code takes its .mcp.json for a project's: there the plugin's "
        "variables have no value, and the `mcpServers` wrapper is required."
    )
    step = f"To try it as a plugin, run `claude --plugin-dir {shell_word(str(root))}` from another folder."
    return Obstacle("not read", "plugin-folder", message, step, Position(source, node.lead))
