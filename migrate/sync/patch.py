"""Carries a change from one form of a server to another, and leaves the rest as it is written."""

from collections.abc import Collection, Iterable

from migrate.claude.variables import REFERENCE
from migrate.command.bridges import Native, native_form
from migrate.command.comparison import unasked
from migrate.convert.copies import Copy
from migrate.model.align import gaps, same
from migrate.model.edit import TextEdit, copied, spliced
from migrate.model.node import Entry, Json, KeyPath, as_dict
from migrate.secrets.detect import secrets_in
from migrate.sync.differences import differing


def patched(actual: Json, old: Json, new: Json, *, as_sets: bool = False) -> Json:
    """`actual`, with the change that leads from `old` to `new`. None stands for a missing value."""
    if same(old, new):
        return actual
    if isinstance(actual, dict) and isinstance(new or old, dict):
        old, new = as_dict(old), as_dict(new)
        keys = [*old, *new]
        changes = {key: patched(actual.get(key), old.get(key), new.get(key), as_sets=as_sets) for key in keys}
        return {key: value for key, value in (actual | changes).items() if value is not None or key not in keys} or None
    if isinstance(actual, list) and as_sets:
        kept = [item for item in actual if item in (new or ()) or item not in (old or ())]
        return kept + [item for item in new or () if item not in kept] or None
    if isinstance(actual, list) and isinstance(old, list) and isinstance(new, list):
        return _patched_words(actual, old, new)
    return new


def _patched_words(actual: list[Json], old: list[Json], new: list[Json]) -> list[Json]:
    has, had, wants = ([*map(repr, words)] for words in (actual, old, new))
    uneven = [(ours, theirs) for ours, theirs in gaps(had, has) if len(ours) != len(theirs)]
    result = list(actual)
    for gone, come in reversed(list(gaps(had, wants))):
        if any(ours.start < gone.stop and gone.start < ours.stop for ours, _ in uneven):
            return new
        shift = sum(len(theirs) - len(ours) for ours, theirs in uneven if ours.stop <= gone.start)
        result[gone.start + shift : gone.stop + shift] = new[come.start : come.stop]
    return result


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
    if not isinstance(native := native_form(plain), Native):
        return plain
    rest = {key: value for key, value in plain.items() if key not in ("command", "args", "env", "cwd", "envFile")}
    return rest | {"type": native.type, "url": native.url, "headers": native.headers}


def _taken(own: Entry, other: Entry, fields: Collection[KeyPath], made_up: Collection[str]) -> Entry:
    result: Entry = copied(own)
    for field in fields:
        holder, source, key = result, other, str(field[0])
        theirs = key
        if field[1:]:
            holder, source = result.setdefault(key, {}), as_dict(other.get(key))
            key, theirs = (_spelling(field, names) for names in (holder, source))
            key = key if key in holder else theirs
        if theirs in source:
            holder[key] = _keeping(field, holder.get(key), source[theirs], made_up)
        else:
            holder.pop(key, None)
    if ("args",) in fields and "command" in own and own["command"] == result.get("command"):
        # A word that means nothing, such as the `-y` of npx, is neither added nor taken away.
        before, after = (unasked([own["command"], *each.get("args", ())])[1:] for each in (own, result))
        result["args"] = patched(own.get("args", []), before, after)
    return {key: value for key, value in result.items() if value} | {"type": result.get("type", "stdio")}


def _spelling(field: KeyPath, names: Iterable[str]) -> str:
    """A meaning has header names in lower case."""
    return next((name for name in names if field[0] == "headers" and name.lower() == field[1]), str(field[1]))


def _keeping(field: KeyPath, own: Json, other: Json, made_up: Collection[str]) -> Json:
    """The other value, but with our own words wherever they mean the same."""
    if isinstance(own, str) and isinstance(other, str):
        return _with_own_references(str(field[-1]), own, other, made_up)
    if field != ("args",) or not own:
        return other
    result = list(other)
    for gone, come in gaps(own, other):
        # From both ends, as words may have been added between them.
        for ours, theirs in (*zip(gone, come, strict=False), *zip(gone[::-1], come[::-1], strict=False)):
            # The flag before a word is what marks it as a secret.
            if not differing({"args": own[: ours + 1][-2:]}, {"args": other[: theirs + 1][-2:]}, made_up):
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
