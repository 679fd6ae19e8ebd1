"""The MCP registry's `server.json`, which describes ways to run a server rather than one command.

Each package and each remote is one way. npm runs by `npx -y`, PyPI by `uvx`, OCI by `docker run -i --rm` and NuGet by
`dnx`. A required or secret value becomes a variable. An optional one takes its default, or is left out and named.
"""

import re

from migrate.claude.entries import folded
from migrate.command.parser import parse
from migrate.convert.inputs.candidates import Candidate, InputPage
from migrate.model.node import Entry, Json, Node, as_dict, as_dicts
from migrate.model.rule_name import NOTHING_TO_LAUNCH
from migrate.model.source import InputError

# For each registry: the programs that run its packages, the usual one first; and their option for another index.
_RUNNERS = {
    "npm": (("npx", "bunx"), "--registry"),
    "pypi": (("uvx",), "--index-url"),
    "oci": (("docker", "podman"), ""),
    "nuget": (("dnx",), "--source"),
}
_PUBLIC = re.compile(r"https://(?:[\w-]+\.)?(?:npmjs\.org|pypi\.org|nuget\.org)(?:/|$)")
_UNNAMED = "argument"
_SWITCH_KEYS = {"type", "name"}  # An option that says any more about itself takes a value.
_USUAL_OPTIONS = {"npm": ("-y", "--yes"), "nuget": ("-y", "--yes"), "oci": ("run", "-i", "--interactive", "--rm")}


def server_json_candidates(page: InputPage, root: Node) -> list[Candidate]:
    """Each package and remote of a `server.json`, or of those that the registry's API wraps. Other files have none."""
    nodes = [root]
    many = root.find("servers")
    if many and isinstance(many.data, list):
        nodes = list(many.children)
    candidates: list[Candidate] = []
    for node in nodes:
        description = node.find("server") or node
        if _is_description(as_dict(description.data)):
            candidates += _candidates(page, description)
    return candidates


def _is_description(data: Entry) -> bool:
    if not isinstance(data.get("name"), str):
        return False
    ways = as_dicts(data.get("packages")) + as_dicts(data.get("remotes"))
    return any(ways) or "server.schema.json" in str(data.get("$schema"))


def _candidates(page: InputPage, description: Node) -> list[Candidate]:
    owner, _, name = description.data["name"].rpartition("/")
    if owner and name in ("mcp", "server", "mcp-server"):
        name = owner.rpartition(".")[2]
    candidates = []
    if packages := description.find("packages"):
        candidates += [_EntryBuilder(page, node, name).package() for node in packages.children]
    if remotes := description.find("remotes"):
        candidates += [_EntryBuilder(page, node, name).remote() for node in remotes.children]
    if not candidates:
        message = "Expected `packages` or `remotes`, which say how to run the server."
        raise InputError(page.source, description.start, message)
    return candidates


def _fields(data: Json) -> Entry:
    """Keys in lower case and without `_`, as earlier revisions of the format spelled them in snake case."""
    return {folded(key): value for key, value in as_dict(data).items()}


def _text(value: Json) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


class _EntryBuilder:
    """One package or remote while it becomes an entry."""

    def __init__(self, page: InputPage, node: Node, name: str) -> None:
        self.page = page
        self.offset = node.start
        self.name = name
        self.fields = _fields(node.data)
        self.inputs: list[Entry] = []  # What the user has to supply, as VS Code would declare it.
        self.settings: dict[str, str] = {}  # What the file calls each of those.
        self.left_out: list[str] = []  # Optional settings that have no value.

    def remote(self) -> Candidate:
        return self._noting_left_out(self._candidate("remote", self._remote_entry(self.fields)))

    def package(self) -> Candidate:
        registry = str(self.fields.get("registrytype") or self.fields.get("registryname"))
        registry = registry.strip().lower().replace("docker", "oci")
        package = self.fields.get("identifier") or self.fields.get("name")
        can_run = bool(package) and registry in _RUNNERS
        transport = _fields(self.fields.get("transport"))
        listens = transport.get("type", "stdio") != "stdio"
        if listens:
            entry = self._remote_entry(transport)
        elif can_run:
            entry = self._package_entry(registry, str(package))
        else:
            entry = {"command": registry}

        candidate = self._candidate(f"{registry} package", entry)
        if not can_run:
            remedy = "Install it, and add its command."
            if registry == "mcpb":
                remedy = "Download the bundle, and convert that file."
            message = f"No program runs this {registry} package without installing it."
            candidate.say(message, remedy, "error", NOTHING_TO_LAUNCH)
            return candidate
        if listens:
            message = "This package serves over HTTP, and Claude Code only connects to it."
            candidate.say(message, "Start it yourself, as its own instructions say.")
        return self._noting_left_out(candidate)

    def _candidate(self, kind: str, entry: Entry) -> Candidate:
        entry = {key: value for key, value in entry.items() if value}
        config = {"mcpServers": {self.name: entry}, "inputs": self.inputs}
        candidate = self.page.candidate(kind, self.offset, "generic", config)
        dialect = candidate.reading.dialect
        prompts = {key: prompt._replace(setting=self.settings[key]) for key, prompt in dialect.prompts.items()}
        return candidate._replace(reading=candidate.reading._replace(dialect=dialect._replace(prompts=prompts)))

    def _noting_left_out(self, candidate: Candidate) -> Candidate:
        if self.left_out:
            message = f"These optional settings have no value, and are left out: {', '.join(self.left_out)}."
            candidate.say(message, "Add those that you need.")
        return candidate

    def _remote_entry(self, remote: Entry) -> Entry:
        transport = remote.get("type") or remote.get("transporttype")
        if transport != "sse":
            transport = "http"
        variables = self._settings() | as_dict(remote.get("variables"))
        url = self._fill_in(str(remote.get("url") or ""), variables, {})
        return {"type": transport, "url": url, "headers": self._named_values(remote.get("headers"))}

    def _settings(self) -> Entry:
        """A package's URL may name its arguments and variables. The user starts it with those, so a default holds."""
        settings = {}
        for key in ("runtimearguments", "packagearguments", "environmentvariables"):
            for item in map(_fields, as_dicts(self.fields.get(key))):
                name = str(item.get("name"))
                fixed = {"value": item.get("value", item.get("default"))}
                for spelling in (name, name.lstrip("-"), str(item.get("valuehint"))):
                    settings[spelling] = item | fixed
        return settings

    def _package_entry(self, registry: str, package: str) -> Entry:
        programs, index_option = _RUNNERS[registry]
        command = self.fields.get("runtimehint")
        if command not in programs:
            command = programs[0]
        options = self._arguments(self.fields.get("runtimearguments"), _USUAL_OPTIONS.get(registry, ()))
        arguments = self._arguments(self.fields.get("packagearguments"))
        env = self._named_values(self.fields.get("environmentvariables"))
        index = str(self.fields.get("registrybaseurl") or "")
        if index_option and index and not _PUBLIC.match(index):
            options += [index_option, index]
        version = self.fields.get("version")
        if registry == "oci":
            package = _image(package, index, version)
        elif version and "--from" not in options:
            package += f"@{version}"
        args = _runner_arguments(registry, command, options, package, env)
        if registry == "nuget" and arguments:
            args.append("--")
        return {"command": command, "args": args + arguments, "env": env}

    def _arguments(self, items: Json, usual: tuple[str, ...] = ()) -> list[str]:
        """Leaves out the `usual` words, which the runner gets anyway, unless one is the value of an option."""
        words: list[str] = []
        for item in map(_fields, as_dicts(items)):
            if item.get("type") == "named" and item.get("name"):
                given = self._option(item, str(item["name"]))
            else:
                given = self._argument(item, str(item.get("valuehint") or item.get("name") or _UNNAMED))
            if len(given) == 1 and given[0] in usual and (given[0].startswith("-") or not words):
                continue
            words += given
        return words

    def _option(self, item: Entry, flag: str) -> list[str]:
        if item.get("format") == "boolean" and "variables" not in item:
            value = item.get("value", item.get("default", item.get("isrequired")))
            if _text(value) == "true":
                return [flag]
        elif _SWITCH_KEYS.issuperset(item) or item.get("value") == "":
            return [flag]
        elif flag.endswith("="):
            return [flag + value for value in self._argument(item, flag)]
        elif argument := self._argument(item, flag):
            return [flag, *argument]
        return []

    def _argument(self, item: Entry, name: str) -> list[str]:
        if item.get("issecret") and not item.get("isrequired") and "value" not in item:
            self.left_out.append(name)  # An empty argument is not the same as none.
            return []
        value = self._value(item, name)
        if value is None:
            return []
        return [value]

    def _named_values(self, items: Json) -> dict[str, str]:
        values = {}
        for item in map(_fields, as_dicts(items)):
            name = item.get("name")
            if not isinstance(name, str):
                continue
            if name.lower() == "authorization" and not (item.get("isrequired") or item.get("value")):
                self.left_out.append(name)  # An empty Authorization header would switch signing in off.
                continue
            value = self._value(item, name)
            if value is not None:
                values[name] = value
        return values

    def _value(self, item: Entry, name: str) -> str | None:
        """The value, or a reference to an input. None for a setting that is optional, with nothing to go on."""
        if item.get("value") is not None:
            return self._fill_in(_text(item["value"]), item.get("variables"), item)
        default = None
        if item.get("default") is not None:
            default = _text(item["default"])
        description = str(item.get("description") or name)
        is_secret = bool(item.get("issecret"))
        if not item.get("isrequired"):
            if not is_secret:
                if default is None:
                    self.left_out.append(name)
                return default
            description += " (optional)"
        identifier = re.sub(r"\W+", "-", f"{self.name}-{name}")
        prompt = {"description": description, "password": is_secret, "default": default, "options": item.get("choices")}
        self.settings[identifier] = "An argument" if name == _UNNAMED else f"`{name}`"
        self.inputs.append({"id": identifier, **prompt})
        return f"${{input:{identifier}}}"

    def _fill_in(self, template: str, variables: Json, setting: Entry) -> str:
        """Replaces each `{placeholder}` in the value of `setting`, which is empty for a URL."""

        def value(placeholder: re.Match[str]) -> str:
            declared = as_dict(variables).get(placeholder[1])
            if declared is not None:
                item = _fields(declared)
            elif setting.get("issecret") or not setting:
                # Publishers often leave a secret's one placeholder undeclared, and describe it on the setting.
                item = setting | {"value": None}
            else:
                return placeholder[0]
            return str(self._value(item | {"isrequired": True}, placeholder[1]))

        return re.sub(r"(?<!\$)\{([\w.-]+)\}", value, template)


def _image(name: str, index: str, version: Json) -> str:
    host = index.partition("://")[2].strip("/")
    if not name.startswith(host):
        name = f"{host}/{name}"
    has_tag = re.search(r"[:@]", name.rpartition("/")[2])
    if version and not has_tag:
        name += f":{version}"
    return name


def _runner_arguments(registry: str, command: str, options: list[str], package: str, env: dict[str, str]) -> list[str]:
    """The words between the runner's name and the server's own arguments."""
    if registry == "nuget":
        return [package, "--yes", *options]
    usual = []
    if registry == "npm":
        usual = ["-y"]
    elif registry == "oci":
        usual = ["run", "-i", "--rm"]
        for name in env:
            usual += ["-e", name]
    # Some publishers name the package among the runner's options too, there without its version.
    if named := parse([command, *usual, *options]).target:
        if not package.startswith(named.text):
            return usual + options
        del options[named.position - 1 - len(usual)]
    return [*usual, *options, package]
