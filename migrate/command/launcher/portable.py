"""Entries that start through the launcher: the words that run it, a tag, its options, and the server's command.

The words that run it are recognised by their exact text. None may hold `${`, which Claude Code would expand.
"""

import re

from migrate.claude.names import normalised
from migrate.command.launcher import earlier
from migrate.command.launcher.file import SUFFIXES, home_stem, inline_text
from migrate.command.launcher.launch import (
    AT_MARK,
    HOME,
    HOME_MARK,
    ROOT,
    ROOT_MARK,
    Language,
    Launch,
    Place,
    Wrapped,
    Wrapper,
    from_root,
)
from migrate.model.node import Entry

# Each looks for the nearest .mcp.json that holds the entry's tag, so a nested project cannot stand in for it.
_SHELL_SEARCH = (
    'until grep -qsF "$1" "$mcp_root/.mcp.json" || [ "$mcp_root" -ef / ]; do mcp_root=$mcp_root/..; done; '
    'exec sh "$mcp_root/.mcp-launcher.sh"'
)
_RUN_PROJECT_FILE: dict[Language, str] = {
    "sh": f'mcp_root=$PWD; {_SHELL_SEARCH} "$@"',
    "git": f"alias.mcp-launcher=!mcp_root=$PWD/$GIT_PREFIX; {_SHELL_SEARCH}",
    "node": (
        "let root = process.cwd(); while (root !== path.dirname(root) && !(fs.existsSync(root + '/.mcp.json') && "
        "fs.readFileSync(root + '/.mcp.json').includes(process.argv[1]))) root = path.dirname(root); "
        "require(path.join(root, '.mcp-launcher.cjs'))"
    ),
    "python": (
        "import pathlib, runpy, sys; here = pathlib.Path.cwd(); roots = (folder for folder in (here, *here.parents) "
        "for config in folder.glob('.mcp.json') if sys.argv[1] in config.read_text('latin-1')); "
        "runpy.run_path(str(next(roots, here) / '.mcp-launcher.py'), run_name='__main__')"
    ),
}
# Variables of the entry that would act on the interpreter too, or that it would drop. The launcher sets them.
_SET_LATE: dict[Language, str] = {
    "sh": r"PATH|\d.*|\w*\W.*",
    "git": r"PATH|GIT_(?:DIR|WORK_TREE|EXEC_PATH|CONFIG_PARAMETERS)|\d.*|\w*\W.*",
    "node": "NODE_OPTIONS",
    "python": "UV_(?:ENV_FILE|WORKING_DIR|WORKING_DIRECTORY|PROJECT|PYTHON)",
}
_TAG = re.compile(r"migrate:[\w-]*:")
_OPTION = re.compile(r"--no-root\Z|--(?:cwd|envfile|keep)=|[^-=][^=]*=")
_MARK = re.compile("@(?:ROOT|HOME|AT)@")
_STARTS_FALSE_MARK = re.compile(r"@(?=(?:ROOT|HOME|AT)(?:@|\$\{))")
_LAST_TAG_POSITION = 9
_PLACES: tuple[Place, ...] = ("project", "home", "inline")  # The last one costs reading the programs.


def _script(language: Language, place: Place) -> str:
    if place == "project":
        return _RUN_PROJECT_FILE[language]
    if place == "home":
        return f"{home_stem()}{SUFFIXES[language]}"
    return inline_text(SUFFIXES[language])


def _around_script(language: Language, place: Place) -> tuple[list[str], list[str]]:
    """The interpreter's words before the script, and after it."""
    isolated = ["-I"] if language == "python" else []  # No module of the project's may stand in for Python's own.
    if place == "home":
        return isolated, []
    if language in ("sh", "git"):
        return ["-c"], ["mcp-launcher"]
    return [*isolated, "-e" if language == "node" else "-c"], []


def recognised(argv: list[str]) -> Wrapped | None:
    tags = (at for at, word in enumerate(argv[:_LAST_TAG_POSITION]) if word.startswith("migrate:"))
    tag = next(tags, 0)
    if tag < 2 or not _TAG.fullmatch(argv[tag]) or "--" not in argv[tag:-1]:
        return None
    end = argv.index("--", tag)
    options = argv[tag + 1 : end]
    if not all(map(_OPTION.match, options)):
        return None

    script = tag - 2 if argv[tag - 1] == "mcp-launcher" else tag - 1
    forms = ((language, place) for place in _PLACES for language in SUFFIXES)
    form = next((form for form in forms if argv[script] == _script(*form)), None)
    is_outdated = form is None
    if form:
        language, place = form
        rooted = "--no-root" not in options
    elif old := earlier.SCRIPTS.get(earlier.digest(argv[script])):
        language, place, rooted = old
    else:
        return None

    before, after = _around_script(language, place)
    program = argv[: max(script - len(before), 0)]
    if not program or argv[:tag] != [*program, *before, argv[script], *after]:
        return None
    wrapper = Wrapper(language, tuple(program), place)
    return Wrapped(wrapper, script, end + 1, _given("--keep=", options), rooted, is_outdated)


def _given(option: str, words: list[str]) -> list[str]:
    return [word.removeprefix(option) for word in words if word.startswith(option)]


def unwrapped(argv: list[str], env: Entry, found: Wrapped) -> Launch:
    meanings = {ROOT_MARK: ROOT, HOME_MARK: HOME, AT_MARK: AT_MARK if found.is_outdated else "@"}
    words = [_MARK.sub(lambda mark: meanings[mark[0]], word) for word in argv]
    _, after = _around_script(found.wrapper.language, found.wrapper.place)
    tag = found.script + len(after) + 1
    options = words[tag + 1 : found.command - 1]
    late = dict(word.split("=", 1) for word in options if not word.startswith("-"))

    def path_of(option: str) -> str | None:
        paths = _given(option, options)
        if not paths:
            return None
        if found.rooted and paths[-1].startswith("./"):
            return ROOT + paths[-1][1:]
        return paths[-1]

    return Launch(words[found.command :], env | late, path_of("--cwd="), path_of("--envfile="), found.rooted)


def wrapped(launch: Launch, name: str, wrapper: Wrapper) -> tuple[list[str], Entry]:
    def is_late(key: str, value: str) -> bool:
        if not key or key.startswith("-"):
            return False
        concerns_interpreter = re.fullmatch(_SET_LATE[wrapper.language], key) and "${PATH}" not in value
        return bool(ROOT in value or HOME in value or concerns_interpreter)

    def spelled(path: str) -> str:
        return from_root(path) if launch.rooted else path

    late = {key: value for key, value in launch.env.items() if is_late(key, str(value))}
    env = {key: value for key, value in launch.env.items() if key not in late}
    words = [] if launch.rooted else ["--no-root"]
    if launch.cwd and not (launch.rooted and launch.cwd == ROOT):
        words.append(f"--cwd={spelled(launch.cwd)}")
    if launch.env_file:
        words.append(f"--envfile={spelled(launch.env_file)}")
        words += [f"--keep={key}" for key in env]
    words += [f"{key}={value}" for key, value in late.items()]
    words += ["--", *launch.argv]
    escaped = [_STARTS_FALSE_MARK.sub(AT_MARK, word) for word in words]
    marked = [word.replace(ROOT, ROOT_MARK).replace(HOME, HOME_MARK) for word in escaped]

    before, after = _around_script(wrapper.language, wrapper.place)
    script = _script(wrapper.language, wrapper.place)
    return [*wrapper.program, *before, script, *after, f"migrate:{normalised(name)}:", *marked], env
