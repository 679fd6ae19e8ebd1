"""Entries that start through the launcher: the words that run it, a tag, its options, and the server's command.

The words that run it are recognised by their exact text. None may hold `${`, which Claude Code would expand.
"""

import re

from migrate.claude.names import normalised
from migrate.command.launcher.file import SUFFIXES, digest, home_stem, inline_text
from migrate.command.launcher.launch import (
    AT_MARK,
    HOME,
    HOME_MARK,
    ROOT,
    ROOT_MARK,
    Launch,
    ScriptPlace,
    Wrapped,
    Wrapper,
    WrapperLanguage,
)
from migrate.model.node import Entry
from migrate.model.patterns import lazy

# Each looks for the nearest .mcp.json that holds the entry's tag, so a nested project cannot stand in for it.
_SHELL_SEARCH = (
    'until grep -qsF "$1" "$mcp_root/.mcp.json" || [ "$mcp_root" -ef / ]; do mcp_root=$mcp_root/..; done; '
    'exec sh "$mcp_root/.mcp-launcher.sh"'
)
_RUN_PROJECT_FILE: dict[WrapperLanguage, str] = {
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
_SET_LATE: dict[WrapperLanguage, str] = {
    "sh": r"PATH|\d.*|\w*\W.*",
    "git": r"PATH|GIT_(?:DIR|WORK_TREE|EXEC_PATH|CONFIG_PARAMETERS)|\d.*|\w*\W.*",
    "node": "NODE_OPTIONS",
    "python": "UV_(?:ENV_FILE|WORKING_DIR|WORKING_DIRECTORY|PROJECT|PYTHON)",
}
# The scripts of earlier releases, by digest: their language and place, and whether they start in the root.
# Users have stored them, so they are still recognised. `tests/fixtures/launcher/` has their texts.
_EARLIER_SCRIPTS: dict[str, tuple[WrapperLanguage, ScriptPlace, bool]] = {
    "bedc15def6ba83c0c4391d82a75c3f5f": ("git", "project", True),
    "992f270f6ff7f49e30256f25c9c62c61": ("node", "project", True),
    "8003e8c73dc9313f42ac2b5ce266c996": ("python", "project", True),
    "241c8bcfe47acc6aed247632ceb93e67": ("node", "inline", False),
    "ec6b481f615cae06eb6661d1ec7734c8": ("node", "inline", True),
    "f4f9e59cba6b6d4f187009e8830406f1": ("python", "inline", False),
    "3ba7b68ad4f15f87cfbaae9d93e9d129": ("python", "inline", True),
}
_TAG = lazy(r"migrate:[\w-]*:")
_OPTION = lazy(r"--no-root\Z|--(?:cwd|envfile|keep)=|[^-=][^=]*=")
_MARK = lazy("@(?:ROOT|HOME|AT)@")
_STARTS_FALSE_MARK = lazy(r"@(?=(?:ROOT|HOME|AT)(?:@|\$\{))")
_LAST_TAG_POSITION = 9


def _script(language: WrapperLanguage, place: ScriptPlace) -> str:
    if place == "project":
        return _RUN_PROJECT_FILE[language]
    if place == "home":
        return f"{home_stem()}{SUFFIXES[language]}"
    return inline_text(SUFFIXES[language])


def _words_before(language: WrapperLanguage, place: ScriptPlace) -> list[str]:
    """The interpreter's options, which come before the script."""
    words = []
    if language == "python":
        words.append("-I")  # No module of the project's may stand in for Python's own.
    if place != "home":
        words.append("-e" if language == "node" else "-c")
    return words


def _words_after(language: WrapperLanguage, place: ScriptPlace) -> list[str]:
    """What comes between the script and the tag: a shell's `$0`, or the name of git's alias."""
    if language in ("sh", "git") and place != "home":
        return ["mcp-launcher"]
    return []


def _current_form(script: str) -> tuple[WrapperLanguage, ScriptPlace] | None:
    for place in ("project", "home", "inline"):  # The last one costs reading the programs.
        for language in SUFFIXES:
            if script == _script(language, place):
                return language, place
    return None


def find_wrapper(argv: list[str]) -> Wrapped | None:
    tags = (at for at, word in enumerate(argv[:_LAST_TAG_POSITION]) if word.startswith("migrate:"))
    tag = next(tags, 0)
    if tag < 2 or not _TAG.fullmatch(argv[tag]) or "--" not in argv[tag:-1]:
        return None
    end = argv.index("--", tag)
    options = argv[tag + 1 : end]
    if not all(map(_OPTION.match, options)):
        return None

    script = tag - 1
    if argv[script] == "mcp-launcher":
        script -= 1
    if current := _current_form(argv[script]):
        language, place = current
        rooted = "--no-root" not in options
    elif earlier := _EARLIER_SCRIPTS.get(digest(argv[script])):
        language, place, rooted = earlier
    else:
        return None

    before = _words_before(language, place)
    program = argv[: max(script - len(before), 0)]
    if not program or argv[:tag] != [*program, *before, argv[script], *_words_after(language, place)]:
        return None
    wrapper = Wrapper(language, tuple(program), place)
    return Wrapped(wrapper, script, end + 1, _given("--keep=", options), rooted, is_outdated=not current)


def _given(option: str, words: list[str]) -> list[str]:
    return [word.removeprefix(option) for word in words if word.startswith(option)]


def unwrapped(argv: list[str], env: Entry, found: Wrapped) -> Launch:
    meanings = {ROOT_MARK: ROOT, HOME_MARK: HOME, AT_MARK: "@"}
    if found.is_outdated:  # Earlier scripts had no such mark.
        meanings[AT_MARK] = AT_MARK
    words = [_MARK.sub(lambda mark: meanings[mark[0]], word) for word in argv]
    tag = found.script + len(_words_after(found.wrapper.language, found.wrapper.place)) + 1
    options = words[tag + 1 : found.command - 1]
    late = dict(word.split("=", 1) for word in options if not word.startswith("-"))

    def path_of(option: str) -> str | None:
        paths = _given(option, options)
        if not paths:
            return None
        return found.read_path(paths[-1])

    return Launch(words[found.command :], env | late, path_of("--cwd="), path_of("--envfile="), found.rooted)


def _is_set_late(name: str, value: str, language: WrapperLanguage) -> bool:
    """Whether the launcher has to set this variable, so that it cannot stay under `env`."""
    if not name or name.startswith("-"):
        return False
    concerns_interpreter = re.fullmatch(_SET_LATE[language], name) and "${PATH}" not in value
    return bool(ROOT in value or HOME in value or concerns_interpreter)


def wrapped(launch: Launch, name: str, wrapper: Wrapper) -> tuple[list[str], Entry]:
    language, program, place = wrapper
    late = {key: value for key, value in launch.env.items() if _is_set_late(key, str(value), language)}
    env = {key: value for key, value in launch.env.items() if key not in late}
    words = []
    if not launch.rooted:
        words.append("--no-root")
    if launch.wrapper_cwd:
        words.append(f"--cwd={launch.wrapper_cwd}")
    if launch.env_file:
        words.append(f"--envfile={launch.for_wrapper(launch.env_file)}")
        words += [f"--keep={key}" for key in env]
    words += [f"{key}={value}" for key, value in late.items()]
    words += ["--", *launch.argv]
    escaped = [_STARTS_FALSE_MARK.sub(AT_MARK, word) for word in words]
    marked = [word.replace(ROOT, ROOT_MARK).replace(HOME, HOME_MARK) for word in escaped]
    start = [*program, *_words_before(language, place), _script(language, place), *_words_after(language, place)]
    return [*start, f"migrate:{normalised(name)}:", *marked], env
