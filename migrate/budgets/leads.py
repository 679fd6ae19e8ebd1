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
    files = files_below(path.parent, workspace.root, workspace.machine, ending=".py")
    return [file for file in files if file.suffix == ".py"]


def may_lead_to_script(files: Draft, path: Path) -> bool:
    if path.name == places.PROJECT_FILE:
        return _may_run_own_code(files, path)
    if places.is_settings_file(path):
        return "hooks" in files.data(path) or _may_run_own_code(files, path.parent.parent / places.PROJECT_FILE)
    is_hook_file = path.name in ("package.json", "hooks.json") or path.parent.name == ".claude-plugin"
    is_other_config = path.name.endswith((".json", ".jsonc", ".yml", ".yaml", ">"))  # The last is for `<stdin>`.
    return is_hook_file or not is_other_config


def _may_run_own_code(files: Draft, path: Path) -> bool:
    root = files.data(path)
    for entry in as_dict(root.get(places.CONTAINER, root)).values():
        command = parse(argv_of(as_dict(entry)))
        may_be_folder = command.step("go") or any(command.options("package"))
        if may_be_folder or command.kind not in ("package", "container", "nothing"):
            return True
    return False
