"""Seeded inputs and the properties that must hold for them. The tests run a few; scripts/fuzz.py runs many."""

import json

from migrate.model.compare import difference
from migrate.model.edit import TextEdit, spliced
from migrate.model.source import STDIN, InputError, Source
from migrate.syntax import jsonc
from migrate.syntax.brackets import BracketEditor, comment_removal

TEXTS = [
    "",
    "a",
    "b",
    "c",
    "a b",
    "//",
    "/* x */",
    "#",
    '"',
    "\\",
    ",",
    "}",
    "\u00e9",
    "\U0001f600",
    "\ud800",
    "\n",
    "\u2028",
]
SCALARS = [*TEXTS, 0, -1, 1, 10**20, 1.5, 1e-9, True, False, None]
SPACES = ["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n "]
COMMENTS = ["/* , */", "/**/", '// "x": ]\n', "// ,\r\n", "/*\n*/"]
DEBRIS = [*'{}[]",:\\/*-+.e0\0 \n\r', "/*", "*/", "//", "\\u", "\\ud8", "true", "NaN", "\ufeff", "1" * 5000, "[" * 200]


def value(random, depth=3):
    kind = random.random() if depth else 1
    size = random.randrange(5)
    if kind < 0.35:
        return {random.choice(TEXTS): value(random, depth - 1) for _ in range(size)}
    return [value(random, depth - 1) for _ in range(size)] if kind < 0.6 else random.choice(SCALARS)


def spelled(random, data, loose):
    """`data` as JSON with odd spacing and, if `loose`, comments and trailing commas."""

    def gap():
        return random.choice(SPACES) + (random.choice(COMMENTS) if loose and random.random() < 0.12 else "")

    if not isinstance(data, dict | list):
        return json.dumps(data, ensure_ascii=random.random() < 0.5 or "\ud800" in str(data))
    items = data.items() if isinstance(data, dict) else ((None, item) for item in data)
    members = [
        gap() + ("" if key is None else f"{json.dumps(key)}{gap()}:{gap()}") + spelled(random, item, loose) + gap()
        for key, item in items
    ]
    inside = ",".join(members) + ("," if members and loose and random.random() < 0.2 else "") + gap()
    return f"{{{inside}}}" if isinstance(data, dict) else f"[{inside}]"


def damaged(random, text):
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice(["", *DEBRIS]) + text[at + random.choice([0, 0, 1, 3, len(text)]) :]
    return text


def changed(random, data):
    if not isinstance(data, dict | list) or random.random() < 0.05:
        return value(random, 2) if random.random() < 0.3 else data
    items = list(data.items()) if isinstance(data, dict) else [(None, item) for item in data]
    items = [(key, changed(random, item)) for key, item in items if random.random() > 0.2]
    while random.random() < 0.3:
        items.insert(random.randrange(len(items) + 1), (random.choice(TEXTS) + "new", value(random, 2)))
    return dict(items) if isinstance(data, dict) else [item for _, item in items]


def parse(text):
    return jsonc.parse(Source(STDIN, text))


def canonical(data):
    return json.dumps(data, sort_keys=True)


def parser_agrees_with_json(random):
    text = spelled(random, value(random), loose=False)
    document = parse(text)
    assert repr(document.root.data) == repr(json.loads(text)), text
    assert all(repr(json.loads(text[node.start : node.end])) == repr(node.data) for node in document.root.walk()), text


def parser_raises_only_its_own_error(random):
    text = damaged(random, spelled(random, value(random), loose=random.random() < 0.5))
    try:
        strict = [json.loads(text, parse_constant=int)]
    except (ValueError, RecursionError):
        strict = []
    try:
        document = parse(text)
    except InputError as error:
        assert 0 <= error.offset <= len(text) and not strict, text
        return
    if not (document.comments or document.trailing_commas or not text.strip()):
        assert repr([document.root.data]) == repr(strict), text


def cleaning_gives_strict_json(random):
    data = value(random)
    text = spelled(random, data, loose=True)
    bare = spliced(text, (comment_removal(text, *span) for span in parse(text).comments))
    strict = spliced(bare, (TextEdit(comma, comma + 1, "") for comma in parse(bare).trailing_commas))
    assert repr(json.loads(strict)) == repr(data), text


def editor_writes_what_was_meant(random):
    data, loose = value(random), random.random() < 0.5
    document = parse(spelled(random, data, loose))
    wanted = changed(random, data)
    text = BracketEditor(document.source).apply(difference(document.root, wanted))
    assert canonical(parse(text).root.data if loose else json.loads(text)) == canonical(wanted), (
        document.source.text,
        text,
    )


def editor_keeps_bytes_outside_the_edit(random):
    data = {"before": value(random), "edited": {"kept": 1, "x": value(random)}, "after": value(random)}
    document = parse(old := spelled(random, data, loose=True))
    wanted = data | {"edited": {"kept": 1, random.choice("xy"): changed(random, data["edited"]["x"])}}
    node = document.root.find("edited")
    new = BracketEditor(document.source).apply(difference(document.root, wanted))
    assert new.startswith(old[: node.start + 1]) and new.endswith(old[node.end - 1 :]), (old, new)


PROPERTIES = [
    parser_agrees_with_json,
    parser_raises_only_its_own_error,
    cleaning_gives_strict_json,
    editor_writes_what_was_meant,
    editor_keeps_bytes_outside_the_edit,
]
