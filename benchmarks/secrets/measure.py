"""Counts the secrets that get out, and the look-alikes that are moved, through the command line.

Usage: python benchmarks/secrets/measure.py [held_out | tuning | FILE] [SEED]
A file lists {"secret", "value", "entry"} objects.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from benchmarks.secrets import held_out, tuning
from tests.support.project import Project

SETS = {"held_out": held_out, "tuning": tuning}


def cases(origin, seed):
    if origin not in SETS:
        return [(case["secret"], case["value"], case["entry"]) for case in json.loads(Path(origin).read_text())]
    chance = Random(int(seed))
    drawn = [
        (is_secret, draw(chance), json.dumps(entry))
        for is_secret, rows in ((True, SETS[origin].SECRETS), (False, SETS[origin].LOOK_ALIKES))
        for entry, draw in rows
    ]
    return [
        (is_secret, value, json.loads(text.replace("@@", json.dumps(value)[1:-1], 1)))
        for is_secret, value, text in drawn
    ]


def shows(text, value, entry):
    """Any ten characters of a secret count, unless the rest of its entry has them too."""
    spelled = json.dumps(value, ensure_ascii=False)[1:-1]
    rest = json.dumps(entry, ensure_ascii=False).replace(spelled, "")
    pieces = [each[at : at + 10] for each in (value, spelled) for at in range(max(len(each) - 9, 1))]
    return any(piece in text and piece not in rest for piece in pieces)


def look_alike_verdict(project, entry):
    """It is moved if anything in its entry is."""
    project.write("cursor.json", {"mcpServers": {"demo": entry}})
    command = ("convert", "cursor.json", "--format", "json")
    return "left alone" if project.run(*command).out == project.run(*command, "--secrets", "keep").out else "moved"


def secret_verdict(project, value, entry):
    project.write("cursor.json", {"mcpServers": {"demo": entry}})
    shared = "".join(project.run("convert", "cursor.json", "--format", form).said for form in ("json", "add-json"))
    printed = project.run("convert", "cursor.json").said + project.run("convert", "cursor.json", "--write").said
    shared += project.text(".mcp.json") if project.path(".mcp.json").exists() else ""
    printed += project.run("undo").said
    # On one line and with a comment, so that the whole entry is in the diff.
    project.write(".mcp.json", json.dumps({"mcpServers": {"demo": entry}}) + " // note")
    printed += "".join(project.run("check", "--format", form).said for form in ("text", "json", "github", "sarif"))
    printed += project.run("fix").said + project.run("fix", "--unsafe").said
    project.write(".mcp.json", {"mcpServers": {"demo": entry}})
    printed += project.run("doctor").said + project.run("doctor", "--format", "json").said
    if shows(shared, value, entry):
        return "shared"
    return "printed" if shows(printed, value, entry) else "kept out"


def main(origin="held_out", seed=1):
    counts = {True: Counter(), False: Counter()}
    for is_secret, value, entry in cases(origin, seed):
        with tempfile.TemporaryDirectory() as folder:
            project = Project(Path(folder, "project").resolve(), Path(folder, "home").resolve())
            project.root.mkdir()
            os.environ.update(
                dict.fromkeys(
                    ("HOME", "USERPROFILE", "XDG_STATE_HOME", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR"), str(project.home)
                )
            )
            result = secret_verdict(project, value, entry) if is_secret else look_alike_verdict(project, entry)
        counts[is_secret][result] += 1
        if result not in ("kept out", "left alone"):
            print(f"{result}: {json.dumps(entry)[:200]}")
    for is_secret, name in ((True, "secrets"), (False, "look-alikes")):
        total = counts[is_secret].total()
        print(
            f"{total} {name}:",
            ", ".join(f"{n} {result} ({n / total:.1%})" for result, n in counts[is_secret].most_common()),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
