"""Takes fields from one copy of a server into another, which keeps its own words where they mean the same."""

from collections.abc import Collection

from migrate.claude.variables import REFERENCE
from migrate.command.bridges import NativeEntry, native_form
from migrate.command.comparison import without_npx_yes
from migrate.command.launcher.launch import Launch
from migrate.convert.copies import Copy, compare_meanings
from migrate.model.compare import mismatches, patched
from migrate.model.edit import TextEdit, copied, spliced
from migrate.model.node import Entry, Json, KeyPath
from migrate.secrets.detect import secrets_in


def followed(own: Copy, other: Copy, fields: Collection[KeyPath]) -> Entry:
    """One copy's plain server, with these fields of another's meaning."""
    ours, theirs = own.spelled_out, other.spelled_out
    remote = [field for field in fields if field[0] in ("type", "url", "headers")]
    if remote == [("url",)] and own.meaning.get("url") in ours.get("args", ()):
        # A bridge that could not be replaced stays, for it may be what finds the transport.
        args = [other.meaning["url"] if word == own.meaning["url"] else word for word in ours["args"]]
        theirs, fields = theirs | {"args": args}, [("args",) if field in remote else field for field in fields]
    elif remote:
        ours, theirs = _unbridged(ours), _unbridged(theirs)
    if ("cwd",) in fields and ours.get("cwd") == theirs.get("cwd"):
        fields = [*fields, ("command",), ("args",)]  # The directory is in the arguments, as for `uv --directory`.
    return _taken(ours, theirs, fields, [*own.item.made_up, *other.item.made_up])


def _unbridged(plain: Entry) -> Entry:
    if not isinstance(native := native_form(plain), NativeEntry):
        return plain
    rest = {key: value for key, value in plain.items() if key not in ("command", "args", "env", "cwd", "envFile")}
    return rest | {"type": native.type, "url": native.url, "headers": native.headers}


def _taken(own: Entry, other: Entry, fields: Collection[KeyPath], made_up: Collection[str]) -> Entry:
    result: Entry = copied(own)
    for field in fields:
        ours, theirs = result, other
        if len(field) > 1:
            ours, theirs = result.setdefault(str(field[0]), {}), other.get(str(field[0]), {})
        our_key, their_key = _key_in(ours, field), _key_in(theirs, field)
        if their_key:
            ours[our_key or their_key] = _keeping(field, ours.get(our_key), theirs[their_key], made_up)
        else:
            ours.pop(our_key, None)
    if ("args",) in fields and "command" in own and own["command"] == result.get("command"):
        # A word that means nothing, such as the `-y` of npx, is neither added nor taken away.
        before, after = (without_npx_yes([own["command"], *each.get("args", ())])[1:] for each in (own, result))
        result["args"] = patched(own.get("args", []), before, after)
    return {key: value for key, value in result.items() if value} | {"type": result.get("type", "stdio")}


def _key_in(holder: Entry, field: KeyPath) -> str:
    """Empty if it lacks the field. A meaning has header names in lower case."""
    return next((key for key in holder if field[-1] == key or field == ("headers", key.lower())), "")


def _keeping(field: KeyPath, own: Json, other: Json, made_up: Collection[str]) -> Json:
    """The other value, but with our own words wherever they mean the same."""
    if isinstance(own, str) and isinstance(other, str):
        return _with_own_references(str(field[-1]), own, other, made_up)
    if field != ("args",) or not own:
        return other
    result = list(other)
    for gone, come in mismatches(own, other):
        # From both ends, as words may have been added between them.
        for ours, theirs in (*zip(gone, come, strict=False), *zip(gone[::-1], come[::-1], strict=False)):
            # The flag before a word is what marks it as a secret.
            if not compare_meanings({"args": own[: ours + 1][-2:]}, {"args": other[: theirs + 1][-2:]}, made_up):
                result[theirs] = own[ours]
    return result


def _with_own_references(name: str, own: str, other: str, made_up: Collection[str]) -> str:
    """A reference of ours stays where the other text has a secret, or a name that was made up for one."""
    references = [found[0] for found in REFERENCE.finditer(own) if found["name"] not in made_up]
    spans = [found.span() for found in REFERENCE.finditer(other) if found["name"] in made_up]
    spans += [(secret.start, secret.end) for secret in secrets_in(other, name)]
    references = [reference for reference in references if reference not in other]
    if len(references) != len(spans):
        return other
    return spliced(other, (TextEdit(*span, text) for span, text in zip(sorted(spans), references, strict=True)))


def launch_in(plain: Entry) -> Launch:
    argv = [plain["command"], *plain.get("args", ())]
    return Launch(argv, plain.get("env", {}), plain.get("cwd"), plain.get("envFile"))
