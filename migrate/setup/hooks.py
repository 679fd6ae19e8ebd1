"""Adds our hooks to a project's pre-commit config, as local hooks that run the installed `migrate`."""

from pathlib import Path

from migrate.changes.draft import Draft
from migrate.model.node import Json
from migrate.model.source import InputError, Source
from migrate.syntax import yaml_parser
from migrate.syntax.files import read_source

HOOKS_FILE = ".pre-commit-config.yaml"
_PACKAGE = Path(__file__).parent.parent


def _repository(indent: str) -> str:
    # A wheel holds the definitions inside the package; a checkout holds them beside it.
    path = next(filter(Path.is_file, (folder / ".pre-commit-hooks.yaml" for folder in (_PACKAGE, _PACKAGE.parent))))
    hooks = read_source(path).text.replace("language: python", "language: system").splitlines()
    lines = ["- repo: local", "  hooks:", *(f"    {line}" for line in hooks if not line.startswith("  description:"))]
    return "".join(f"{indent}{line}\n" for line in lines)


def _repositories(source: Source) -> Json:
    node = yaml_parser.parse(source).root.find("repos")
    return node and node.data


def with_hooks(files: Draft, root: Path) -> Source | None:
    """None if the config has our hooks, or has a form that they cannot be added to as text."""
    path = root / HOOKS_FILE
    if not files.exists(path):
        return Source(path, f"repos:\n{_repository('  ')}")
    try:
        old = files.read(path)
        repos = yaml_parser.parse(old).root.find("repos")
        if "id: migrate-" in old.text or not repos or not repos.children:
            return None
        start = old.offset(old.position(repos.children[0].start)[0])
        indent = old.text[start:].partition("-")[0]
        after_key = old.offset(old.position(repos.key_start)[0] + 1)
        new = old.with_text(
            old.text[:after_key] + _repository(indent).replace("\n", old.newline) + old.text[after_key:]
        )
        return new if (_repositories(new) or [])[1:] == repos.data else None
    except InputError:
        return None
