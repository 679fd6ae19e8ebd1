"""What `setup` writes for the team: the choices in `.migrate.toml`, and our hooks in the pre-commit config."""

from pathlib import Path

import tomlkit

from migrate.changes.draft import Draft
from migrate.model.outcome import ServerPlan
from migrate.model.source import InputError, Source
from migrate.private.receiver import names_in
from migrate.secrets.mask import masked_message
from migrate.setup.planner import Planner
from migrate.syntax import yaml_parser
from migrate.syntax.files import read_source
from migrate.workspace.choices_file import editing_choices

HOOKS_FILE = ".pre-commit-config.yaml"
_PACKAGE = Path(__file__).parent.parent


def write_choices(planner: Planner, servers: list[ServerPlan]) -> None:
    """The file also gets what the shared sources say about the shared servers' variables."""
    used = names_in(str([server.template for server in servers]))
    with editing_choices(planner.files, planner.run.choices, planner.project.root) as document:
        document.setdefault("paths", "portable")
        document.setdefault("launcher", "file")
        for name in planner.decisions.excluded:
            if name not in document.setdefault("exclude", []):
                document["exclude"].append(name)
        for item in planner.conversions["project"].items:
            for variable in item.variables:
                # Where a literal stood is of no use to others.
                if variable.name in used and not variable.replaces:
                    tables = document.setdefault("variables", tomlkit.table(is_super_table=True))
                    table = {"description": masked_message(variable.purpose), "secret": variable.is_secret}
                    tables.setdefault(variable.name, table)


def with_hooks(files: Draft, root: Path) -> Source | None:
    """None if the config has our hooks, or has a form that they cannot be added to as text."""
    path = root / HOOKS_FILE
    if not files.exists(path):
        return Source(path, f"repos:\n{_local_repository('  ')}")
    try:
        old = files.read(path)
        repos = yaml_parser.parse(old).root.find("repos")
        if "id: migrate-" in old.text or not repos or not repos.children:
            return None
        first_line, _ = old.position(repos.children[0].start)
        indent = old.text[old.offset(first_line) :].partition("-")[0]
        key_line, _ = old.position(repos.key_start)
        after_key = old.offset(key_line + 1)
        ours = _local_repository(indent).replace("\n", old.newline)
        new = old.with_text(old.text[:after_key] + ours + old.text[after_key:])
        new_repos = yaml_parser.parse(new).root.find("repos")
    except InputError:
        return None
    if new_repos and new_repos.data and new_repos.data[1:] == repos.data:
        return new
    return None


def _local_repository(indent: str) -> str:
    """Our hooks, as local ones that run the installed `migrate`."""
    # A wheel holds the definitions inside the package; a checkout holds them beside it.
    path = _PACKAGE / ".pre-commit-hooks.yaml"
    if not path.is_file():
        path = _PACKAGE.parent / path.name
    hooks = read_source(path).text.replace("language: python", "language: system").splitlines()
    lines = ["- repo: local", "  hooks:"]
    lines += [f"    {line}" for line in hooks if not line.startswith("  description:")]
    return "".join(f"{indent}{line}\n" for line in lines)
