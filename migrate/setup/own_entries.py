"""The entries that `setup` keeps in Claude Code's state file: pointers, and servers that are the user's alone."""

from collections.abc import Mapping

from migrate.changes.draft import Draft
from migrate.claude.expansion import values_in
from migrate.claude.places import Place, Scope
from migrate.command.pointer import OWN_FIELDS, is_pointer, own_fields, without_our_helper
from migrate.model.edit import Remove, Set
from migrate.model.node import Entry, as_dict


class OwnEntries:
    """Those that stand for the servers of one scope. A template is the server's entry, with its references."""

    def __init__(self, scope: Scope, place: Place, entries: Entry, recorded: Mapping[str, Entry]) -> None:
        self.scope = scope
        self.place = place
        self.entries = {name: as_dict(entry) for name, entry in entries.items()}
        self.templates: dict[str, Entry] = {}
        for name, template in recorded.items():
            self.adopt(name, template)

    def adopt(self, name: str, template: Entry) -> None:
        """An entry that does not fit its template has been edited, and is the user's."""
        entry = self.entries.get(name, {})
        if is_pointer(entry) and self.scope != "project":
            self.templates[name] = template | own_fields(entry)
        elif values_in(without_our_helper(entry), without_our_helper(template)) is not None:
            self.templates[name] = without_our_helper(template)

    def plain_values(self, name: str) -> dict[str, str]:
        """What stands in the entry in place of its template's references. Format 1 of the record kept values so."""
        if name not in self.templates:
            return {}
        return values_in(without_our_helper(self.entries[name]), self.templates[name]) or {}

    def as_templates(self) -> Entry:
        """The entries as a conversion has to see them."""
        return self.entries | self.templates

    def put(self, files: Draft, name: str, entry: Entry | None) -> None:
        old = self.entries.get(name)
        if old and entry and is_pointer(old) and is_pointer(entry):
            # What the user added stays. The server inherits a pointer's `env`.
            entry = entry | {field: value for field, value in old.items() if field not in (*entry, *OWN_FIELDS)}
        if entry == old:
            return
        keys = (*self.place.keys, name)
        edit = Remove(keys) if entry is None else Set(keys, entry)
        # Kept for `undo`, the old text would put the value into the journal.
        files.edit_json(self.place.path, [edit], keep_old=not self.plain_values(name))
