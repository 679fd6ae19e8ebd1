"""Stage 1: whether Claude Code reads an entry, and reads it as its author meant."""

import os
from collections.abc import Iterator
from pathlib import Path

from migrate.claude import managed, places
from migrate.claude.entries import endpoint
from migrate.claude.schema import violations
from migrate.clients.shapes import meant_entries
from migrate.doctor.definitions import shadowed
from migrate.doctor.server import position_of
from migrate.doctor.stages import plugins
from migrate.lint.entries import repair
from migrate.lint.files import file_findings
from migrate.lint.run import Options, Run
from migrate.lint.servers import context_for, server_findings
from migrate.model import rule_name
from migrate.model.diagnosis import NOT_READ, WILL_NOT_START, as_warning, error_if
from migrate.model.finding import Finding
from migrate.model.node import as_dict
from migrate.model.server import Server
from migrate.model.text import shown, typed
from migrate.rules.registry import RULES
from migrate.workspace.kinds import kind_of
from migrate.workspace.server_maps import ServerMap
from migrate.workspace.session import OUTSIDE_WRAPPER, Definition, Session

# In a plugin this rule does not depend on the machine: Claude Code never starts in the plugin's folder.
_LAUNCH_DIRECTORY = "launch-directory"
# Claude Code reads an entry that breaks these rules, and starts it with the path as it is written.
_UNEXPANDED_PATH = ("home-path", "workspace-variable")


class ConfigChecks:
    """Asks `check`'s rules about the files that are read from here, and those that are mistaken for them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._run = Run(session.workspace, Options(), named=True)
        self.choices = self._run.choices
        self.misplaced: dict[str, list[Finding]] = {}  # By server, for those in a file that Claude Code does not load.
        self._by_file: dict[Path, list[Finding]] = {}
        self._by_server_map: dict[ServerMap, dict[str | None, list[Finding]]] = {}
        for path in self._paths():
            for finding in file_findings(self._run, path):
                if finding.rule == rule_name.MISPLACED_CONFIG and finding.server is not None:
                    if finding.fix or not self._is_in_use(finding.server, path):
                        self.misplaced.setdefault(finding.server, []).append(_with_stage(finding))
                elif _affects_connecting(finding):
                    self._by_file.setdefault(path, []).append(finding)

    def _paths(self) -> list[Path]:
        session = self._session
        machine = session.workspace.machine
        root = session.workspace.root
        nearby = [root / "mcp.json"]
        for folder in (session.directory / ".claude", root / ".claude", places.config_dir(machine)):
            nearby += sorted(folder.glob("*.json"))
        paths = [*session.project_files(), places.state_file(machine), *session.unreadable]
        for path in nearby:
            kind = kind_of(path, root)
            if kind and kind.found:
                paths.append(path)
        return [path for path in dict.fromkeys(paths) if os.path.isfile(path) and kind_of(path, root)]

    def _is_in_use(self, name: str, path: Path) -> bool:
        """Whether the user has already copied this misplaced server to where Claude Code loads it."""
        used = {endpoint(definition.entry) for definition in self._session.definitions.get(name, ())}
        if not used:
            return False
        nodes = meant_entries(self._run.files.parse(path).root)
        return any(node.key == name and endpoint(as_dict(node.data)) in used for node in nodes)

    def _entry_findings(self, definition: Definition) -> list[Finding]:
        server_map = definition.server_map
        if definition.scope == "managed":
            return []
        if server_map not in self._by_server_map:
            by_name = self._by_server_map.setdefault(server_map, {})
            for finding in server_findings(self._run, server_map):
                if _affects_connecting(finding) or (definition.plugin and finding.rule == _LAUNCH_DIRECTORY):
                    by_name.setdefault(finding.server, []).append(_with_stage(finding))
        return self._by_server_map[server_map].get(definition.node.key, [])

    def repaired(self, definition: Definition) -> Definition | None:
        """A skipped entry as `fix` would leave it, so that what else it lacks is known now."""
        if not any(violations(definition.node.data)):
            return definition
        server = Server(definition.name, definition.node, definition.source)
        context = context_for(self._run, definition.source, definition.server_map)
        node = repair(self._run, server, context, server.name).server.node
        if any(violations(node.data)):
            return None
        return definition._replace(node=node)

    def of_files(self) -> Iterator[Finding]:
        unreadable = self._session.unreadable
        for path, error in unreadable.items():
            message = f"Claude Code ignores all of {shown(path)}. {error}"
            if places.stops_claude_code(error):
                message = f"Claude Code does not start, as it cannot parse {shown(path)}. {error}"
            yield NOT_READ.error(error.rule, message, self._repair_step(path), error)
        for path, findings in self._by_file.items():
            if path not in unreadable:
                for finding in findings:
                    yield error_if(path.name == places.PROJECT_FILE, _with_stage(finding))

    def _repair_step(self, path: Path) -> str:
        if any(finding.fix == "safe" for finding in self._by_file.get(path, ())):
            return f"Run `migrate fix {typed(path)} --write`."
        return "Correct the file."

    def unreadable_target(self, pointer: Definition) -> Finding | None:
        """A file that cannot be parsed does not show that a pointer's server is gone."""
        paths = self._session.project_files()
        for path, error in self._session.unreadable.items():
            if path in paths and pointer.scope == "local":
                message = f"Its pointer looks for it in {shown(path)}, which cannot be read."
                return NOT_READ.error("skipped", message, self._repair_step(path), error)
        return None

    def of_server(self, used: Definition) -> Iterator[Finding]:
        """`used` is the winning entry or, if none loads, the strongest."""
        yield from self._of_entry(used)
        yield from self._of_other_definitions(used)
        yield from map(as_warning, self.misplaced.get(used.name, ()))

    def _of_entry(self, definition: Definition) -> Iterator[Finding]:
        path = definition.source.path
        findings = self._entry_findings(definition)
        plugin = definition.plugin
        if plugin:
            findings = [finding._replace(remedy=f"{finding.remedy} {plugins.FOR_AUTHOR}") for finding in findings]
            for name in plugin.unset_options(definition.node.data):
                findings.append(plugins.unset_option(plugin, name, position_of(definition)))
        if path in self._session.unreadable or OUTSIDE_WRAPPER in definition.faults:
            yield _skipped(definition)._replace(remedy=self._repair_step(path))
        elif definition.faults and not any(map(_says_why_skipped, findings)):
            yield _skipped(definition)
        yield from findings

    def _of_other_definitions(self, used: Definition) -> Iterator[Finding]:
        """The other entries of the same name, which lose to `used`."""
        is_old_copy = used.scope == "local" and used.name in self._session.setup_record.templates("project")
        if is_old_copy:
            message = "This is a private copy that an older `setup` made. It does not follow the shared entry."
            yield NOT_READ.warning("shadowed", message, "Run `migrate setup`.", position_of(used))
        for other in self._session.definitions[used.name]:
            if other is used:
                continue
            if other.faults:
                yield as_warning(_skipped(other))
            elif other.entry != used.entry and not (is_old_copy and other.scope == "project"):
                yield shadowed(other, used, self._session)


def _affects_connecting(finding: Finding) -> bool:
    """The rules that depend on the machine are left out, as `doctor` looks at the machine itself."""
    effect = RULES[finding.rule].effect
    return effect != "machine" and (finding.is_error or effect == "will not start")


def _says_why_skipped(finding: Finding) -> bool:
    return finding.stage == NOT_READ and (finding.is_error or bool(finding.status))


def _skipped(definition: Definition) -> Finding:
    path = definition.source.path
    message = f"Claude Code skips the {definition.scope} entry: {'; '.join(definition.faults)}."
    step = f"Run `migrate check {typed(path)}`."
    if path.is_relative_to(managed.FOLDER):
        step = "Ask your administrator to correct it."
    return NOT_READ.error("skipped", message, step, position_of(definition))


def _with_stage(finding: Finding) -> Finding:
    """A rule's finding with its stage, and with the command that mends it."""
    step = finding.remedy
    if finding.fix:
        flags = "--unsafe --write" if finding.fix == "unsafe" else "--write"
        step += f" `migrate fix {typed(finding.source.path)} {flags}` does this."
    step = step.strip() or f"Run `migrate explain {finding.rule}`."
    finding = finding._replace(stage=NOT_READ.value, remedy=step)
    effect = RULES[finding.rule].effect
    if effect == "will not start" or finding.rule in (_LAUNCH_DIRECTORY, *_UNEXPANDED_PATH):
        return finding._replace(stage=WILL_NOT_START.value, tentative=finding.is_error)
    return error_if(finding.is_error and effect != "still works", finding)
