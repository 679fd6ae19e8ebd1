"""What shows that a word is a path from the project root, or that a command depends on where it starts.

`--db notes.db` may be read from the working directory, from the server's own folder, from another option's, or on
another machine. Only the server knows. So a word is rewritten only if it is written as a path (`./notes.db`), is found
from the root, and nothing in the entry offers another reading. What cannot be rewritten needs its directory kept.

These offer another reading: the option's own name (`--remote-dir`, `--exclude`), a host in the entry, another option's
folder (`--vault /notes --folder ./docs`), and the same path beside a file that the entry names. A `./docs` that nothing
marks is taken to be the project's; `--ignore relative-path` keeps it as it is.
"""

import os
import re
from pathlib import Path

from migrate.command.launcher.launch import HOME, ROOT, Launch
from migrate.command.model import Command, Step
from migrate.command.parser import SOURCE_FILE, parse, without_version
from migrate.command.path_candidates import ANCHORED, PROJECT_OR_DOT, PathCandidate, name_words, path_candidates
from migrate.command.paths import join_path, relative_paths, runner_directory
from migrate.model.loopback import LOOPBACK_PREFIXES
from migrate.model.patterns import lazy
from migrate.rules.context import Context
from migrate.secrets.names import is_secret_name
from migrate.secrets.vocabulary import word_set

# Names of a folder from which the server may read its other paths.
_BASE = lazy(
    r"C|(?:\w+_)?(?:CWD|CHDIR|WORKDIR|ROOT|BASE|PROJECT|WORKSPACE|VAULT|REPO|REPOSITORY|BUCKET)(?:_PATH|_DIR\w*)?"
    r"|(?:WORK[A-Z]*_|BASE|ROOT)?DIR\w*"
)
_OTHER_MACHINE = lazy(r"(?:ssh|sftp|ftps?|smb)://|[\w.-]+@[a-z][\w.-]*:")
_BRINGS_ITS_OWN = ("--with", "--with-requirements", "--with-editable", "--no-project")
_FIRST_CD = lazy(r"""\bcd (?P<relative>(?!-)[\w.][\w./-]*+(?!:)|(['"])\w[\w ./-]*+\2)?""")
_URL_OR_JSON = lazy(r"(?!http).*:/|file:|(?:[\w-]+=)?\{")
# `./a` in a script, a URL or JSON, and the file in `sqlite:///notes.db`.
_INNER_PATH = lazy(r"""(?:(?:^|[\s="']|:/+)(?=\.\.?/[\w.])|^sqlite[\w+]*:///|^file:)([\w.][\w./@-]*+)(?!:[/\\])""")
# A whole word, an item of a list or of JSON, a default, or an `@file`.
_PIECE = lazy(r"""(?:^@?|[\s,="']|:-)([\w.*][\w./*-]*+)(?![:=@])""")
# A pattern, a mapping or a list may use `~` as text, as the import alias `~/*=src/*` does.
_PLAIN_AT_HOME = lazy(r"~[/\\](?:\$\{[^{}]*+\}|[^*?=:,;|<>{}\[\]])*+")
_RENAMES = word_set("ALIAS ALIASES REWRITE ROUTE")
_PLACE_NAME = word_set("PATH PATHS FILE FILES FOLDER FOLDERS DIRS OUT OUTPUT WORKSPACE STORE STORAGE CACHE")


def proven_paths(launch: Launch, paths: list[PathCandidate], context: Context) -> list[PathCandidate]:
    """Those of the relative `paths` that are read from the project root beyond doubt."""
    if all(path.certain for path in paths) or _names_another_machine(launch):
        return [path for path in paths if path.is_proven]
    root = Path(context.root)
    places = {path: _located(path.text, context) for path in path_candidates(launch)}
    bases = {path.where for path, place in places.items() if place != root and _names_base(path)}
    folders = _other_folders(set(places.values()), root)
    proven = []
    for path in paths:
        has_other_base = any(base != path.where for base in bases)
        if path.is_proven or (not has_other_base and _is_from_root(path, root, folders, places.get(path))):
            proven.append(path)
    return proven


def _is_from_root(path: PathCandidate, root: Path, other_folders: list[Path], place: Path | None) -> bool:
    """Whether the word is written as a path, and exists at its `place` below the root and in no other folder."""
    if path.doubted or path.is_unlikely or not path.is_dotted:
        return False
    if path.text.startswith(PROJECT_OR_DOT):
        return True
    if place == root or not path.text.strip("./\\"):
        return False
    readings = {Path(join_path(str(folder), path.text)) for folder in (root, *other_folders)}
    return list(filter(os.path.exists, readings)) == [place]


def _names_base(path: PathCandidate) -> bool:
    return not path.certain and bool(_BASE.fullmatch("_".join(name_words(path.name))))


def _other_folders(places: set[Path], root: Path) -> list[Path]:
    """The folders from which a server may read a path, if not from the root."""
    near = set()
    for place in places:
        near.update([place, *place.parents[:2]])  # Two folders up, as `dist/index.js` often reads from beside `dist`.
    return list(filter(os.path.isdir, near - {root, *root.parents}))


def proven_at_home(launch: Launch, paths: list[PathCandidate], context: Context) -> list[PathCandidate]:
    """Those of the `paths` whose `~` is the home folder of this machine beyond doubt."""
    is_local = not _names_another_machine(launch)

    def is_at_home(path: PathCandidate) -> bool:
        if context.dialect.expands_home and isinstance(path.where, int) and path.start == 0:
            return True
        if not _PLAIN_AT_HOME.fullmatch(path.text) or not _RENAMES.isdisjoint(name_words(path.name)):
            return False
        return is_local and not path.doubted and not path.is_unlikely

    return [path for path in paths if path.is_proven or is_at_home(path)]


def _located(path: str, context: Context) -> Path:
    if path.startswith(("//", "\\\\")):  # To look at a network share would open a connection.
        return Path(context.root)
    return Path(context.root, join_path(context.root, path.replace(HOME, context.home)))


def _names_another_machine(launch: Launch) -> bool:
    for path in path_candidates(launch):
        is_host = name_words(path.name)[-1] in ("HOST", "HOSTNAME") or _OTHER_MACHINE.match(path.text)
        if is_host and not path.text.startswith(LOOPBACK_PREFIXES):
            return True
    return False


def reliance(launch: Launch, context: Context, thorough: bool = False) -> str | None:
    """What in the command, other than a plain path, depends on the directory. If `thorough`, also what only may."""
    command = parse(launch.argv)
    thorough = thorough or context.paths == "portable"
    for step in command.steps:
        if step.values("project", "directory"):
            return None
        if _needs_project(step, thorough or context.policy.started_in_root):
            return _runner_name(step, command)
    if command.runs_elsewhere:
        return None
    module = _module(command)
    runs_module = command.kind == "module" and command.step("python") and "PYTHONPATH" not in launch.env
    if runs_module and (thorough or (module.isidentifier() and context.in_project(module))):
        return f"python -m {module}"
    return _hidden_path(launch, command, context)


def _needs_project(step: Step, is_careful: bool) -> bool:
    if step.runner.needs_project == "maybe":
        return is_careful and not step.given(*_BRINGS_ITS_OWN)
    return step.runner.needs_project == "yes"


def _runner_name(step: Step, command: Command) -> str:
    """`npm run-script`, with the verb as the user spelled it. For `docker compose run` it is `docker compose`."""
    name = step.name.rpartition(" ")[0] or step.name
    if step.verb == step.program or command.container:
        return name
    return f"{name} {step.verb.text}"


def _module(command: Command) -> str:
    """The top-level package of the module that is run, if one is."""
    if command.kind == "module" and command.target:
        return command.target.text.partition(".")[0]
    return ""


def _hidden_path(launch: Launch, command: Command, context: Context) -> str | None:
    """A relative path that cannot be rewritten: in a script, behind a change of directory, or inside other text."""
    code = [launch.argv[position] for position in sorted(command.code)]
    if code and (first_cd := _FIRST_CD.search(" ".join(code))):
        return first_cd[0] if first_cd["relative"] else None
    for path in path_candidates(launch):
        if path.moved and path.certain and path.is_relative:
            return path.text
    for word in " ".join(code).split():
        if SOURCE_FILE.search(word) and not ANCHORED.match(word) and context.in_project(word):
            return word
    texts = [*code, *filter(_URL_OR_JSON.match, launch.texts)]
    if "NODE_OPTIONS" in launch.env:
        texts.append(str(launch.env["NODE_OPTIONS"]))
    for text in texts:
        if inner := _INNER_PATH.search(text):
            return inner[1]
    return None


def possible_reliance(launch: Launch, context: Context) -> str | None:
    """The first word that may be found from the directory. The reading is wide: keeping a directory does no harm."""
    if runner_directory(launch):  # What is read from there does not depend on where the command starts.
        return next((path.text for path in relative_paths(launch)), None)
    command = parse(launch.argv)
    if (command.code or command.inner) and not command.runs_elsewhere:  # We cannot see what it opens.
        return command.programs[-1].text
    target = without_version(command.target.text) if command.target else ""
    if command.kind == "module" and context.in_project(target.partition(".")[0]):
        return target
    installed = (f"node_modules/{target}/package.json", f"node_modules/.bin/{target}")
    if command.kind == "package" and any(map(context.in_project, installed)):
        return target
    return next((path.text for path in path_candidates(launch) if _may_be_path(path, context)), None)


def _may_be_path(path: PathCandidate, context: Context) -> bool:
    if path.is_relative:
        return True
    if is_secret_name(path.name) or re.match(r"[/\\~%]|[A-Za-z]:|\$\{?\w+[}/]|\w+://", path.text):
        return False
    is_hinted = "/" in path.text or name_words(path.name)[-1] in _PLACE_NAME
    if is_hinted and path.is_plain and not path.is_named_as_no_path:
        return True
    for piece in _PIECE.findall(path.text):
        as_word = path._replace(text=piece.replace("*", "x"), certain=False)
        if as_word.is_relative or (piece.strip(".") and context.in_project(piece.partition("/")[0])):
            return True
    return False


def risk_of_moving(launch: Launch, cwd: str, context: Context) -> str | None:
    """Why changing to `cwd` may stop a server that starts today, just because `cwd` is ignored."""
    cwd = cwd.replace(ROOT, ".").replace("${CLAUDE_PLUGIN_ROOT}", ".").replace(HOME, context.home)
    if cwd in (".", context.root, "${CLAUDE_PROJECT_DIR}"):
        return None
    command = parse(launch.argv)
    if path := _found_only_from_root(launch, cwd, context):
        return f"`{path}` is found from the project root, and not from there."
    if _cannot_start(launch, context):
        return None
    if not context.in_project(cwd):
        return "The directory depends on a variable." if "${" in cwd else "No such directory is found here."
    moves = any(is_from_directory(word.text) for word in command.directories)
    if moves or any(command.options("member", "members")) or command.unknown or command.boundary == "code":
        return "The command may rely on where it starts now."
    return None


def is_from_directory(path: str) -> bool:
    """Whether a text that is known to be a path depends on the directory."""
    return join_path(ROOT, path) != path


def _found_only_from_root(launch: Launch, cwd: str, context: Context) -> str | None:
    if context.scope == "plugin":
        return None
    needed = [path.text for path in path_candidates(launch) if path.is_relative]  # A task's arguments too.
    if module := _module(parse(launch.argv)):
        needed.append(module)
    for path in needed:
        if context.in_project(path) and not context.in_project(join_path(cwd, path)):
            return path
    return None


def _cannot_start(launch: Launch, context: Context) -> bool:
    """Whether its program or script is missing from the project root."""
    command = parse(launch.argv)
    started = {word.position for word in command.programs}
    if command.target and SOURCE_FILE.search(command.target.text):
        started.add(command.target.position)
    paths = [path for path in relative_paths(launch) if path.where in started and path.is_proven]
    return any(not context.in_project(path.text) for path in paths)
