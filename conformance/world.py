"""A scratch home and project in which Claude Code runs against recording servers."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conformance import network, reference, stdio_recorder
from conformance.loopback import Server
from conformance.outcome import Launch, Listing, Outcome, Session
from conformance.remote_recorder import RemoteRecorder
from conformance.stub_api import StubApi

Env = dict[str, str]


class World:
    """Relative paths, `cwd` included, start at the project root."""

    def __init__(self, base: Path, remote: Server, api: Server) -> None:
        self.base = base.resolve()
        self.remote = remote
        self.api = api
        self.home = self.base / "home"
        self.root = self.base / "project"
        self.bin = self.base / "bin"
        self.launch_records = self.base / "launches"
        for folder in (self.home, self.root, self.bin, self.launch_records, self.base / "tmp"):
            folder.mkdir(parents=True)
        self.state_file = self.home / ".claude.json"
        self.user_settings = self.home / ".claude" / "settings.json"
        self.recorder = self.bin / "recorder"
        self.write(self.recorder, f"#!{sys.executable} -IS\n{Path(stdio_recorder.__file__).read_text()}").chmod(0o755)
        self.env = {
            "PATH": f"{self.bin}{os.pathsep}/usr/bin{os.pathsep}/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.base / "tmp"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        # `claude -p` gives its servers two seconds, which is too little on a busy machine.
        self.session_env = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000"}
        if os.name == "nt":
            self._fit_for_windows()
        else:
            (self.bin / "claude").symlink_to(reference.binary())

    def _fit_for_windows(self) -> None:
        """`recorder` is a .cmd shim, as npm writes them, and HOME is not set."""
        self.write(self.bin / "recorder.cmd", f'@"{sys.executable}" -IS "%~dp0recorder" %*\r\n')
        self.env = dict(os.environ) | self.env
        del self.env["HOME"]
        self.env |= {
            "PATH": f"{self.bin};{os.environ['PATH']}",
            "USERPROFILE": str(self.home),
            "APPDATA": str(self.home / "AppData" / "Roaming"),
            "LOCALAPPDATA": str(self.home / "AppData" / "Local"),
        }

    def write(self, path: str | Path, content: object) -> Path:
        """Write bytes or text as they are, and anything else as JSON."""
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return target

    def read(self, path: str | Path) -> Any:
        return json.loads((self.root / path).read_bytes())

    def merge(self, path: str | Path, values: dict[str, Any]) -> None:
        """Add to a JSON file, keeping what it holds at every depth."""
        self.write(path, merged(self.read(path) if (self.root / path).exists() else {}, values))

    def servers(self, entries: dict[str, Any]) -> None:
        self.write(".mcp.json", {"mcpServers": entries})

    def stdio(self, *args: str, **fields: object) -> dict[str, Any]:
        return {"command": str(self.recorder), "args": list(args), **fields}

    def http(self, path: str = "/mcp", **fields: object) -> dict[str, Any]:
        return {"type": "http", "url": self.remote.url(path), **fields}

    def git_init(self) -> None:
        self.run("git", "init", "--quiet").process.check_returncode()

    def git_commit(self) -> None:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.test")
        self.run("git", "add", "--all").process.check_returncode()
        self.run("git", *author, "commit", "--allow-empty", "--message=test").process.check_returncode()

    def trust(self, directory: str | Path = ".") -> None:
        self.merge(
            self.state_file, {"projects": {(self.root / directory).as_posix(): {"hasTrustDialogAccepted": True}}}
        )

    def approve(self, directory: str | Path = ".") -> None:
        self.trust(directory)
        self.merge(self.user_settings, {"enableAllProjectMcpServers": True})

    def run(self, *command: str, cwd: str | Path = ".", env: Env | None = None) -> Outcome:
        """Run any command here, with the reference copy as `claude`. The outcome holds this run's records only."""
        if not network.is_loopback_only():
            raise RuntimeError("Claude Code must not reach the network: use conformance/run")
        shutil.rmtree(self.launch_records)
        self.launch_records.mkdir()
        self.remote.requests.clear()
        self.api.requests.clear()
        (self.root / cwd).mkdir(parents=True, exist_ok=True)
        # Files, because Claude Code exits before a long output has drained through a pipe.
        streams = self.base / "stdout", self.base / "stderr"
        with streams[0].open("wb") as out, streams[1].open("wb") as err:
            place = {"cwd": self.root / cwd, "env": self.env | (env or {})}
            code = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, timeout=120, **place)
        process = subprocess.CompletedProcess(command, code, *(stream.read_text("utf-8") for stream in streams))
        launches = [Launch(**self.read(record)) for record in sorted(self.launch_records.iterdir())]
        return Outcome(process, launches, list(self.remote.requests))

    def migrate(self, *args: str, cwd: str | Path = ".", env: Env | None = None) -> Outcome:
        outcome = self.run(sys.executable, "-m", "migrate", *args, cwd=cwd, env=env)
        assert outcome.process.returncode in (0, 1) and "Traceback" not in outcome.text, outcome.text
        return outcome

    def findings(self, *args: str) -> list[dict[str, Any]]:
        return list(json.loads(self.migrate("check", "--format", "json", *args).process.stdout)["findings"])

    def claude(self, *args: str, cwd: str | Path = ".", env: Env | None = None) -> Outcome:
        return self.run(str(reference.binary()), *args, cwd=cwd, env=env)

    def mcp_list(self, cwd: str | Path = ".", env: Env | None = None) -> Listing:
        return Listing(**vars(self.claude("mcp", "list", cwd=cwd, env=env)))

    def add_json(self, name: str, entry: object, scope: str = "local", cwd: str | Path = ".") -> Outcome:
        return self.claude("mcp", "add-json", "--scope", scope, "--", name, json.dumps(entry), cwd=cwd)

    def session(self, *options: str, cwd: str | Path = ".", env: Env | None = None) -> Session:
        """One turn of `claude -p` against the stub API."""
        api = {"ANTHROPIC_BASE_URL": self.api.url(), "ANTHROPIC_API_KEY": "placeholder"}
        args = ("-p", "hi", "--output-format", "stream-json", "--verbose", *options)
        return Session(**vars(self.claude(*args, cwd=cwd, env=api | self.session_env | (env or {}))))


@contextmanager
def opened(base: Path) -> Iterator[World]:
    with Server(RemoteRecorder) as remote, Server(StubApi) as api:
        yield World(base, remote, api)


def merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new
