"""Faults that lie between files: servers in a file that is never loaded, idle launchers, timers and slow scripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from migrate.budgets.leads import may_lead_to_script, servers_below
from migrate.changes.draft import Draft
from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, LOCAL_SETTINGS, PROJECT_FILE, is_settings_file, servers_place
from migrate.claude.variables import REFERENCE, is_ambient
from migrate.clients.shapes import meant_entries
from migrate.clients.vocabulary import allow_list
from migrate.command.launcher.file import PROJECT_STEM, SUFFIXES
from migrate.model.edit import FileEdit, WriteOrder
from migrate.model.finding import Fix, Problem, problem_at
from migrate.model.node import Document, Json, Node, as_dict
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.model.text import json_text, shown, typed
from migrate.rules.context import ProjectContext
from migrate.rules.entry.restrictions import disabling_fields
from migrate.secrets.mask import masked
from migrate.workspace.git import is_ignored


def misplaced_entries(document: Document) -> list[Node]:
    return meant_entries(document.root, among_settings=is_settings_file(document.source.path))


def proper_config(misplaced: Path) -> Path:
    """The .mcp.json in which the servers of a file belong. That file is in `.claude/`, or is the root's `mcp.json`."""
    if misplaced.parent.name == ".claude":
        return misplaced.parent.with_name(PROJECT_FILE)
    return misplaced.with_name(PROJECT_FILE)


def entries_by_name(files: Draft, config: Path) -> dict[str, Json] | None:
    """By normalised name. None if nothing can be added to the config."""
    if not files.exists(config):
        return {}
    document = files.json(config)
    if not document:
        return None
    data = document.root.data or {}
    if not isinstance(data, dict) or not isinstance(data.get(CONTAINER, {}), dict):
        return None
    return {normalised(node.key or ""): node.data for node in meant_entries(document.root)}


def misplaced_config(path: Path, project: ProjectContext) -> Iterator[Problem]:
    """A fix here has no edits. The servers of a file leave together, so the edits are made for all of them at once."""
    document = project.workspace.files.parse(path)
    misplaced = _MisplacedServers(document, project)
    message = f"Claude Code never loads servers from {shown(path)}."
    for node in misplaced_entries(document):
        server = Server(node.key or "", node, document.source)
        problem = misplaced.with_remedy(server, problem_at(node.lead, message, "", server=server.name))
        if path.parent.name != ".claude":  # The file may be meant for `--mcp-config` or another program.
            problem = problem.as_unsafe()._replace(severity="warning")
        yield problem


class _MisplacedServers:
    def __init__(self, document: Document, project: ProjectContext) -> None:
        self.project = project
        self.path = document.source.path
        self.target = proper_config(self.path)
        self.in_target = entries_by_name(project.workspace.files, self.target)
        self.last_of_name = {node.key or "": node.data for node in misplaced_entries(document)}
        self.is_private = self.path.name == LOCAL_SETTINGS.name or is_ignored(self.path)
        self.can_stay_off = project.can_disable(self.target.parent)

    def with_remedy(self, server: Server, problem: Problem) -> Problem:
        target = shown(self.target)
        present = as_dict(self.in_target).get(normalised(server.name))
        written = json_text(server.node.data, indent=1)
        is_off = bool(disabling_fields(server.entry))
        if self.target.parent == self.project.workspace.home:
            remedy = f"Add it {self._at_scope('user')}"
        elif present is not None and self._has_arrived(server, present):
            return problem._replace(severity="warning", remedy=f"Remove it; {target} has the same server.", fix=Fix())
        elif allow_list(server.entry):
            command = f"migrate setup --connect {typed(self.path)}"
            remedy = f"It has an allow list: bring it in with `{command}`, then remove it here."
        elif self.is_private:
            remedy = f"The file is private: add it {self._at_scope('local')}"
        elif masked(written) != written:
            remedy = f"It holds a secret: add it {self._at_scope('local')}"
        elif present is not None:
            remedy = f"{target} has a different server of this name; keep one of them."
        elif self.last_of_name[server.name] != server.node.data:
            remedy = "This file has a different server of this name; keep one of them."
        elif self.in_target is None or (is_off and not self.can_stay_off):
            remedy = f"Repair the other files first, then move it to {target}."
        elif is_off:
            return problem._replace(remedy=f"Move it to {target}, where it stays off.", fix=Fix())
        else:
            return problem._replace(remedy=f"Move it to {target}, where it becomes live.", fix=Fix())
        return problem._replace(remedy=remedy)

    def _at_scope(self, scope: str) -> str:
        command = f"migrate convert {typed(self.path)} --scope {scope} --write"
        return f"at {scope} scope with `{command}`, then remove it here."

    def _has_arrived(self, server: Server, present: Json) -> bool:
        """The copy in the target may have been repaired since."""
        from migrate.command.comparison import covers, meaning

        if present == server.node.data:
            return True
        repaired = self.project.repaired(server, self.target)
        if repaired is None:
            return False
        root = str(self.target.parent)
        home = str(self.project.workspace.home)
        return covers(meaning(present, root, home), meaning(repaired, root, home))


def unused_launcher(path: Path, project: ProjectContext) -> Iterator[Problem]:
    if path.name != PROJECT_FILE:
        return
    beside = project.workspace.files.names_in(path.parent)
    for suffix in dict.fromkeys(["", *SUFFIXES.values()]):
        if PROJECT_STEM + suffix not in beside:
            continue
        launcher_path = path.with_name(PROJECT_STEM + suffix)
        launcher = project.launcher_beside(path)
        assert launcher
        if launcher.state_of(launcher_path) not in ("current", "outdated") or _is_used(launcher_path, path, project):
            continue
        message = f"No entry here starts through {shown(launcher_path)}."
        deletion = Fix(files=(FileEdit(launcher_path, None, WriteOrder.REMOVAL),))
        if not suffix and _may_have_copies(launcher_path, path, project):
            # An earlier `setup` gave each teammate a private copy of an entry with a secret, which runs this file.
            message += " A teammate's private entries may, until they run `migrate setup` again."
            yield problem_at(0, message, "Delete it once all have.", deletion, "warning").as_unsafe()
        else:
            yield problem_at(0, message, "Delete it.", deletion, "warning")


def _may_have_copies(launcher: Path, config: Path, project: ProjectContext) -> bool:
    """A committed file may serve a copy of any entry that the project has ever had, on any branch."""
    if project.has_private_values or project.workspace.tracking.is_tracked(launcher):
        return True
    references = REFERENCE.finditer(project.workspace.files.parse(config).source.text)
    return any(each["default"] is None and not is_ambient(each["name"]) for each in references)


def _is_used(launcher: Path, config: Path, project: ProjectContext) -> bool:
    """By its name, so that a wrapper which the user has edited counts too."""
    files = project.workspace.files
    mention = re.compile(rf"(?<!\w){re.escape(launcher.name)}(?![\w.])")
    if mention.search(files.parse(config).source.text):
        return True
    # A private copy of a project's entry runs the project's launcher too.
    place = servers_place("local", config.parent, project.workspace.machine)
    state = files.json(place.path)
    local_servers = state and state.root.find(*place.keys)
    return bool(local_servers and mention.search(str(local_servers.data)))


def timer_unit(path: Path, project: ProjectContext) -> Iterator[Problem]:
    from migrate.rules.timers import timer_problems

    return timer_problems(path, project, of_unit=True)


def ignored_timer(path: Path, project: ProjectContext) -> Iterator[Problem]:
    from migrate.rules.timers import timer_problems

    return timer_problems(path, project, of_unit=False)


def sdk_timeout(root: Path, project: ProjectContext) -> Iterator[Problem]:
    """A script gets the same findings, once, whether it was named, or a module of it, or a config that leads to it."""
    workspace = project.workspace
    leads = [path for path in project.paths if may_lead_to_script(workspace.files, path)]
    served = []
    if project.are_named:
        for path in project.paths:
            served += servers_below(workspace, path)
    if not leads and not served:
        return
    from migrate.budgets import overruns
    from migrate.budgets.hooks_and_servers import programs_for

    unreadable: dict[Path, InputError] = {}
    for source, places in overruns.overruns_by_file(programs_for(workspace, leads, served), unreadable).items():
        for problem in overruns.sdk_timeout(places):
            yield problem._replace(source=source)
    for error in unreadable.values():
        problem = problem_at(error.offset, str(error), "No call in it was checked.", severity="warning")
        yield problem._replace(source=error.source)
