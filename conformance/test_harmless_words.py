"""A server's own words lead to the same places after `fix`, and after `convert` from a subdirectory too.

This is test_harmless.py without a start of Claude Code for each entry, so that it can run many. The real programs run
each distinct command once, without the server's words, which shows the directory and the script that it ends in.

WORD_SEEDS=100-119 runs other seeds, with 5,000 entries for each.
"""

import json
import os
import subprocess
from functools import cache

import pytest

from conformance import readings
from conformance.compositions import SHELL, Composer, furnish
from migrate.command.launcher.launch import HOME, ROOT
from migrate.command.launcher.wrappers import unwrapped

FIRST, LAST = map(int, os.environ.get("WORD_SEEDS", "0-0").split("-"))
ENTRIES, COMMANDS = (5000, 25) if "WORD_SEEDS" in os.environ else (300, 10)


class Bench:
    def __init__(self, world):
        self.world = world
        self.start = cache(self._start)

    def _start(self, argv, directory):
        """The directory, the script and what else the server's runners read; None if it does not start."""
        try:
            launches = self.world.run(*argv, cwd=directory, env=SHELL).launches
        except (OSError, subprocess.TimeoutExpired):
            return None
        if not launches:
            return None
        env = launches[0].env
        return launches[0].cwd, env.get("PROGRAM", str(self.world.recorder)), env.get("HOOK"), env.get("FROM_FILE")

    def outcome(self, entry, words, directory):
        """All that matters to the server when Claude Code starts in `directory`."""
        launch = unwrapped(entry)

        def filled(text):
            return text.replace(ROOT, str(self.world.root)).replace(HOME, str(self.world.home))

        argv = list(map(filled, launch.argv))
        received = {name: filled(value) for name, value in launch.env.items()}
        for word in reversed(words):
            if word.name.startswith("-"):
                last = argv.pop()
                received[word.name] = last.partition("=")[2] if last.startswith(f"{word.name}=") else last
                if not last.startswith(f"{word.name}="):
                    assert argv.pop() == word.name
        started = self.start(tuple(argv), filled(launch.cwd or (ROOT if launch.rooted else directory)))
        if not started:
            return None
        cwd, program, *read = started
        return program, read, readings.meanings(words, received, cwd, program)


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_each_word_leads_to_the_same_place(world, seed):
    furnish(world, ".")
    composer, bench = Composer(seed), Bench(world)
    commands = []
    while len(commands) < COMMANDS:
        argv, names_its_script = composer.command()
        if bench.start(tuple(argv), "."):
            commands.append((argv, names_its_script))
    entries, words = {}, {}
    for name in (f"e{number}" for number in range(ENTRIES)):
        argv, names_its_script = composer.random.choice(commands)
        words[name] = composer.own_words(names_its_script)
        args, env = composer.spelled([word[:2] for word in words[name]])
        entries[name] = {"command": argv[0], "args": [*argv[1:], *args], "env": env}

    source = world.write(".cursor/mcp.json", {"mcpServers": entries})
    printed = world.migrate("convert", "--format", "json", "--secrets", "keep").process.stdout
    converted = json.loads(printed)["mcpServers"]
    source.rename(world.root / ".mcp.json")
    world.migrate("fix", "--write", ".mcp.json")
    fixed = world.read(".mcp.json")["mcpServers"]

    harms = {"fix": [], "convert": []}
    for name, entry in entries.items():
        before = bench.outcome(entry, words[name], ".")
        for command, result, directory in (("fix", fixed[name], "."), ("convert", converted[name], "sub")):
            if (after := bench.outcome(result, words[name], directory)) != before:
                harms[command].append(f"{command}: {entry}\n{result}\n  {before}\n  {after}")
    rewritten = sum(fixed[name] != entries[name] for name in entries)
    print(f"seed {seed}: {ENTRIES} entries, {rewritten} fixed;", {each: len(found) for each, found in harms.items()})
    assert rewritten
    if report := harms["fix"][:5] + harms["convert"][:5]:
        pytest.fail("\n\n".join(report), pytrace=False)
