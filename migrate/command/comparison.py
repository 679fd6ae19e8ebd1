"""What an entry means, apart from how it is written, so that two can be compared."""

from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import NamedTuple

from migrate.claude.variables import REFERENCE
from migrate.command.bridges import NativeEntry, native_form
from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.command.paths import (
    directory_pattern,
    join_path,
    map_texts,
    relative_paths,
    replace_paths,
    runner_directory,
)
from migrate.command.pointer import without_our_helper
from migrate.model.node import Entry, Json, KeyPath, as_dict, leaves
from migrate.model.outcome import Difference
from migrate.model.patterns import lazy
from migrate.model.server import argv_of, is_remote
from migrate.model.windows import WINDOWS_ROOT, is_windows_path
from migrate.secrets.detect import awaited_secrets, secrets_in
from migrate.secrets.names import argument_names

# A user adds these for Claude Code, often on our advice, so the source is not missed for lacking them.
_ADDITIONS = {("timeout",), ("alwaysLoad",), ("headersHelper",), ("oauth",), ("headers", "authorization")}
_WINDOWS_PATH = lazy(rf"(?:(?<!\w)|(?<=^-\w)){WINDOWS_ROOT}")
_HOME = lazy(r"\$\{(?:HOME|(?i:USERPROFILE))\}")


def meaning(data: Json, root: str, home: str) -> Entry:
    """The entry with no wrapper, bridge, default or empty field. `ROOT` stands for the root."""
    entry = without_our_helper(as_dict(data))
    shared = {key: entry.get(key) for key in ("timeout", "alwaysLoad", "headersHelper", "oauth")}
    native = native_form(entry)
    if isinstance(native, NativeEntry):
        entry = native._asdict()
    if is_remote(entry):
        headers = {name.lower(): value for name, value in as_dict(entry.get("headers")).items()}
        own = {"type": entry.get("type"), "url": entry.get("url"), "headers": headers}
        if own["type"] == "streamable-http":
            own["type"] = "http"
    elif argv_of(entry) and entry["command"]:
        launch = _normalised(unwrapped(entry), root, home)
        command, *args = without_npx_yes(launch.argv)
        own = {"command": command, "args": args, "env": launch.env, "cwd": launch.cwd, "envFile": launch.env_file}
    else:
        own = {"entry": data}
    return {key: value for key, value in (own | shared).items() if value}


def without_npx_yes(argv: list[str]) -> list[str]:
    """With no terminal to ask on, npx installs a package whether or not it has `-y`."""
    npx = parse(argv).step("npx")
    if not npx:
        return argv
    needless = {option.position for option in npx.given("-y", "--yes") if not option.value}
    return [word for position, word in enumerate(argv) if position not in needless]


def _normalised(launch: Launch, root: str, home: str) -> Launch:
    """The launch with every path spelled from the root or in full, and the directory in `cwd` alone."""
    if is_windows_path(root):
        root = root.replace("\\", "/")
    launch = map_texts(launch, lambda text: _HOME.sub(lambda _: home, text.replace(ROOT, root)))
    launch = _without_uv_directory(launch)
    cwd = join_path(root, launch.cwd or root)
    env_file = launch.env_file and join_path(root, launch.env_file)
    launch = replace_paths(launch, relative_paths(launch), lambda path: join_path(cwd, path))
    launch = launch._replace(cwd=cwd, env_file=env_file, rooted=False)
    return map_texts(launch, lambda text: _from_root(text, root))


def _without_uv_directory(launch: Launch) -> Launch:
    """Turns uv's `--directory` into `cwd`."""
    directory = runner_directory(launch)
    uv = parse(launch.argv).step("uv", "uvx")
    if not (directory and isinstance(directory.where, int) and uv and uv.given(directory.name)):
        return launch
    argv = list(launch.argv)
    del argv[directory.where]
    if directory.start == 0:  # The flag is a word of its own.
        del argv[directory.where - 1]
    return launch._replace(argv=argv, cwd=join_path(launch.cwd or ".", directory.text))


def _from_root(text: str, root: str) -> str:
    if _WINDOWS_PATH.search(text):  # Windows takes either separator, and a drive's letter in either case.
        text = _WINDOWS_PATH.sub(lambda start: start[0].upper(), text).replace("\\", "/")
        if is_windows_path(root):
            text = directory_pattern(root).sub(root, text)
    if root not in text or len(root) < 2:
        return text
    before, _, inside = text.partition(f"{root}/")
    if inside.startswith(".."):
        text = before + join_path(root, inside)
    return directory_pattern(root).sub(ROOT, text).rstrip("/")


class Comparison(NamedTuple):
    differences: list[Difference]
    counterparts: dict[str, str]  # For each of our variables, the reference or secret that they have in its place.

    @property
    def lacking(self) -> list[Difference]:
        """The differences, less what a user may have added to theirs for Claude Code."""
        return [each for each in self.differences if each.ours is not None or each.field not in _ADDITIONS]


def compare(ours: Entry, theirs: Entry, made_up: Collection[str] = ()) -> Comparison:
    """Compares two meanings. A variable that is `made_up` matches any reference or secret in its place."""
    result = Comparison([], {})
    our_fields, their_fields = fields_of(ours), fields_of(theirs)
    for field in our_fields | their_fields:
        our, their = our_fields.get(field), their_fields.get(field)
        our_fixed, our_variable = _split(field, our)
        their_fixed, their_variable = _split(field, their)
        if our_fixed != their_fixed:
            if our != their:
                result.differences.append(Difference(field, our, their, False))
            continue
        unequal = []
        for mine, other in zip(our_variable, their_variable, strict=True):
            if reference := REFERENCE.fullmatch(mine):
                result.counterparts.setdefault(reference["name"], other)
            if not _are_alike(mine, other, made_up):
                unequal += [mine, other]
        if unequal:
            in_secrets = not any(map(REFERENCE.fullmatch, unequal))
            result.differences.append(Difference(field, our, their, in_secrets))
    return result


def covers(present: Entry, wanted: Entry) -> bool:
    """Whether the meaning that is `present` lacks nothing that is `wanted`."""
    return not compare(wanted, present).lacking


def fields_of(meant: Entry) -> dict[KeyPath, Json]:
    """The units in which meanings are compared: each variable and header is one, and so is all of `args`."""
    fields: dict[KeyPath, Json] = {}
    for key, value in meant.items():
        if key in ("env", "headers"):
            fields |= {(key, name): item for name, item in value.items()}
        else:
            fields[key,] = value
    return fields


def _split(field: KeyPath, value: Json) -> tuple[Json, list[str]]:
    """The fixed pieces of each text in a value, and the references and secrets between them."""
    if isinstance(value, str):
        texts = [(value, str(field[-1]))]
    elif field == ("args",) and value is not None:
        texts = list(zip(value, argument_names(value), strict=True))
    else:
        return [None, value], []
    fixed = []
    variable = []
    for text, name in texts:
        spans = [found.span() for found in REFERENCE.finditer(text)]
        spans += [(secret.start, secret.end) for secret in secrets_in(text, name)]
        spans += awaited_secrets(text, name)
        pieces = []
        done = 0
        for start, end in sorted(spans):
            if start >= done:
                pieces.append(text[done:start])
                variable.append(text[start:end])
                done = end
        fixed.append([*pieces, text[done:]])
    return fixed, variable


def _are_alike(ours: str, theirs: str, made_up: Collection[str]) -> bool:
    references = list(filter(None, map(REFERENCE.fullmatch, (ours, theirs))))
    defaults = {found["default"] for found in references} - {None}
    return ours == theirs or (len(defaults) < 2 and any(found["name"] in made_up for found in references))


def _in_place_of(ours: Entry, theirs: Entry, text: str) -> Iterator[str]:
    """What one meaning has in the places where the other has `text`."""
    others = dict(leaves(theirs))
    for field, value in leaves(ours):
        other = others.get(field)
        if isinstance(value, str) and isinstance(other, str) and text in value and other != value:
            start = value.index(text)
            growth = (len(other) - len(value)) // value.count(text)
            yield other[start : start + len(text) + growth]


def other_roots(ours: Entry, theirs: Entry, root: PurePath) -> list[str]:
    """Where another checkout would have to lie for its paths to explain the difference between two meanings."""
    found = [*_in_place_of(ours, theirs, ROOT), *_in_place_of(theirs, ours, ROOT)]
    found += [(root.parent / name).as_posix() for name in _in_place_of(ours, theirs, root.name or ROOT)]
    for parent in root.parents[:-1]:
        below = root.relative_to(parent).as_posix()
        found += [f"{other}/{below}" for other in _in_place_of(ours, theirs, parent.as_posix())]
    return [other for other in dict.fromkeys(found) if not other.startswith(ROOT)]
