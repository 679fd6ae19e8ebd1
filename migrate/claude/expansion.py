"""Fills in `${NAME}` as Claude Code does, reads the values back, and says which variables a server inherits."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

from migrate.claude.variables import REFERENCE, as_stored, is_blanked
from migrate.model.edit import Set, edited
from migrate.model.node import Entry, Json, KeyPath, leaves
from migrate.model.server import is_remote, texts_of
from migrate.secrets.names import words

_PROVIDER_URL = re.compile(r"(?:ANTHROPIC|CLAUDE_CODE)_(?:\w+_)?BASE_URL", re.IGNORECASE)
_USERINFO = re.compile(r"://[^/\s]*@")
_NEVER_INHERITED = re.compile(r"(?:INPUT_)?(?:OTEL_.*|CLAUDE_CODE_OAUTH_TOKEN)", re.IGNORECASE)
_CREDENTIAL_WORD = re.compile(
    r"\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY)S?"
    r"|(?:KEY|AUTH|PASS|PWD|PAT|CREDENTIAL|CRED|COOKIE|JWT|DSN|WEBHOOK|CONNECTIONSTRING)S?"
)


class VariableUse(NamedTuple):
    field: KeyPath
    name: str


class Expansion:
    """An entry as the server gets it, and what became of each reference on the way.

    `own` is the shell with the user's and managed settings; `session` adds the project's settings. Only header
    values see the latter, as they are expanded a second time when the connection is made.
    """

    def __init__(self, entry: Entry, own: Mapping[str, str], session: Mapping[str, str]) -> None:
        self.unset: list[VariableUse] = []
        self.blanked: list[VariableUse] = []
        self.values: dict[str, str] = {}
        self._remote = is_remote(entry)
        self.entry = dict(entry)
        if self._remote:
            # Its URL parser drops whitespace at either end.
            self.entry["url"] = self._filled(("url",), entry["url"], own).strip(" \t\r\n")
            self.entry["headers"] = {}
            for name, text in entry.get("headers", {}).items():
                text = self._filled(("headers", name), text, own, is_final=False)
                self.entry["headers"][name] = self._filled(("headers", name), text, session)
        else:
            args = entry.get("args", [])
            env = entry.get("env", {})
            self.entry["command"] = self._filled(("command",), entry["command"], own)
            self.entry["args"] = [self._filled(("args", index), text, own) for index, text in enumerate(args)]
            self.entry["env"] = {name: self._filled(("env", name), text, own) for name, text in env.items()}

    def _filled(self, field: KeyPath, text: str, variables: Mapping[str, str], *, is_final: bool = True) -> str:
        def fill(reference: re.Match[str]) -> str:
            name = reference["name"]
            value = variables.get(as_stored(name))
            if _is_withheld(name, value, self._remote):
                self.blanked.append(VariableUse(field, name))
                return ""
            if value is not None:
                self.values[name] = value
            elif reference["default"] is None and is_final:
                self.unset.append(VariableUse(field, name))
            return _value(reference, variables)

        return REFERENCE.sub(fill, text)


def plainly_expanded(text: str, variables: Mapping[str, str]) -> str:
    return REFERENCE.sub(lambda reference: _value(reference, variables), text)


def _value(reference: re.Match[str], variables: Mapping[str, str]) -> str:
    unset = reference[0] if reference["default"] is None else reference["default"]
    return variables.get(as_stored(reference["name"]), unset)


def _is_withheld(name: str, value: str | None, remote: bool) -> bool:
    if not remote:
        return value is not None and is_blanked(name, remote=False)
    return is_blanked(name, remote=True) or bool(_PROVIDER_URL.fullmatch(name) and _USERINFO.search(value or ""))


def inherited(variables: Mapping[str, str]) -> dict[str, str]:
    """What any program that Claude Code starts for a server is handed."""
    return {name: value for name, value in variables.items() if not _NEVER_INHERITED.fullmatch(name)}


def is_credential(name: str, value: str) -> bool:
    """Whether Claude Code hides this variable from a repository's `headersHelper`. In doubt, we say that it does."""
    parts = words(name.replace("CONNECTION_STRING", "CONNECTIONSTRING"))
    is_named_so = name != "PWD" and any(_CREDENTIAL_WORD.fullmatch(word) for word in parts)
    return is_named_so or is_blanked(name, remote=True) or bool(_USERINFO.search(value))


def without_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not is_credential(name, value)}


def filled(template: Entry, values: Mapping[str, str]) -> Entry:
    """The entry with `values` in place of its references. One with no value stays, for Claude Code to expand."""
    edits = []
    for field, text in texts_of(template):
        new_text = REFERENCE.sub(lambda found: values.get(found["name"], found[0]), text)
        edits.append(Set(field, new_text))
    return dict(edited(template, edits))


def values_in(entry: Json, template: Entry) -> dict[str, str] | None:
    """The values that make `entry` of `template`; None if it differs in anything else."""
    texts = dict(leaves(entry))
    values: dict[str, str] = {}
    for field, pattern in texts_of(template):
        text = texts.get(field)
        if not isinstance(text, str):
            return None
        _read_values(text, pattern, values)
    if filled(template, values) != entry:
        return None
    return values


def _read_values(text: str, pattern: str, values: dict[str, str]) -> None:
    """Adds to `values` what `text` has in place of each reference of `pattern`."""
    references = list(REFERENCE.finditer(pattern))
    if not references:
        return
    start = references[0].start()
    for reference, next_reference in zip_longest(references, references[1:]):
        literal_end = next_reference.start() if next_reference else len(pattern)
        literal = pattern[reference.end() : literal_end]
        name = reference["name"]
        if text.startswith(reference[0], start):  # The reference was left as it is.
            start += len(reference[0]) + len(literal)
            continue
        if values.get(name):
            end = start + len(values[name])
        elif next_reference:
            end = text.find(literal, start + 1)
        else:
            end = len(text) - len(literal)
        values[name] = text[start:end]
        start = end + len(literal)
