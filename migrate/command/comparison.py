"""What an entry means, apart from how it is written, so that two can be compared."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import NamedTuple

from migrate.claude.variables import REFERENCE
from migrate.command.bridges import Native, native_form
from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.command.paths import directory_pattern, joined, mapped, own_directory, relative_paths, replaced
from migrate.command.pointer import without_our_helper
from migrate.model.node import Entry, Json, KeyPath, as_dict, leaves
from migrate.model.outcome import Difference
from migrate.model.server import argv_of, is_remote
from migrate.model.windows import WINDOWS_ROOT, is_windows_path
from migrate.secrets.arguments import argument_names
from migrate.secrets.detect import awaited_secrets, secrets_in

# A user adds these for Claude Code, often on our advice, so the source is not missed for lacking them.
_ADDITIONS = {("timeout",), ("alwaysLoad",), ("headersHelper",), ("oauth",), ("headers", "authorization")}
_HOME = re.compile(r"\$\{(?:HOME|(?i:USERPROFILE))\}")


def meaning(data: Json, root: str, home: str) -> Entry:
    """Shaped like an entry, with no launcher, bridge, default or empty field. `ROOT` stands for the root."""
    entry = without_our_helper(as_dict(data))
    shared = {key: entry.get(key) for key in ("timeout", "alwaysLoad", "headersHelper", "oauth")}
    if isinstance(native := native_form(entry), Native):
        entry = native._asdict()
    if is_remote(entry):
        headers = {name.lower(): value for name, value in as_dict(entry.get("headers")).items()}
        kind = "http" if entry.get("type") == "streamable-http" else entry.get("type")
        own = {"type": kind, "url": entry.get("url"), "headers": headers}
    elif argv_of(entry) and entry["command"]:
        launch = _plain(unwrapped(entry), root, home)
        command, *args = unasked(launch.argv)
        own = {"command": command, "args": args, "env": launch.env, "cwd": launch.cwd, "envFile": launch.env_file}
    else:
        own = {"entry": data}
    return {key: value for key, value in (own | shared).items() if value}


def unasked(argv: list[str]) -> list[str]:
    """With no terminal to ask on, npx installs a package whether or not it has `-y`."""
    npx = parse(argv).step("npx")
    needless = {option.position for option in npx.given("-y", "--yes") if not option.value} if npx else set()
    return [word for position, word in enumerate(argv) if position not in needless]


def _plain(launch: Launch, root: str, home: str) -> Launch:
    """With every path spelled from the root or in full, and the directory in `cwd` alone."""
    root = root.replace("\\", "/") if is_windows_path(root) else root
    launch = mapped(launch, lambda text: _HOME.sub(lambda _: home, text.replace(ROOT, root)))
    directory = own_directory(launch)
    uv = parse(launch.argv).step("uv", "uvx")
    if directory and isinstance(at := directory.where, int) and uv and uv.given(directory.name):
        argv = launch.argv[: at - (not directory.start)] + launch.argv[at + 1 :]
        launch = launch._replace(argv=argv, cwd=joined(launch.cwd or ".", directory.text))
    cwd = joined(root, launch.cwd or root)
    launch = replaced(launch, relative_paths(launch), lambda path: joined(cwd, path))
    launch = launch._replace(cwd=cwd, env_file=launch.env_file and joined(root, launch.env_file), rooted=False)

    def spelled(text: str) -> str:
        if is_windows_path(root) and re.search(WINDOWS_ROOT, text):
            text = directory_pattern(root).sub(root, text.replace("\\", "/"))
        if root not in text or len(root) < 2:
            return text
        before, _, inside = text.partition(f"{root}/")
        text = before + joined(root, inside) if inside.startswith("..") else text
        return directory_pattern(root).sub(ROOT, text).rstrip("/")

    return mapped(launch, spelled)


class Comparison(NamedTuple):
    differences: list[Difference]
    counterparts: dict[str, str]  # For each of our variables, the reference or secret that they have in its place.

    @property
    def lacking(self) -> list[Difference]:
        """The differences, less what a user may have added to theirs for Claude Code."""
        return [each for each in self.differences if each.ours is not None or each.field not in _ADDITIONS]


def compare(ours: Entry, theirs: Entry, made_up: Collection[str] = ()) -> Comparison:
    """Of two meanings. A variable that is `made_up` matches any reference or secret in its place."""
    result = Comparison([], {})
    our_fields, their_fields = fields_of(ours), fields_of(theirs)
    for field in our_fields | their_fields:
        our, their = our_fields.get(field), their_fields.get(field)
        pairs = _paired(field, our, their)
        for mine, other in pairs or ():
            if reference := REFERENCE.fullmatch(mine):
                result.counterparts.setdefault(reference["name"], other)
        unequal = [pair for pair in pairs or () if not _are_alike(*pair, made_up)]
        if our != their and (pairs is None or unequal):
            in_secrets = pairs is not None and not any(REFERENCE.fullmatch(text) for pair in unequal for text in pair)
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


def _paired(field: KeyPath, our: Json, their: Json) -> list[tuple[str, str]] | None:
    """The references and secrets that face each other in two values; None if anything else differs."""
    (our_frame, our_holes), (their_frame, their_holes) = _split(field, our), _split(field, their)
    return list(zip(our_holes, their_holes, strict=True)) if our_frame == their_frame else None


def _split(field: KeyPath, value: Json) -> tuple[Json, list[str]]:
    """The fixed pieces of each text in a value, and the references and secrets between them."""
    if not isinstance(value, str) and (field != ("args",) or value is None):
        return [None, value], []
    texts = [value] if isinstance(value, str) else value
    frame, holes = [], []
    for text, name in zip(texts, [str(field[-1])] if isinstance(value, str) else argument_names(texts), strict=True):
        spans = [found.span() for found in REFERENCE.finditer(text)]
        spans += [(secret.start, secret.end) for secret in secrets_in(text, name)]
        spans += awaited_secrets(text, name)
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces.append(text[done:start])
                holes.append(text[start:end])
                done = end
        frame.append([*pieces, text[done:]])
    return frame, holes


def _are_alike(ours: str, theirs: str, made_up: Collection[str]) -> bool:
    references = [found for text in (ours, theirs) if (found := REFERENCE.fullmatch(text))]
    defaults = {found["default"] for found in references} - {None}
    return ours == theirs or (len(defaults) < 2 and any(found["name"] in made_up for found in references))


def _in_place_of(ours: Entry, theirs: Entry, text: str) -> Iterator[str]:
    """What one meaning has in the places where the other has `text`."""
    others = dict(leaves(theirs))
    for field, value in leaves(ours):
        other = others.get(field)
        if isinstance(value, str) and isinstance(other, str) and (count := value.count(text)) and other != value:
            start = value.index(text)
            yield other[start : start + len(text) + (len(other) - len(value)) // count]


def other_roots(ours: Entry, theirs: Entry, root: PurePath) -> list[str]:
    """Where another checkout would have to lie for its paths to explain the difference between two meanings."""
    found = [*_in_place_of(ours, theirs, ROOT), *_in_place_of(theirs, ours, ROOT)]
    found += [(root.parent / name).as_posix() for name in _in_place_of(ours, theirs, root.name or ROOT)]
    for parent in root.parents[:-1]:
        below = root.relative_to(parent).as_posix()
        found += [f"{other}/{below}" for other in _in_place_of(ours, theirs, parent.as_posix())]
    return [other for other in dict.fromkeys(found) if not other.startswith(ROOT)]
