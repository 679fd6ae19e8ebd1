"""`docker run` and its like."""

import re
from collections.abc import Iterator

from migrate.claude.variables import AMBIENT
from migrate.command.model import Step
from migrate.command.parser import command_of
from migrate.model.edit import Set
from migrate.model.finding import Problem, fix
from migrate.model.node import as_dict
from migrate.model.server import Server, argv_field
from migrate.model.text import listed
from migrate.rules.context import Context

# What the engine, its credential helpers and its way to the daemon read.
_ENGINE_VARIABLE = (
    r"(?i)(?:DOCKER|PODMAN|NERDCTL|FINCH|CONTAINERS?|CONTAINERD|BUILDKIT|BUILDX|COMPOSE|COLIMA|LIMA|XDG|SSH|DBUS|MSYS2?"
    r"|REGISTRY_AUTH|STORAGE)_\w+|(?:HTTPS?|NO|ALL)_PROXY|WSLENV|PROGRAMDATA|PROGRAMW6432|COMSPEC|PATHEXT"
)


def _run(server: Server) -> Step | None:
    run = command_of(server).container
    return run if run and run.name in ("docker run", "docker exec") else None


def docker_flags(server: Server, context: Context) -> Iterator[Problem]:
    if not (run := _run(server)):
        return
    argv, verb = server.argv, run.verb.position

    def setting(*flags: str) -> list[int]:
        return [option.position for option in run.given(*flags) if not option.value or option.value.text == "true"]

    if terminals := set(setting("-t", "--tty")):
        args = [word.replace("t", "", 1) if at in terminals else word for at, word in enumerate(argv)]
        args = [word for at, word in enumerate(args) if not (at in terminals and word[1:2] in ("", "-", "="))]
        args[verb + 1 : verb + 1] = [] if setting("-i", "--interactive") else ["-i"]
        message = "`-t` asks for a terminal, and Claude Code gives the container none."
        yield Problem(argv_field(min(terminals)), message, "Use `-i` alone.", fix(Set(("args",), args[1:])))
    elif detached := setting("-d", "--detach"):
        message = "`-d` detaches the container, so Claude Code cannot talk to it."
        yield Problem(argv_field(detached[0]), message, "Use `-i` instead, or connect to the container by URL.")
    elif not setting("-i", "--interactive") and not run.given("-a", "--attach"):
        args = [*argv[1 : verb + 1], "-i", *argv[verb + 1 :]]
        message = "Without `-i` the container's standard input is closed, so the server never hears Claude Code."
        yield Problem(run.verb.field, message, "Add `-i`.", fix(Set(("args",), args)))


def docker_env(server: Server, context: Context) -> Iterator[Problem]:
    env = as_dict(server.entry.get("env"))
    # An env file may list bare names, which the engine then takes from its own environment.
    if not env or not (run := _run(server)) or run.given("--env-file", "--env-host"):
        return
    command = command_of(server)
    passed = {word.text.partition("=")[0] for word in run.values("variable")}
    if not command.target or len(command.steps) > 1 + bool(command.step("cmd")) or any("*" in name for name in passed):
        return
    mentioned = set(re.findall(r"\w+", " ".join(server.argv[command.start :]))) | passed
    if kept := [name for name in env if name not in mentioned and _is_for_server(name)]:
        image = command.target.position
        image -= server.argv[image - 1] == "--"
        args = [*server.argv[1:image], *(word for name in kept for word in ("-e", name)), *server.argv[image:]]
        message = f"`env` reaches only `{run.program.text}` itself, so the container never gets {listed(kept)}."
        remedy = f"Add {listed([f'`-e {name}`' for name in kept])} before the image."
        yield Problem(("env", kept[0]), message, remedy, fix(Set(("args",), args), safe=False), "warning")


def _is_for_server(name: str) -> bool:
    return name.isidentifier() and not AMBIENT.fullmatch(name.upper()) and not re.fullmatch(_ENGINE_VARIABLE, name)
