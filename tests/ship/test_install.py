"""The README's lines, outside the checkout, with the real pipx and uv. These need the package index."""

import os
import shutil
import subprocess
import sys

import pytest

from migrate import __version__
from tests.setup.team import TOKEN, holders, private, program, servers
from tests.support.project import REPOSITORY, Project, Result, posix_only

pytestmark = posix_only


@pytest.fixture
def shell(project, off_path, monkeypatch, tmp_path_factory):
    """Runs a command on a machine that has pipx and uv, and no migrate."""
    from conformance import programs

    off_path()
    for name in ("pipx", "uv"):
        programs.pip_install(name)
    tools = project.path("~/.local/bin")
    tools.mkdir(parents=True)
    for package, name in (("pipx", "pipx"), ("uv", "uv"), ("uv", "uvx")):
        (tools / name).symlink_to(programs.folder(package) / "bin" / name)
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    for name in [name for name in os.environ if name.startswith(("PIPX_", "UV_TOOL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_PYTHON", os.path.realpath(sys.executable))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv"))

    def run(*command, stdin="", code=0):
        done = subprocess.run(command, cwd=project.root, input=stdin, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    project.git("init", "-q")
    return run


def requirement(shell, release, origin):
    if origin == "git":
        return f"git+{release.as_uri()}"
    shutil.rmtree(release / "dist", ignore_errors=True)
    shell("uv", "build", release)  # The wheel is built from the source archive, so that is tested too.
    (wheel,) = release.glob("dist/*.whl")
    return str(wheel)


@pytest.mark.parametrize(
    ("origin", "install", "upgrade", "reinstall"),
    [
        ("git", "pipx install", "pipx upgrade claude-mcp-migrate", "pipx reinstall claude-mcp-migrate"),
        ("wheel", "pipx install", "pipx install --force {}", "pipx reinstall claude-mcp-migrate"),
        ("git", "uv tool install", "uv tool upgrade claude-mcp-migrate", "uv tool install --reinstall {}"),
        ("wheel", "uv tool install", "uv tool install {}", "uv tool upgrade --reinstall claude-mcp-migrate"),
    ],
    ids=["pipx-git", "pipx-wheel", "uv-git", "uv-wheel"],
)
def test_an_install_connects_a_server_and_its_pointer_survives(
    project, shell, release, origin, install, upgrade, reinstall
):
    shell(*install.split(), requirement(shell, release, origin))
    notes = {"command": sys.executable, "args": [str(REPOSITORY / "examples/team/tools/notes.py")]}
    project.write(".cursor/mcp.json", servers(notes=notes | {"env": {"NOTES_TITLE": TOKEN}}))
    assert "connected" in shell("migrate", "setup", "--yes", "--connect").said
    shell("migrate", "explain", "missing-type")
    pointer = private(project)["notes"]
    assert pointer["command"] == str(project.path("~/.local/bin/claude-mcp-migrate"))

    version = release / "migrate/__init__.py"
    version.write_text(version.read_text().replace(__version__, "99.0"))
    Project(release, release).git("commit", "-qam", "Release again")
    newer = requirement(shell, release, origin)
    for command in (upgrade, reinstall):
        shell(*(word.format(newer) for word in command.split()))
        assert "99.0" in shell(pointer["command"], "--version").out
        assert TOKEN in shell(pointer["command"], *pointer["args"], stdin='{"id": 1, "method": "tools/call"}\n').out


@pytest.mark.parametrize("origin", ["git", "wheel"])
@pytest.mark.parametrize("runner", ["uvx --from", "pipx run --spec"])
def test_a_run_without_an_install_converts_and_checks_but_stores_nothing(project, shell, release, runner, origin):
    migrate = [*runner.split(), requirement(shell, release, origin), "migrate"]
    shutil.copy(REPOSITORY / "examples" / "cursor.json", project.root)
    shell(*migrate, "convert", "cursor.json", "--write")
    shell(*migrate, "check", "--strict")
    assert list(project.servers()) == ["docs", "team_notes"]

    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    before = project.snapshot()
    assert "uv tool install" in shell(*migrate, "setup", "--yes", code=2).said
    assert project.snapshot() == before and not private(project)
    assert holders(project, TOKEN) == {".cursor"}
