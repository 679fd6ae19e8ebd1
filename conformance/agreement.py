"""Runs `migrate doctor --connect` and `claude mcp list` in the same world, and compares their verdicts."""

import json
import sys

from conformance.outcome import Listing

DOCTOR = (sys.executable, "-m", "migrate", "doctor", "--connect", "--format", "json")
# What `claude mcp list` shows for a server that is not contacted. It leaves out those with None.
LISTED_AS = {
    **dict.fromkeys(["rejected", "denied", "not-listed", "plugins-only", "managed-only", "safe-mode"]),
    "pending": "pending",
    "untrusted": "pending",
    "disabled": "disabled",
    "untrusted-folder": "not checked",
    "not-configured": "not configured",
    "invalid-url": "failed",
    "signed-in": "connected",
}


def predicted(row):
    causes = [problem["cause"] for problem in row["problems"]]
    if row["transport"] is None:
        return None
    if row["connection"] == "not contacted":
        return next(LISTED_AS[cause] for cause in causes if cause in LISTED_AS)
    return "needs" if "needs-sign-in" in causes else row["connection"]


def agreed(world, cwd=".", env=None, prefix=()):
    """Asserts that both give the same statuses and start the same programs; returns the statuses."""
    ours = world.run(*prefix, *DOCTOR, cwd=cwd, env=env)
    theirs = Listing(**vars(world.run(*prefix, "claude", "mcp", "list", cwd=cwd, env=env)))
    verdicts = {row["name"]: predicted(row) for row in json.loads(ours.process.stdout)["servers"]}
    assert {name: verdict for name, verdict in verdicts.items() if verdict} == theirs.statuses, theirs.text
    assert started(ours) == started(theirs)
    print(f"{len(verdicts)} verdicts agree")
    return theirs.statuses


def started(outcome):
    return {(*launch.args, launch.cwd) for launch in outcome.launches}
