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
from migrate.model.node import Entry, Json, leaves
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
    ((keys, _),) = leaves(tomllib.loads(f"{text} = 0"))
    return tuple(map(str, keys))


def _lines(text: str) -> Iterator[tuple[list[re.Match[str]], int, int]]:
    """The tokens of each statement without its comments, and the span of its lines."""
    tokens: list[re.Match[str]] = []
    start = 0
    depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if token[0] == "\n" and not depth:
            if tokens:
                yield tokens, start, token.end()
            tokens = []
            start = token.end()
        elif not token[0].startswith(("#", "\n")):
            tokens.append(token)


def _statements(text: str) -> Iterator[_Statement]:
    """The text is valid TOML, and ends in a line break."""
    table: Keys = ()
    for tokens, start, end in _lines(text):
        if tokens[0][0] == "[":
            words = [token for token in tokens if token[0] not in ("[", "]")]
            key = words[0].start(), words[-1].end()
            table = _keys_in(text[slice(*key)])
            yield _Statement(table, table, start, end, None, key)
        else:
            equals = [token[0] for token in tokens].index("=")
            key = tokens[0].start(), tokens[equals - 1].end()
            value = tokens[equals + 1].start(), tokens[-1].end()
            yield _Statement(table + _keys_in(text[slice(*key)]), table, start, end, value, key)


def _dotted(keys: Keys) -> str:
    return tomlkit.key(keys).as_string()


def _spelled(value: Json) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_assignment((key,), item) for key, item in value.items()) + " }"
    return str(tomlkit.item(value).as_string())


def _assignment(keys: Keys, value: Json) -> str:
    return f"{_dotted(keys)} = {_spelled(value)}"


def _respelled(text: str, old: Json, new: Json) -> str:
    """A list keeps its layout and comments, and an inline table the text of the members that stay."""
    if type(old) is type(new) is list:
        return _respelled_list(text, old, new)
    if type(old) is type(new) is dict and old.keys() == new.keys():
        table: Json = tomlkit.value(text)
        for key in new:
            if not same(old[key], new[key]):
                table[key] = tomlkit.value(_respelled(table.item(key).as_string(), old[key], new[key]))
        return str(table.as_string())
    return _spelled(new)


def _respelled_list(text: str, old: list[Json], new: list[Json]) -> str:
    items: Json = tomlkit.value(text)
    for removed, added in reversed(list(mismatches([*map(repr, old)], [*map(repr, new)]))):
        for at in reversed(removed[len(added) :]):
            del items[at]
        for at, index in enumerate(added, removed.start):
            if at in removed:
                items[at] = new[index]
            else:
                items.insert(at, new[index])
    return str(items.as_string())


class _TomlEditor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.under: dict[Keys, list[_Statement]] = {}  # The statements at and below each path of keys.
        for statement in _statements(text):
            for length in range(len(statement.keys) + 1):
                self.under.setdefault(statement.keys[:length], []).append(statement)

    def edits(self, keys: Keys, old: Json, new: Json) -> Iterator[TextEdit]:
        if same(old, new):
            return
        if span := self._value_span(keys):
            yield TextEdit(*span, _respelled(self.text[slice(*span)], old, new))
            return
        kept = set()
        for key in old:
            path = (*keys, key)
            if key in new and self._can_edit(path, old[key], new[key]):
                kept.add(key)
                yield from self.edits(path, old[key], new[key])
            else:
                yield from self._removal(path)
        added = [key for key in new if key not in kept]
        added.sort(key=lambda key: isinstance(new[key], dict))  # A key after a new table would belong to that table.
        for key in added:
            yield self._addition(keys, key, new[key])

    def _value_span(self, keys: Keys) -> tuple[int, int] | None:
        """Where the value stands, if one `key = value` holds all of it."""
        statements = self.under.get(keys)
        if statements and statements[0].keys == keys:
            return statements[0].value
        return None

    def _can_edit(self, keys: Keys, old: Json, new: Json) -> bool:
        """False for a table that becomes another kind of value, which is removed and written anew."""
        return same(old, new) or bool(self._value_span(keys)) or type(old) is type(new) is dict

    def _removal(self, keys: Keys) -> Iterator[TextEdit]:
        for statement in self.under[keys]:
            start = statement.start
            blank_line = re.search(r"(?<=\n)\r?\n\Z", self.text[max(start - 3, 0) : start])
            if blank_line and statement.value is None:  # The blank line above a header goes with it.
                start -= len(blank_line[0])
            yield TextEdit(start, statement.end, "")

    def _addition(self, keys: Keys, key: str, value: Json) -> TextEdit:
        path = (*keys, key)
        inside = self.under.get(keys, [])
        direct = [statement for statement in inside if len(statement.table) <= len(keys)]
        is_dotted = any(len(statement.table) < len(keys) for statement in direct)
        if direct and (is_dotted or len(keys) > 1 or not isinstance(value, dict)):
            last = direct[-1]
            line = self.text[last.start : last.end]
            margin = line.removesuffix(line.lstrip(" \t"))
            return TextEdit(last.end, last.end, f"{margin}{_assignment(path[len(last.table) :], value)}\n")
        at = len(self.text)
        if keys and inside:
            at = inside[-1].end
        if isinstance(value, dict):
            return TextEdit(at, at, _tables(path, value))
        return TextEdit(at, at, _tables(keys, {key: value}))


def _tables(keys: Keys, members: Entry) -> str:
    if members and all(isinstance(value, dict) for value in members.values()):
        return "".join(_tables((*keys, key), value) for key, value in members.items())
    lines = [_assignment((key,), value) + "\n" for key, value in members.items()]
    return f"\n[{_dotted(keys)}]\n{''.join(lines)}"


def _respelled_keys(text: str, rename: Rename) -> Iterator[TextEdit]:
    """Each statement that spells the key gets the new one, so that the comments and the order stay."""
    depth = len(rename.path)
    for statement in _statements(text):
        in_header = len(statement.table) if statement.value else 0  # So many keys are spelled by the header above.
        if statement.keys[:depth] == rename.path and in_header < depth:
            keys = (*statement.keys[: depth - 1], rename.key, *statement.keys[depth:])
            yield TextEdit(*statement.key, _dotted(keys[in_header:]))


def edited_toml(source: Source, changes: Sequence[Edit]) -> Source:
    added_break = ""
    if source.text and not source.text.endswith("\n"):
        added_break = source.newline
    text = source.text + added_break
    data = edited(tomllib.loads(text), changes)
    try:
        for change in changes:
            if isinstance(change, Rename):
                text = spliced(text, _respelled_keys(text, change))
        edits = _TomlEditor(text).edits((), tomllib.loads(text), data)
        text = spliced(text, (edit._replace(text=re.sub(r"\r?\n", source.newline, edit.text)) for edit in edits))
        is_right = _pruned(tomllib.loads(text)) == _pruned(data)
    except (ValueError, TypeError):
        is_right = False
    if not is_right:
        raise InputError(source, 0, "The change cannot be written into this file's TOML. Make it by hand.")
    if not source.text:
        text = text.lstrip()
    return source.with_text(text.removesuffix(added_break))


def _pruned(data: Json) -> str:
    """A text to compare data by, in which NaN equals itself.

    Empty tables are left out, as a table that only its members' headers implied goes with the last of them.
    """
    if not isinstance(data, dict):
        return repr(data)
    members = {key: _pruned(value) for key, value in data.items()}
    return ",".join(f"{key!r}({text})" for key, text in sorted(members.items()) if text)
