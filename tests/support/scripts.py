"""Scripts under a 30 s hook, for the tests of `sdk-timeout`."""

import json

import jsonschema

from tests.support.project import REPOSITORY

TIMEOUTS_SCHEMA = json.loads((REPOSITORY / "schemas/timeouts.schema.json").read_bytes())
SETTINGS = ".claude/settings.json"
RUNNERS = {"py": "python3", "go": "go run", "java": "java", "cs": "dotnet run", "rb": "ruby", "php": "php"}


def hooks(command="python3 ask.py", event="UserPromptSubmit", **fields):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **fields}]}]}}


def hooked(project, name, text, **fields):
    project.write(SETTINGS, hooks(f"{RUNNERS.get(name.rpartition('.')[2], 'node')} hooks/{name}", **fields))
    return project.write(f"hooks/{name}", text)


def versions(script):
    """A script holds [[before|after]] wherever the fix changes it."""
    before = after = ""
    for piece in script.split("]]"):
        same, _, change = piece.partition("[[")
        old, _, new = change.partition("|")
        before, after = before + same + old, after + same + new
    return before, after


def overruns(project, *args):
    return project.findings("--select", "sdk-timeout", *args)


def timeouts_json(result):
    """The output of `timeouts --format json`, which has to fit its schema."""
    jsonschema.Draft202012Validator(TIMEOUTS_SCHEMA).validate(result.json)
    return result.json


def waits(project):
    """What `timeouts` says of each hook's scripts."""
    return [hook["script"] for hook in timeouts_json(project.run("timeouts", "--format", "json"))["hooks"]]
