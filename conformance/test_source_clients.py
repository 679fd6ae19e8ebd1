"""The promise, end to end: a server gets from Claude Code what it got from the real client, or the user is told."""

import re

import pytest

from conformance.comparing import CONTROL, compare
from conformance.source_cases import SHELL, TOKEN

WAS_TEXT = "on as text; in Claude Code the server gets a value"
HAD_NO_EFFECT = "so it had no effect there"
NO_ALLOW_LIST = "Claude Code has no allow list"
ONLY_ADJUSTS = "only adjusts a server that"
TO_SET = "- UNSET: "

# For each server that differs: what does, and the words that `convert` says of that server.
IN_ALL_THREE = {
    "editor": ("args", WAS_TEXT),
    "tilde": ("args $NOTES", WAS_TEXT),
    "oneline": ("started", "Split it into `command` and `args`"),
    "envfile": ("$FROM_FILE", HAD_NO_EFFECT),
    "allowed": ("started", NO_ALLOW_LIST),
}
IN_OPENCODE = {
    "unsetarg": ("args", TO_SET),
    "unsetenv": ("$COPY", TO_SET),
    "braces": ("args", WAS_TEXT),
    "tilde": ("args", WAS_TEXT),
}
REPORTED = {
    "codex": IN_ALL_THREE
    | {
        "braces": ("args $COPY", WAS_TEXT),
        "default": ("args", WAS_TEXT),
        "emptydefault": ("args", WAS_TEXT),
        "forwarded": ("$MY_API_TOKEN", WAS_TEXT),
        "foreignoff": ("started", HAD_NO_EFFECT),
        "foreignheaders": ("x-team:", HAD_NO_EFFECT),
        "headerunset": ("x-team:", TO_SET),
        "userblocked": ("$FROM", "also gives this server `env.FROM`"),
        "adjusted": ("args", ONLY_ADJUSTS),
    },
    "gemini": IN_ALL_THREE
    | {
        "emptydefault": ("args", "- EMPTY (optional): "),
        "unsetarg": ("args", TO_SET),
        "unsetenv": ("$COPY", TO_SET),
        "price": ("$PHRASE", "on as text. If it means a variable"),
        "loader": ("$NODE_OPTIONS $PYTHONPATH", "refuses to set"),
        "dotenv": ("args", "reads FROM_DOTENV from"),
        "foreignoff": ("started", HAD_NO_EFFECT),
        "foreignenabled": ("started", HAD_NO_EFFECT),
    },
    "opencode": IN_OPENCODE
    | {
        "foreignenv": ("$COPY", HAD_NO_EFFECT),
        "excepted": ("started", NO_ALLOW_LIST),
        "woken": ("started", ONLY_ADJUSTS),
    },
    "opencode 2": IN_OPENCODE,
    "copilot": IN_ALL_THREE
    | {
        "unsetarg": ("args", TO_SET),
        "scriptincwd": ("started", "a wrapper that changes directory"),
        "barename": ("$COPY", "the value of the variable TEAM"),
    },
}
# What concerns every server, and is said once: the shell's variables that a server did not get, and the words.
WITHHELD = {"codex": set(SHELL), "gemini": {"MY_API_TOKEN", "NPM_TOKEN"}}
SAID_ONCE = {
    "codex": ["gives it your whole environment", "left out a header whose variable is unset"],
    "gemini": ["gives it your whole environment", "the variables in .gemini/.env", "used a default for an empty one"],
    "opencode": ["made an unset variable empty"],
    "opencode 2": ["made an unset variable empty"],
}


@pytest.mark.parametrize("client", REPORTED)
def test_every_difference_is_reported(world, client):
    comparison = compare(world, client)
    differing = {name: found for name in comparison.before if (found := comparison.differences(name))}
    print(f"\n{client}: {len(comparison.before)} servers, {len(differing)} differ")

    assert comparison.before[CONTROL]["tools"] and len(comparison.before) >= 15
    expected = {name: set(fields.split()) for name, (fields, _) in REPORTED[client].items()}
    assert {name: set(found) for name, found in differing.items()} == expected, differing
    lines = "".join(comparison.said).splitlines()
    for name, (_, words) in REPORTED[client].items():
        assert any(words in line and re.search(rf"\b{name}\b", line) for line in lines), (name, comparison.said)

    before, after = comparison.before[CONTROL], comparison.after[CONTROL]
    assert {name for name in SHELL if before.get(f"${name}") != after[f"${name}"]} == WITHHELD.get(client, set())
    assert [words for words in SAID_ONCE.get(client, ()) if comparison.said[0].count(words) != 1] == []
    assert TOKEN not in "".join(comparison.said) + (world.root / ".mcp.json").read_text()
