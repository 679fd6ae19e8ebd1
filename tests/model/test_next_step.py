from pathlib import Path

from migrate.model.next_step import CommandLine, NextStep, prefixed


def test_a_step_reads_as_a_sentence():
    assert str(prefixed("a: ", NextStep("To see why, run", "migrate doctor"))) == "a: To see why, run: migrate doctor"


def test_a_command_is_repeated_with_other_options():
    command = CommandLine("convert", ["c.json"], {"check": True, "root": Path("app"), "server": ["a", "b"], "pick": 1})
    again = command.with_options(check=False, on_conflict="replace")
    assert str(again) == "migrate convert c.json --root app --server=a --server=b --pick 1 --on-conflict replace"


def test_a_file_is_not_taken_for_a_flag():
    assert str(CommandLine("convert", ["-c.json"], {"write": True})) == "migrate convert --write -- -c.json"
    assert str(CommandLine("convert", ["-"], {"write": True})) == "migrate convert - --write"
