"""Dashes and quotes as a word processor leaves them."""

import pytest

from tests.support.entry_tables import assert_fixed, assert_left_alone, assert_only_reported, env, http, run


def test_a_runners_flag_is_retyped(project):
    assert_fixed(project, "mangled-switch", run("npx", "\u2013y", "pkg"), run("npx", "-y", "pkg"))


def test_a_servers_flag_is_a_guess(project):
    assert_fixed(project, "mangled-switch", run("demo", "\u2014port=3"), run("demo", "--port=3"), "--unsafe")


def test_a_flag_that_the_runner_does_not_have_gets_no_fix(project):
    assert_only_reported(project, "mangled-switch", "warning", run("npx", "\u2013yq", "pkg"), "typographic dash")


def test_quotes_around_the_command_are_removed(project):
    assert_fixed(project, "stray-whitespace", run("\u201cdemo\u201d"), run("demo"))


@pytest.mark.parametrize(
    ("entry", "severity"),
    [
        (run("\u201cdemo"), "error"),
        (http(headers={"\u201cX-Team": "core"}), "error"),
        (run("demo", "all\u201d"), "warning"),
    ],
)
def test_half_a_pair_of_quotes_has_no_fix(project, entry, severity):
    assert_only_reported(project, "stray-whitespace", severity, entry, "curly quote")


@pytest.mark.parametrize(
    "entry",
    [
        run("demo", "--separator", "\u2014", "\u22125", "a\u2013b", "\u2014 and so on"),
        run("/opt/Bob\u2019s/demo"),
        env(GREETING="Say \u201chello\u201d", QUOTE="\u201c"),
    ],
)
def test_typography_in_text_is_left_alone(project, entry):
    assert_left_alone(project, entry)
