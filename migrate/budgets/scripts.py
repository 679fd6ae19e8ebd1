"""A script that a hook or a server starts, and the project's own files that it imports, found from its text alone."""

import math
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.model.source import Source
from migrate.model.windows import is_windows_path
from migrate.workspace.discovery import NOT_SOURCE_FOLDERS

COMPUTED = "\0"  # Stands in a word for text that exists only at run time.
_NOT_SOURCE = NOT_SOURCE_FOLDERS | {"bin", "obj"}
_PROJECT_FILES = ("*.csproj", "composer.json", "pom.xml", "build.gradle*")
_JAVASCRIPT_ENDINGS = ("", ".ts", ".tsx", ".js", ".mjs", ".cjs", ".jsx", "/index.ts", "/index.js")
_JAVASCRIPT_IMPORT = re.compile(r"\b(?:from|import|require)[\s(]{0,9}[\"'`](\.[^\"'`\n]*+|(?:[@~]/|#)[\w./-]+)")
_PYTHON_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^()]*+|[^\n#;]*+)")


class Script(NamedTuple):
    """A program that a command line leads to. With a `doubt`, the file in which it could be followed no further."""

    path: Path
    top: Path  # Nothing outside this folder is read.
    directory: str  # Where it starts.
    variables: Mapping[str, str] = {}  # Those that are set on the way to it.
    via: tuple[Path, ...] = ()  # The config, then each shell script and manifest on the way.
    time_limit: float = math.inf  # The seconds that `timeout` in a command line leaves it.
    loop_time_limit: float = 0  # The same for the outermost shell loop that it is in. 0 outside a loop.
    runner_words: str = ""  # The runners in front of it, with their options.
    doubt: str = ""  # Why the command could be followed no further.

    def leading_to(self, path: Path) -> "Script":
        return self._replace(path=path, via=(*self.via, self.path))

    def in_loop(self) -> "Script":
        return self._replace(loop_time_limit=self.loop_time_limit or self.time_limit)

    def after_cd(self, path: str) -> "Script":
        return self._replace(directory=self.locate(path))

    def locate(self, path: str) -> str:
        """Where a path leads from the script's directory."""
        if is_windows_path(path) or path.startswith(COMPUTED):
            return posixpath.normpath(path)
        return posixpath.normpath(posixpath.join(self.directory, path))

    def with_variables(self, variables: Mapping[str, str]) -> "Script":
        return self._replace(variables={**self.variables, **variables})


def first_file(folders: Iterable[Path | str], name: str, endings: Iterable[str] = ("",)) -> Iterator[Path]:
    for folder in folders:
        for ending in endings:
            path = f"{folder}/{name}{ending}"
            if os.path.isfile(path):
                yield Path(os.path.normpath(path))
                return


def folders_above(path: Path, top: Path) -> list[Path]:
    return [folder for folder in path.parents if folder.is_relative_to(top)]


def nearest(name: str, folder: Path, top: Path) -> Iterator[Path]:
    return first_file(folders_above(folder / name, top), name)


def sources_below(root: Path, suffix: str) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in _NOT_SOURCE and not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(suffix))


def python_modules(source: Source, script: Script) -> Iterator[Path]:
    # Any folder above the script may be where its package is installed from.
    roots = [*folders_above(script.path, script.top), Path(script.directory), Path(script.directory, "src")]
    for line in re.findall(r"sys\.path\.(?:insert|append)\((.*)", source.text)[:8]:
        added = "/".join(re.findall(r"[\"']([\w./-]{1,200})[\"']", line))
        roots += [folder / added for folder in folders_above(source.path, script.top)]
    modules = []
    for package, listed in _PYTHON_IMPORT.findall(source.text):
        prefix = f"{package.removesuffix('.')}." if package else ""
        modules.append(package)
        modules += [prefix + name for name in re.findall(r"(?:^\(?|,)\s*([\w.]+)", re.sub("#.*", "", listed))]
    for module in filter(None, dict.fromkeys(modules)):
        name = module.lstrip(".")
        dots = len(module) - len(name)
        folders = source.path.parents[dots - 1 : dots] if dots else roots
        yield from first_file(folders, name.replace(".", "/"), ("/__init__.py", ".py"))


def javascript_modules(source: Source, script: Script) -> Iterator[Path]:
    for name in _JAVASCRIPT_IMPORT.findall(source.text):
        if not name.startswith("."):  # An alias gives a path that cannot be read, so the script's time is unknown.
            yield script.path.parent / name
        typescript_name = re.sub(r"js(x?)$", r"ts\1", name)  # TypeScript imports by the name of the compiled file.
        for stem in (name, typescript_name):
            yield from first_file([source.path.parent], stem, _JAVASCRIPT_ENDINGS)


def go_packages(source: Source, script: Script) -> Iterator[Path]:
    folders = [source.path.parent]
    for manifest in nearest("go.mod", source.path.parent, script.top):
        for module in re.findall(r'(?m)^module[ \t]+"?([^\s"]+)', manifest.read_text("utf-8-sig", "replace")):
            folders += [manifest.parent / name for name in re.findall(rf'"{re.escape(module)}/([\w./-]*)', source.text)]
    for folder in folders:
        yield from (path for path in sorted(folder.glob("*.go")) if not path.name.endswith("_test.go"))


def required_files(source: Source, script: Script) -> Iterator[Path]:
    folders = folders_above(source.path, script.top)
    folders += [folder / "lib" for folder in folders]
    for name in re.findall(r"\b(?:require|include)\w{0,9}[^\"'\n;]{0,60}[\"']([\w./-]++)", source.text):
        if "vendor/" not in name:
            yield from first_file(folders, name, ("", ".rb"))


def project_files(source: Source, script: Script) -> Iterator[Path]:
    """A C# project is compiled whole. Elsewhere a class that is named is in a file of its name."""
    folders = folders_above(script.path, script.top)
    project = next((folder for folder in folders if any(any(folder.glob(name)) for name in _PROJECT_FILES)), None)
    if source.path.suffix != ".cs":
        names = set(re.findall(r"\b[A-Z]\w*", source.text))
        paths = sources_below(project or script.path.parent, source.path.suffix or ".php")
        yield from (path for path in paths if path.stem in names)
    elif project and source.path == script.path:
        yield from sources_below(project, ".cs")
