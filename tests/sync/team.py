"""A team's files as plain data: what people do to them by hand, and how their branches are merged.

Nothing here uses migrate's own readers or writers. A server is known by its package, whatever it is called.
"""

import json
import subprocess
import tomllib

LOCK, SETTINGS = ".migrate.lock", ".claude/settings.json"
FILES = {
    "claude-code": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "opencode": ("opencode.json", "mcp"),
}
CANNOT_RESTRICT = ("cursor", "vscode")


def load(files, path):
    text = files.get(path, "")
    return tomllib.loads(text) if path.endswith(".toml") else json.loads(text or "{}")


def dump(path, data):
    if not path.endswith(".toml"):
        return json.dumps(data, indent=2) + "\n"
    lines = []
    for name, entry in data.get("mcp_servers", {}).items():
        lines += ["", f"[mcp_servers.{name}]"]
        for key, value in entry.items():
            lines.append(f"{key} = " + json.dumps(value).replace('":', '" ='))
    return "\n".join(lines) + "\n"


class ClientFile:
    """Where one client keeps each part of a server."""

    def __init__(self, files, client):
        self.files, self.client = files, client
        self.path, container = FILES[client]
        self.data = load(files, self.path)
        self.table = self.data.setdefault(container, {})
        self.settings = load(files, SETTINGS) if client == "claude-code" else self.data
        self.env = "environment" if client == "opencode" else "env"

    def save(self):
        self.files[self.path] = dump(self.path, self.data)
        if self.client == "claude-code" and self.settings:
            self.files[SETTINGS] = dump(SETTINGS, self.settings)

    def _off_list(self):
        if self.client == "gemini":
            return self.settings.setdefault("mcp", {}).setdefault("excluded", [])
        return self.settings.setdefault("disabledMcpjsonServers", [])

    def _deny_list(self, name):
        """The list that holds a server's blocked tools, and what each item starts with."""
        if self.client == "claude-code":
            return self.settings.setdefault("permissions", {}).setdefault("deny", []), f"mcp__{name}__"
        key = "disabled_tools" if self.client == "codex" else "excludeTools"
        return self.table[name].setdefault(key, []), ""

    def is_off(self, name):
        if self.client in ("claude-code", "gemini"):
            return name in self._off_list()
        return self.table[name].get("enabled") is False

    def denied(self, name):
        if self.client == "opencode":
            items, prefix = self.data.get("tools", {}), f"{name}_"
        else:
            items, prefix = self._deny_list(name)
        return tuple(sorted(item.removeprefix(prefix) for item in items if item.startswith(prefix)))

    def servers(self):
        found = {}
        for name, entry in self.table.items():
            package, version = (entry.get("args") or entry["command"])[-1].split("@")
            assert package not in found, f"{self.path} has {package} twice"
            state = {"name": name, "version": version, "mode": entry[self.env]["LOG_LEVEL"]}
            found[package] = state | {"off": self.is_off(name), "denied": self.denied(name)}
        return found

    def add(self, package, state):
        self.table[state["name"]] = {"command": "npx"}
        if self.client == "opencode":
            self.table[state["name"]] = {"type": "local"}
        for field in ("version", "mode"):
            self.change(package, state["name"], field, state[field])

    def change(self, package, name, field, value):
        entry = self.table[name]
        if field == "name":
            members = [(value if key == name else key, item) for key, item in self.table.items()]
            self.table.clear()
            self.table.update(members)
        elif field == "version" and self.client == "opencode":
            entry["command"] = ["npx", f"{package}@{value}"]
        elif field == "version":
            entry["args"] = [f"{package}@{value}"]
        elif field == "mode":
            entry[self.env] = {"LOG_LEVEL": value}
        elif field == "off" and self.client in ("claude-code", "gemini"):
            names = self._off_list()
            names[:] = [each for each in names if each != name] + [name] * value
        elif field == "off":
            entry["enabled"] = not value
        elif self.client == "opencode":
            kept = {key: False for key in self.data.get("tools", {}) if not key.startswith(f"{name}_")}
            self.data["tools"] = kept | {f"{name}_{tool}": False for tool in value}
        else:
            items, prefix = self._deny_list(name)
            items[:] = [item for item in items if not item.startswith(prefix)] + [prefix + tool for tool in value]


def merged_data(base, ours, theirs, key=""):
    """As a person settles a merge: both sides' changes, the incoming one where they clash, and no edit deleted."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if key in ("deny", "disabledMcpjsonServers", "excluded"):
        base, ours, theirs = base or [], ours or [], theirs or []
        return [item for item in dict.fromkeys(ours + theirs) if item not in base or (item in ours and item in theirs)]
    if key in ("tools", "permissions", "mcp"):
        ours, theirs = ours or {}, theirs or {}
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return ours if theirs is None else theirs
    members = {key: merged_data((base or {}).get(key), ours.get(key), theirs.get(key), key) for key in ours | theirs}
    return {key: value for key, value in members.items() if value is not None}


class Folder:
    """A project with no repository. Git merges only the text of the lock."""

    def __init__(self, project, clients):
        self.project = project
        self.configs = [SETTINGS, *(FILES[client][0] for client in clients)]
        self.paths = [*self.configs, LOCK, ".gitattributes"]

    def put(self, files):
        for name in self.paths:
            if name in files:
                self.project.write(name, files[name])
            else:
                self.project.path(name).unlink(missing_ok=True)

    def get(self):
        paths = {name: self.project.path(name) for name in self.paths}
        return {name: path.read_text() for name, path in paths.items() if path.exists()}

    def commit(self, files):
        return dict(files)

    def check_out(self, commit):
        return dict(commit)

    def merge(self, base, ours, theirs, how):
        """Returns the files, with `theirs` merged, squashed or picked into `ours`, which is checked out."""
        files = ours | theirs | self._merged_lock(base, ours, theirs, how)
        for path in self.configs:
            if path in files:
                files[path] = dump(path, merged_data(*(load(each, path) for each in (base, ours, theirs))))
        files.pop("commit", None)
        return files

    def _merged_lock(self, base, ours, theirs, how):
        texts = [each.get(LOCK, "") for each in (ours, base, theirs)]
        if texts[1] in (texts[0], texts[2]):
            return {LOCK: texts[2] if texts[0] == texts[1] else texts[0]}
        paths = [self.project.write(f"~/{number}", text) for number, text in enumerate(texts)]
        done = subprocess.run(
            ["git", "merge-file", "--union", "-p", *paths], capture_output=True, text=True, check=True
        )
        return {LOCK: done.stdout}


class Repository(Folder):
    """The same with real commits, in which git merges the lock as the project's own attributes tell it to."""

    def __init__(self, project, clients):
        super().__init__(project, clients)
        project.git("init", "-q")

    def commit(self, files):
        self.put(files)
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", "change", "--allow-empty")
        return files | {"commit": self.project.git("rev-parse", "HEAD").stdout.strip()}

    def check_out(self, commit):
        self.project.git("checkout", "-qf", commit["commit"])
        return self.get()

    def _merged_lock(self, base, ours, theirs, how):
        command = {"merge": ["merge", "--no-commit", "--no-ff"], "squash": ["merge", "--squash"]}
        try:
            self.project.git(*command.get(how, ["cherry-pick", "-n"]), theirs["commit"])
        except subprocess.CalledProcessError:
            unmerged = self.project.git("diff", "--name-only", "--diff-filter=U").stdout.split()
            assert unmerged and set(unmerged) <= set(self.configs), unmerged
        return {name: text for name, text in self.get().items() if name == LOCK}
