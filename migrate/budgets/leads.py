"""A cheap test of whether a file can lead to a script. The rest of this package is loaded only when one does."""

from pathlib import Path

from migrate.changes.draft import Draft
from migrate.claude import places
from migrate.command.parser import parse
from migrate.model.node import as_dict
from migrate.model.server import argv_of
from migrate.workspace.discovery import files_below
from migrate.workspace.workspace import Workspace


def servers_below(workspace: Workspace, path: Path) -> list[Path]:
    """The Python files that a remote entry of this config might reach."""
    if path.name != places.PROJECT_FILE or all(name[0] == "." for name in workspace.files.names_in(path.parent)):
        return []
    document = workspace.files.json(path)
    if not document or '"url"' not in document.source.text or path.parent == workspace.home:
        return []
    return [
        found
        for found in files_below(path.parent, workspace.root, workspace.machine, ending=".py")
        if found.suffix == ".py"
    ]


def may_lead_to_script(files: Draft, path: Path) -> bool:
    if path.name == places.PROJECT_FILE:
        return _may_run_own_code(files, path)
    if places.is_settings_file(path):
        document = files.json(path)
        has_hooks = bool(document and document.root.find("hooks"))
        return has_hooks or _may_run_own_code(files, path.parent.parent / places.PROJECT_FILE)
    is_hook_file = path.name in ("package.json", "hooks.json") or path.parent.name == ".claude-plugin"
    return is_hook_file or not path.name.endswith((".json", ".jsonc", ".yml", ".yaml", ">"))


def _may_run_own_code(files: Draft, path: Path) -> bool:
    document = files.json(path)
    root = as_dict(document and document.root.data)
    for entry in as_dict(root.get(places.CONTAINER, root)).values():
        command = parse(argv_of(as_dict(entry)))
        may_be_folder = command.step("go") or any(command.options("package"))
        if may_be_folder or command.kind not in ("package", "container", "nothing"):
            return True
    return False
