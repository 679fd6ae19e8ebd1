"""Writes a timeout and a number of retries into a script, leaving all else as it is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from migrate.budgets.reader import SdkOptions, Setting
from migrate.model.edit import Splice, TextEdit
from migrate.model.source import Source
from migrate.syntax.brackets import BracketEditor, Items

# For each setting, its new value and the form of the whole option, such as `13.0` and `timeout={}`.
Changes = Mapping[Setting, tuple[str, str]]


class _OptionEditor(BracketEditor):
    def members(self, items: Items, margin: str | None) -> list[str]:
        return [text for _, text in items]


def can_write(setting: Setting, form: str) -> bool:
    place, code = setting.place, setting.place.code
    if not re.search(code.language.fix_needs, code.text):
        return False
    if setting.written:
        return bool(re.match(code.language.replaceable, setting.written.data))
    has_room = place.brackets and not any("<<" in last.data for last in place.brackets.children[-1:])  # A heredoc.
    return bool(form and not place.unread and (has_room or _first_options(place, "")))


def edits_for(changes: Changes) -> dict[Source, list[TextEdit]]:
    """Each of the settings has passed `can_write`."""
    edits: dict[Source, list[TextEdit]] = defaultdict(list)
    added: dict[SdkOptions, dict[str, str]] = defaultdict(dict)
    for setting, (value, form) in changes.items():
        if not (written := setting.written):
            added[setting.place][form] = form.format(value)
            continue
        if setting.is_shorthand:
            value = form.format(value)
        edits[setting.place.code.source].append(TextEdit(written.start, written.end, value))
    for place, options in added.items():
        edits[place.code.source] += _additions(place, list(options.values()))
    return edits


def _first_options(place: SdkOptions, options: str) -> TextEdit | None:
    for pattern, replacement in place.code.language.write_first.items():
        if found := re.compile(pattern).match(place.code.text, place.end):
            return TextEdit(found.start(), found.end(), found.expand(replacement).replace("OPTIONS", options))
    return None


def _additions(place: SdkOptions, options: list[str]) -> Iterable[TextEdit]:
    language, source = place.code.language, place.code.source
    separator = "" if options[0].startswith(".") else ", "
    if edit := _first_options(place, separator.join(options)):
        return [edit]
    brackets = place.brackets
    assert brackets
    if language.only_requests_take_timeout and source.text[brackets.start] == "(":
        options = [f"request_options: {{{', '.join(options)}}}"]
    items = [(None, option) for option in options]
    return _OptionEditor(source).text_edits(Splice(brackets, frozenset(), {len(brackets.children): items}))
