"""Stage 3: the variables that an entry needs."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from migrate.claude import places
from migrate.claude.expansion import VariableUse
from migrate.claude.variables import PLUGIN_VARIABLE, as_stored, steers_claude_code
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.finding import label
from migrate.model.node import as_dict
from migrate.model.server import argv_of
from migrate.model.source import InputError
from migrate.model.text import shown
from migrate.private.names import may_store
from migrate.secrets.names import is_secret_name
from migrate.secrets.values import is_placeholder
from migrate.workspace.choices import CHOICES_FILE


def faults(subject: Subject, descriptions: Mapping[str, str]) -> Iterator[Obstacle]:
    yield from _unset(subject, descriptions)
    yield from _not_for_container(subject, descriptions)
    for name, value in subject.expansion.values.items():
        if is_placeholder(value.removeprefix("Bearer ")) and is_secret_name(name):
            message = f"{name} is set, but to what looks like a placeholder."
            yield Obstacle(
                "will not start", "placeholder", message, "Give it the real value.", subject.position(), False
            )


def _unset(subject: Subject, descriptions: Mapping[str, str]) -> Iterator[Obstacle]:
    scripts = parse(argv_of(subject.entry)).code_fields

    def is_judged_elsewhere(reference: VariableUse) -> bool:
        """By the shell that runs the script, by a bridge that reads the entry's `env`, or as a plugin's own."""
        is_bridged = reference.field[0] == "args" and reference.name in subject.entry["env"]
        if reference.name in subject.private.awaiting_setup:
            return True
        return reference.field in scripts or is_bridged or bool(PLUGIN_VARIABLE.match(f"${{{reference.name}}}"))

    unset = {one.name: one for one in reversed(subject.expansion.unset) if not is_judged_elsewhere(one)}
    for field, name in reversed(unset.values()):
        message = f"{name} is not set, so `{label(field)}` keeps the text `${{{name}}}`."
        if holder := next((one for one in subject.session.settings if name in as_dict(one.data.get("env"))), None):
            limit = "only once you trust this folder" if field[0] == "headers" else "only headers"
            message += f" It is in {shown(holder.path)}, whose `env` feeds {limit}."
        else:
            message += _in_env_file(name, subject)
        message += _described(name, descriptions)
        step = _setting(name, subject)
        is_set_up = subject.definition.scope == "project" or subject.session.pointer_to(subject.definition)
        if is_set_up and may_store(name):
            step += " Or run `migrate setup`, which asks for it."
        obstacle = Obstacle("will not start", "unset-variable", message, step, subject.position(*field))
        if field[0] == "headers" and subject.entry.get("headersHelper"):
            message += " That does no harm if its `headersHelper` supplies the header."
            obstacle = obstacle._replace(message=message, fatal=False, tentative=True)
        yield obstacle


def _not_for_container(subject: Subject, descriptions: Mapping[str, str]) -> Iterator[Obstacle]:
    """Many such variables are optional, so only a credential's absence is an error."""
    launch = unwrapped(subject.entry)
    command = parse(launch.argv)
    if not command.container or launch.env_file or any(step.runner.feeds for step in command.steps):
        return
    given = {*subject.environment, *launch.env, *(word.text.partition("=")[0] for word in command.environment)}
    for word in command.container.values("variable"):
        if (name := word.text).isidentifier() and given.isdisjoint((name, as_stored(name))):
            shown_name = subject.redacted.line(name)
            message = f"{shown_name} is not set, so `-e {shown_name}` hands the container nothing."
            message += _in_env_file(name, subject) + _described(name, descriptions)
            step, position, is_needed = _setting(name, subject), subject.position("args"), is_secret_name(name)
            yield Obstacle("will not start", "unset-variable", message, step, position, is_needed, tentative=is_needed)


def _described(name: str, descriptions: Mapping[str, str]) -> str:
    return f" {CHOICES_FILE} says: {descriptions[name]}" if name in descriptions else ""


def _setting(name: str, subject: Subject) -> str:
    if steers_claude_code(name):
        return f"Claude Code itself acts on {name}, so do not export it. Refer to a variable of your own, and set that."
    settings = shown(places.settings_file("user", subject.directory))
    if os.name == "nt":
        return f"Set each such variable with `setx` and open a new terminal, or set it under `env` in {settings}."
    return f"Export each such variable in the shell that starts Claude Code, or set it under `env` in {settings}."


def _in_env_file(name: str, subject: Subject) -> str:
    paths: list[Path] = [
        folder / file for folder in (subject.directory, subject.root) for file in (".env", ".env.local")
    ]
    for path in paths:
        with suppress(InputError):
            text = subject.session.workspace.files.read(path).text
            if re.search(rf"^[ \t]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=", text, re.MULTILINE):
                return f" It is in {shown(path)}, which Claude Code never reads."
    return ""
