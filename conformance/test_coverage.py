"""A new rule needs a proof here, or a reason why it has none."""

from pathlib import Path

import pytest

from conformance import entry_cases, file_cases
from migrate.rules.registry import rule_names

PROVED_IN = {
    "test_bridges.py": ["bridge"],
    "test_conversions.py": ["machine-path", "newly-expanded"],
    "test_file_rules.py": ["invalid-name"],
    "test_hosts.py": ["subagent-servers", "subagent-variable"],
    "test_launcher.py": ["inline-wrapper", "launcher-file", "unused-launcher"],
    "wine/test_conversions.py": ["unportable-home"],
    "test_restrictions.py": ["ignored-disabled", "blocked-tools"],
}
NOT_ABOUT_LOADING = {
    "the source client, or the merge": ["client-setting", "client-timeout", "nothing-to-launch", "conflict"],
    "what another client can be told": ["cannot-express"],
    "an entry that a program works out": ["computed-entry"],
    "what the GitHub action does": [
        "action-old-input",
        "action-dropped-config",
        "action-quoting",
        "action-tools",
        "action-unread-servers",
    ],
    "what a file gives away, or leaves unfinished": ["literal-secret", "possible-secret", "placeholder"],
    "what the started program does": ["docker-flags", "docker-env", "mangled-switch"],
    "a system other than the author's": ["plugin-shell", "windows-entry"],
    "signing in to a real service": ["client-secret", "editor-sign-in", "hosted-connector", "reserved-variable"],
    "permission prompts": ["auto-approval"],
    "timers; see test_timers.py": ["short-timeout", "misplaced-timer", "ignored-timer", "timer-unit", "sdk-timeout"],
    "a file that migrate cannot open": ["unreadable-file"],
}


@pytest.fixture
def isolated_reference():
    """These tests start nothing, so plain pytest may run them."""


def test_every_rule_is_accounted_for_once():
    listed = [rule for rules in (*PROVED_IN.values(), *NOT_ABOUT_LOADING.values()) for rule in rules]
    assert sorted([*entry_cases.CASES, *file_cases.CASES, *listed]) == rule_names()


def test_the_files_named_above_look_for_their_rules():
    for name, rules in PROVED_IN.items():
        text = (Path(__file__).parent / name).read_text()
        assert [rule for rule in rules if f"[{rule}]" not in text and f'"{rule}"' not in text] == []
