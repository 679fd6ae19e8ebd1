"""Installs Wine and the Windows programs under .cache/windows/. A part is built again only when its recipe changes."""

import io
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

from conformance import reference
from conformance.programs import FROM_PYPI, npm_install
from conformance.wine import sandbox
from conformance.wine.sandbox import CLAUDE_PACKAGE, DEBIAN, PACKAGES, PROGRAMS, REPOSITORY

SUITE = "trixie"  # It has Wine 10. Claude Code does not start under Debian 12's Wine 8.
FROM_CONDA = ["python=3.12", "nodejs=22"]
# pip judges markers by the system that it runs on, so it leaves out what only Windows needs.
ONLY_ON_WINDOWS = ["colorama==0.4.6", "pywin32==311", "pywin32-ctypes==0.2.3"]
FOR_TESTS = ["anthropic", "fastjsonschema", "pexpect", "pre-commit", "pytest", "pytest-xdist", f"uv=={FROM_PYPI['uv']}"]


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"conformance/windows: {command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def build(folder: Path, recipe: object, steps: Callable[[], object]) -> None:
    stamp = folder.with_name(f"{folder.name}.recipe")
    if folder.exists() and stamp.exists() and stamp.read_text() == repr(recipe):
        return
    print(f"conformance/windows: installing {folder.relative_to(DEBIAN.parent)}", flush=True)
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    steps()
    stamp.write_text(repr(recipe))


def debian() -> None:
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", "debootstrap", "debian-archive-keyring")
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise SystemExit("conformance/windows: apt's sources name no Debian mirror.")
    # debootstrap mounts /proc and /sys in its target; a namespace keeps them from outliving a failure.
    run("unshare", "--mount", "debootstrap", "--variant=minbase", SUITE, DEBIAN.resolve(), mirrors[0])
    shutil.copy("/etc/hosts", DEBIAN / "etc")
    install = [
        "apt-get",
        "install",
        "-qq",
        "--yes",
        "--no-install-recommends",
        "-o",
        "Dpkg::Options::=--force-unsafe-io",
    ]
    run("chroot", DEBIAN, *install, "wine", "wine64")
    run("chroot", DEBIAN, "apt-get", "clean")


def programs() -> None:
    source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", "--yes", "--quiet", "--prefix", PROGRAMS.resolve(), *source, *FROM_CONDA)
    # The checkout stands in for an installed wheel.
    (PROGRAMS / "Lib/site-packages/checkout.pth").write_text(
        "C:\\repository\nimport site; site.addsitedir(r'C:\\packages')\n"
    )


def script() -> None:
    """What an installer makes of our entry point: pip's launcher, the path of Python, and a zipped script."""
    launcher = (resources.files("pip._vendor.distlib") / "t64.exe").read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("__main__.py", "from migrate.__main__ import run\nrun()\n")
    path = PROGRAMS / "Scripts" / "claude-mcp-migrate.exe"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(launcher + b"#!C:\\programs\\python.exe\n" + archive.getvalue())


def packages(names: list[str]) -> None:
    wheels = ["--platform", "win_amd64", "--python-version", "3.12", "--only-binary", ":all:", "--no-compile"]
    pins = ["--constraint", REPOSITORY / "constraints.txt"]
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", PACKAGES, *wheels, *pins, *names)


def windows_programs() -> None:
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    names = [*project["dependencies"], *FOR_TESTS, *ONLY_ON_WINDOWS]
    build(PROGRAMS, FROM_CONDA, programs)
    script()
    build(PACKAGES, (names, (REPOSITORY / "constraints.txt").read_text()), lambda: packages(names))
    claude = sandbox.claude_prefix()
    build(claude, CLAUDE_PACKAGE, lambda: npm_install(CLAUDE_PACKAGE, reference.version(), claude, "--force"))


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(build, DEBIAN, SUITE, debian), pool.submit(windows_programs)]:
            job.result()
    build(DEBIAN / "prefix", SUITE, lambda: run(*sandbox.command("wineboot", "--init")))
