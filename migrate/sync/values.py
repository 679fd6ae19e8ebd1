"""Takes fields from one copy of a server into another, which keeps its own words where they mean the same."""

from collections.abc import Collection

from migrate.claude.variables import REFERENCE
from migrate.command.bridges import NativeEntry, native_form
from migrate.command.comparison import without_npx_yes
from migrate.convert.copies import Copy, compare_meanings, without_empty
from migrate.model.compare import mismatches, patched
from migrate.model.edit import TextEdit, copied, spliced
from migrate.model.node import Entry, KeyPath
from migrate.secrets.detect import secrets_in


def with_fields_from(own: Copy, other: Copy, fields: Collection[KeyPath]) -> Entry:
    """One copy's plain server, with these fields of another's meaning."""
    ours = own.spelled_out
    theirs = other.spelled_out
    remote = [field for field in fields if field[0] in ("type", "url", "headers")]
    url = own.meaning.get("url")
    if remote == [("url",)] and url in ours.get("args", ()):
        # A bridge that could not be replaced stays, for it may be what finds the transport.
        theirs["args"] = [other.meaning["url"] if word == url else word for word in ours["args"]]
        fields = [("args",) if field in remote else field for field in fields]
    elif remote:
        ours = _without_bridge(ours)
        theirs = _without_bridge(theirs)
    if ("cwd",) in fields and ours.get("cwd") == theirs.get("cwd"):
        fields = [*fields, ("command",), ("args",)]  # The directory is in the arguments, as for `uv --directory`.

    result: Entry = copied(ours)
    for field in fields:
        _take_field(result, theirs, field, own.item.made_up + other.item.made_up)
    if ("args",) in fields and "command" in ours and ours["command"] == result.get("command"):
        # A word that means nothing, such as the `-y` of npx, is neither added nor taken away.
        result["args"] = patched(ours.get("args", []), _meaningful_args(ours), _meaningful_args(result))
    return without_empty(result) | {"type": result.get("type", "stdio")}


def _without_bridge(plain: Entry) -> Entry:
    native = native_form(plain)
    if not isinstance(native, NativeEntry):
        return plain
    rest = {key: value for key, value in plain.items() if key not in ("command", "args", "env", "cwd", "envFile")}
    return rest | {"type": native.type, "url": native.url, "headers": native.headers}


def _meaningful_args(plain: Entry) -> list[str]:
    return without_npx_yes([plain["command"], *plain.get("args", ())])[1:]


def _take_field(ours: Entry, theirs: Entry, field: KeyPath, made_up: Collection[str]) -> None:
    if len(field) > 1:
        ours = ours.setdefault(str(field[0]), {})
        theirs = theirs.get(str(field[0]), {})
    our_key = _key_in(ours, field)
    their_key = _key_in(theirs, field)
    if not their_key:
        ours.pop(our_key, None)
        return
    own = ours.get(our_key)
    value = theirs[their_key]
    if isinstance(own, str) and isinstance(value, str):
        value = _with_own_references(str(field[-1]), own, value, made_up)
    elif field == ("args",) and own:
        value = _with_own_words(own, value, made_up)
    ours[our_key or their_key] = value


def _key_in(parent: Entry, field: KeyPath) -> str:
    """Empty if the parent lacks the field. A meaning has header names in lower case."""
    return next((key for key in parent if field[-1] == key or field == ("headers", key.lower())), "")


def _with_own_words(own: list[str], other: list[str], made_up: Collection[str]) -> list[str]:
    """The other arguments, but with our own words wherever they mean the same."""
    result = list(other)
    for gone, come in mismatches(own, other):
        # Words are paired from both ends, as others may have been added between them.
        for ours, theirs in (*zip(gone, come, strict=False), *zip(gone[::-1], come[::-1], strict=False)):
            # The flag before a word is what marks it as a secret.
            if not compare_meanings({"args": own[: ours + 1][-2:]}, {"args": other[: theirs + 1][-2:]}, made_up):
                result[theirs] = own[ours]
    return result


def _with_own_references(name: str, own: str, other: str, made_up: Collection[str]) -> str:
    """A reference of ours stays where the other text has a secret, or a name that was made up for one."""
    references = [each[0] for each in REFERENCE.finditer(own) if each["name"] not in made_up and each[0] not in other]
    spans = [each.span() for each in REFERENCE.finditer(other) if each["name"] in made_up]
    spans += [(secret.start, secret.end) for secret in secrets_in(other, name)]
    if len(references) != len(spans):
        return other
    return spliced(other, (TextEdit(*span, text) for span, text in zip(sorted(spans), references, strict=True)))
