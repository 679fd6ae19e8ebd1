"""Makes a TOML file hold new data, changing only the statements that have to change.

tomlkit spells and edits values. It is not given the whole file, because it takes the comments above a table to belong
to the table before, and so moves or drops them.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tomlkit

from migrate.model.compare import mismatches, same
from migrate.model.edit import Edit, Rename, TextEdit, edited, spliced
from migrate.model.node import Entry, Json
from migrate.model.source import InputError, Source

Keys = tuple[str, ...]

_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|"(?:[^"\\]|\\.)*+"?' r"|'''(?:[^']|'(?!''))*+'{3,5}|'[^']*+'"
    r"""|#[^\r\n]*+|\n|[\[\]{}=]|[^\s"'#\[\]{}=]++""",
    re.DOTALL,
)  # fmt: skip


class _Statement(NamedTuple):
    """A table's header, or a key with its value."""

    keys: Keys
    table: Keys
    start: int  # Of its line.
    end: int  # After its line break.
    value: tuple[int, int] | None
    key: tuple[int, int]  # Where it spells its keys.


def _keys_in(text: str) -> Keys:
    keys, data = [], tomllib.loads(f"{text} = 0")
    while data:
        ((key, data),) = data.items()
        keys.append(key)
    return tuple(keys)


def _statements(text: str) -> Iterator[_Statement]:
    """The text is valid TOML, and ends in a line break."""
    table: Keys = ()
    line: list[re.Match[str]] = []
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] != "\n":
            line += [token] * (not token[0].startswith("#"))
        elif not depth:
            if line and line[0][0] == "[":
                words = [each for each in line if each[0] not in ("[", "]")]
                key = words[0].start(), words[-1].end()
                table = _keys_in(text[slice(*key)])
                yield _Statement(table, table, start, token.end(), None, key)
            elif line:
                equals = next(index for index, each in enumerate(line) if each[0] == "=")
                key = line[0].start(), line[equals - 1].end()
                keys = table + _keys_in(text[slice(*key)])
                yield _Statement(keys, table, start, token.end(), (line[equals + 1].start(), line[-1].end()), key)
            line, start = [], token.end()


def _dotted(keys: Keys) -> str:
    return tomlkit.key(keys).as_string()


def _spelled(value: Json) -> str:
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    return "{ " + ", ".join(f"{_dotted((key,))} = {_spelled(item)}" for key, item in value.items()) + " }"


def _respelled(text: str, old: Json, new: Json) -> str:
    """A list keeps its layout and comments, and an inline table the text of the members that stay."""
    item: Json = tomlkit.value(text) if isinstance(old, list | dict) and type(old) is type(new) else None
    if item is None or (isinstance(old, dict) and old.keys() != new.keys()):
        return _spelled(new)
    if isinstance(old, dict):
        for key in (key for key in new if not same(old[key], new[key])):
            item[key] = tomlkit.value(_respelled(item.item(key).as_string(), old[key], new[key]))
        return str(item.as_string())
    for gone, come in reversed(list(mismatches([*map(repr, old)], [*map(repr, new)]))):
        for at in reversed(gone[len(come) :]):
            del item[at]
        for at, index in enumerate(come, gone.start):
            if at in gone:
                item[at] = new[index]
            else:
                item.insert(at, new[index])
    return str(item.as_string())


class _TomlEditor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.under: dict[Keys, list[_Statement]] = {}
        for statement in _statements(text):
            for length in range(len(statement.keys) + 1):
                self.under.setdefault(statement.keys[:length], []).append(statement)

    def edits(self, keys: Keys, old: Json, new: Json) -> Iterator[TextEdit]:
        if same(old, new):
            return
        first = self.under.get(keys, [None])[0]
        if first and first.value and first.keys == keys:
            yield TextEdit(*first.value, _respelled(self.text[slice(*first.value)], old, new))
            return
        # What is no table any more, or again, is written anew.
        kept = {key for key in old.keys() & new.keys() if self._can_hold((*keys, key), old[key], new[key])}
        for key in old:
            yield from self.edits((*keys, key), old[key], new[key]) if key in kept else self._removal((*keys, key))
        for key in sorted((key for key in new if key not in kept), key=lambda key: isinstance(new[key], dict)):
            yield self._addition(keys, key, new[key])

    def _can_hold(self, keys: Keys, old: Json, new: Json) -> bool:
        first = self.under[keys][0]
        return same(old, new) or bool(first.value and first.keys == keys) or type(old) is type(new) is dict

    def _removal(self, keys: Keys) -> Iterator[TextEdit]:
        for statement in self.under[keys]:
            above = self.text[max(statement.start - 3, 0) : statement.start]
            blank = re.search(r"(?<=\n)\r?\n\Z", above) if statement.value is None else None
            yield TextEdit(statement.start - (len(blank[0]) if blank else 0), statement.end, "")

    def _addition(self, keys: Keys, key: str, value: Json) -> TextEdit:
        inside = self.under.get(keys, [])
        direct = [statement for statement in inside if len(statement.table) <= len(keys)]
        is_dotted = any(len(statement.table) < len(keys) for statement in direct)
        if direct and (is_dotted or len(keys) > 1 or not isinstance(value, dict)):
            last = direct[-1]
            margin = re.match(r"[ \t]*", self.text[last.start : last.end])
            line = f"{margin and margin[0]}{_dotted((*keys, key)[len(last.table) :])} = {_spelled(value)}\n"
            return TextEdit(last.end, last.end, line)
        at = inside[-1].end if keys and inside else len(self.text)
        return TextEdit(
            at, at, _tables((*keys, key), value) if isinstance(value, dict) else _tables(keys, {key: value})
        )


def _tables(keys: Keys, members: Entry) -> str:
    if members and all(isinstance(value, dict) for value in members.values()):
        return "".join(_tables((*keys, key), value) for key, value in members.items())
    lines = [f"{_dotted((key,))} = {_spelled(value)}\n" for key, value in members.items()]
    return f"\n[{_dotted(keys)}]\n{''.join(lines)}"


def _respelled_keys(text: str, rename: Rename) -> Iterator[TextEdit]:
    """Each statement that spells the key gets the new one, so that the comments and the order stay."""
    depth = len(rename.path)
    for statement in _statements(text):
        unspelled = len(statement.table) if statement.value else 0
        if statement.keys[:depth] == rename.path and unspelled < depth:
            keys = (*statement.keys[: depth - 1], rename.key, *statement.keys[depth:])
            yield TextEdit(*statement.key, _dotted(keys[unspelled:]))


def edited_toml(source: Source, changes: Sequence[Edit]) -> Source:
    lacks_break = source.text[-1:] not in ("", "\n")
    text = source.text + source.newline * lacks_break
    data = edited(tomllib.loads(text), changes)
    try:
        for rename in (change for change in changes if isinstance(change, Rename)):
            text = spliced(text, _respelled_keys(text, rename))
        edits = _TomlEditor(text).edits((), tomllib.loads(text), data)
        text = spliced(text, (edit._replace(text=re.sub(r"\r?\n", source.newline, edit.text)) for edit in edits))
        is_right = _pruned(tomllib.loads(text)) == _pruned(data)
    except (ValueError, TypeError):
        is_right = False
    if not is_right:
        raise InputError(source, 0, "The change cannot be written into this file's TOML. Make it by hand.")
    return source.with_text(text.removesuffix(source.newline * lacks_break) if source.text else text.lstrip())


def _pruned(data: Json) -> str:
    """A table that only its members' headers implied goes with the last of them. NaN equals itself here."""
    if not isinstance(data, dict):
        return repr(data)
    members = {key: _pruned(value) for key, value in data.items()}
    return ",".join(f"{key!r}({text})" for key, text in sorted(members.items()) if text)
