"""What Claude Code starts before `fix --write`, it starts the same afterwards.

COMPOSED_SEEDS=100-159 runs other seeds, with 40 entries for each.
"""

import os
import re

import pytest

from conformance import readings
from conformance.compositions import FOLDERS, SHELL, Composer, furnish, may_become

FIRST, LAST = map(int, os.environ.get("COMPOSED_SEEDS", "0-3").split("-"))
ENTRIES = 40 if "COMPOSED_SEEDS" in os.environ else 16
# Where the file lies, whether git tracks it, and the options of `fix`.
SETTINGS = [(".", False, ()), ("core", False, ()), (".", False, ("--paths", "portable")), ("core", True, ())]
# Shells and package managers note here how they were called, and Claude Code names each run.
BOOKKEEPING = re.compile(r"_|SHLVL|OLDPWD|PWD|npm_lifecycle_script|CLAUDE_CODE_(\w*SESSION_IDS?|CHILD_NOTES_DIR)")


def started(world, top):
    run = world.mcp_list(top, SHELL)
    launches = {launch.env.get("ENTRY"): launch for launch in run.launches}
    return {name: launches[name] for name, status in run.statuses.items() if status == "connected"}


def started_in(entry):
    return entry | {"command": "env", "args": ["-C", entry["cwd"], entry["command"], *entry["args"]]}


def values(launch):
    """Each argument and variable, as the name that it goes under and its value."""
    for index, (previous, word) in enumerate(zip(["", *launch.args], launch.args, strict=False)):
        flag, equals, value = word.partition("=")
        yield ((index, flag), (flag, value)) if equals and flag.startswith("--") else (index, (previous, word))
    yield from ((name, (name, value)) for name, value in launch.env.items() if not BOOKKEEPING.fullmatch(name))


def meanings(launch, words):
    received = dict(value for _, value in values(launch))
    words = [word for word in words if word.name in received]
    return readings.meanings(words, received, launch.cwd, launch.env.get("PROGRAM", "/installed/recorder"))


def harm(before, after, words, home, root):
    if after is None:
        return "it no longer connects"
    if before.cwd != after.cwd:
        return f"it starts in {after.cwd}, not {before.cwd}"
    old, new = dict(values(before)), dict(values(after))
    if old.keys() != new.keys():
        return f"it gains or loses {old.keys() ^ new.keys()}"
    if (meant := meanings(before, words)) != meanings(after, words):
        return f"its words lead to {meanings(after, words)}, not {meant}"
    others = [key for key in old if old[key][0] not in meant]
    return [(old[key], new[key]) for key in others if new[key][1] not in may_become(*old[key], before.cwd, home, root)]


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_a_working_entry_works_the_same(world, seed):
    top, is_tracked, options = SETTINGS[seed % len(SETTINGS)]
    furnish(world, top)
    composer = Composer(seed)
    entries = {f"e{number}": composer.entry(f"e{number}") for number in range(ENTRIES)}
    path = world.write(f"{top}/.mcp.json", {"mcpServers": entries})
    world.approve(top)
    if is_tracked:
        world.git_init()
        world.git_commit()
    world.migrate("fix", "--write", *options, str(path))
    fixed = world.read(path)["mcpServers"]
    rewritten = [name for name in entries if fixed[name] != entries[name]]

    world.write(path, {"mcpServers": {name: entries[name] for name in rewritten}})
    before = started(world, top)
    assert len(before) > len(rewritten) / 2
    changed = {name: fixed[name] for name in before}
    world.write(path, {"mcpServers": changed})
    after = started(world, top)
    # Where `cwd` is now carried out, the measure is the old entry, started there.
    moved = {
        name: entries[name] for name in changed if entries[name].get("cwd") in FOLDERS[1:] and "cwd" not in fixed[name]
    }
    if moved:
        world.write(path, {"mcpServers": {name: started_in(entry) for name, entry in moved.items()}})
        before |= started(world, top)
    print(f"seed {seed}: {len(entries)} entries, {len(rewritten)} rewritten, {len(changed)} of those had worked")
    words = composer.read_elsewhere
    harms = {name: harm(before[name], after.get(name), words[name], world.home, path.parent) for name in changed}
    if report := [f"{entries[name]}\n{fixed[name]}\n  {found}" for name, found in harms.items() if found]:
        pytest.fail("\n\n".join(report), pytrace=False)
