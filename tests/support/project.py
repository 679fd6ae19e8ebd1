"""The `project` fixture: a scratch home and project in which tests run the command line."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from tests.support.spelling import in_any_spelling

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "tests" / "fixtures"
SCRIPTS = sysconfig.get_path("scripts")


posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell, signals or file modes")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return in_any_spelling(json.loads(self.out))

    @property
    def said(self):
        """Both streams, with line wrapping undone."""
        return in_any_spelling(" ".join((self.out + self.err).split()))


class Project:
    def __init__(self, root, home):
        self.root = root
        self.home = home

    def path(self, name):
        name = str(name)
        return self.home / name[2:] if name.startswith("~/") else self.root / name

    def write(self, name, content):
        """Bytes and text are written as they are, anything else as JSON."""
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2) + "\n"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def copy(self, folder):
        shutil.copytree(folder, self.root, dirs_exist_ok=True)

    def text(self, name):
        return in_any_spelling(self.path(name).read_bytes().decode())

    def read(self, name):
        return in_any_spelling(json.loads(self.path(name).read_bytes()))

    def servers(self, name=".mcp.json"):
        return self.read(name)["mcpServers"]

    def snapshot(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        names = {path.relative_to(self.root).as_posix(): path for path in files}
        return {name: path.read_bytes() for name, path in names.items() if not name.startswith(".git/")}

    def git(self, *args):
        if not shutil.which("git"):
            pytest.skip("needs git")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *args], cwd=self.root, check=True, capture_output=True, text=True)

    def track(self):
        self.git("init", "-q")
        self.git("add", "-A")

    def run(self, *args, stdin="", cwd="."):
        """Runs `migrate` in this process, which is many times quicker than `spawn`."""
        from migrate.cli.main import main

        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        streams = [io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="") for content in (data, b"", b"")]
        with (
            contextlib.chdir(self.path(cwd)),
            mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]),
            mock.patch.object(sys, "argv", ["migrate", *map(str, args)]),
            pytest.raises(SystemExit) as stop,
        ):
            main()
        for stream in streams[1:]:
            stream.seek(0)
        return Result(stop.value.code or 0, streams[1].read(), streams[2].read())

    def spawn_unprivileged(self, *args):
        """As a process that file permissions apply to, even where the tests run as root."""
        if os.name == "nt" or not (os.geteuid() or shutil.which("setpriv")):
            pytest.skip("needs POSIX file permissions")
        return self.spawn(*args, prefix=[] if os.geteuid() else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"])

    def spawn(self, *args, cwd=".", prefix=(), **options):
        command = [*prefix, sys.executable, "-m", "migrate", *map(str, args)]
        done = subprocess.run(command, cwd=self.path(cwd), capture_output=True, text=True, timeout=120, **options)
        return Result(done.returncode, done.stdout, done.stderr)

    def findings(self, *args):
        return self.run("check", "--format", "json", *args).json["findings"]

    def rules(self, *args):
        return [finding["rule"] for finding in self.findings(*args)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    root, home = tmp_path.resolve() / "project", tmp_path.resolve() / "home"
    root.mkdir()
    home.mkdir()
    inherited = ("CLAUDE", "MCP_", "MAX_MCP", "XDG_", "GIT_", "WSL", "CODEX_", "COPILOT_", "APPDATA", "LOCALAPPDATA")
    for name in list(os.environ):
        if name.startswith(inherited) or name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(home))
    # No test may reach the machine's own keychain.
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    # On Windows a test is skipped at the point where it needs one of these.
    for name, feature in {"symlink": "symbolic links", "mkfifo": "named pipes"}.items() if os.name == "nt" else ():
        monkeypatch.setattr(os, name, lambda *_, why=f"needs POSIX {feature}", **__: pytest.skip(why), raising=False)
    return Project(root, home)


@pytest.fixture
def installed(monkeypatch):
    """Puts our programs on PATH."""
    monkeypatch.setenv("PATH", SCRIPTS, prepend=os.pathsep)


@pytest.fixture
def off_path(installed, monkeypatch):
    """Takes our programs off PATH when it is called."""
    others = [folder for folder in os.get_exec_path() if not shutil.which("claude-mcp-migrate", path=folder)]
    return lambda: monkeypatch.setenv("PATH", os.pathsep.join(others))
