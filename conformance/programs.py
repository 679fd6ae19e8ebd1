"""The other real programs that the suite runs. Run this module to install them under .cache/."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".cache"
FROM_NPM = {
    "pnpm": "10.34.10",
    "mcp-remote": "0.15.1",
    "supergateway": "4.0.0",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@opencode/cli": "2.2.5",
    "@github/copilot": "1.0.102",
}
NPM_ARCHITECTURE = {"x86_64": "x64", "AMD64": "x64", "aarch64": "arm64", "arm64": "arm64"}[platform.machine()]
NPM_PROGRAMS = {
    "@openai/codex": "node_modules/.bin/codex",
    "@google/gemini-cli": "node_modules/.bin/gemini",
    "opencode-ai": f"node_modules/opencode-linux-{NPM_ARCHITECTURE}/bin/opencode",
    "@opencode/cli": f"node_modules/@opencode/cli-linux-{NPM_ARCHITECTURE}/bin/opencode",
    "@github/copilot": f"node_modules/@github/copilot-linux-{NPM_ARCHITECTURE}/copilot",
}
FROM_PYPI = {"mcp-proxy": "0.13.0", "uv": "0.13.15", "pipx": "1.18.4"}
POWERSHELL = CACHE / "powershell"


def npm_install(package: str, version: str, prefix: Path, *more: str) -> None:
    options = ["--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", *options, *more, f"{package}@{version}"], check=True)


def folder(name: str) -> Path:
    return CACHE / name / (FROM_NPM | FROM_PYPI)[name]


def executable(name: str) -> Path:
    return folder(name) / (NPM_PROGRAMS.get(name, f"node_modules/.bin/{name}") if name in FROM_NPM else f"bin/{name}")


def powershell() -> str | None:
    return shutil.which("pwsh") or shutil.which("pwsh", path=POWERSHELL / "bin")


def pip_install(name: str) -> None:
    """The tests of our own install call this too, perhaps from several processes at once."""
    import fcntl

    folder(name).mkdir(parents=True, exist_ok=True)
    with (folder(name) / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not executable(name).exists():
            subprocess.run([sys.executable, "-m", "venv", folder(name).resolve()], check=True)
            subprocess.run([folder(name) / "bin" / "pip", "install", "-q", f"{name}=={FROM_PYPI[name]}"], check=True)


def install() -> None:
    for name, version in FROM_NPM.items():
        if not executable(name).exists():
            npm_install(name, version, folder(name))
    for name in FROM_PYPI:
        pip_install(name)
    if not powershell() and shutil.which("micromamba"):
        options = ["--yes", "--quiet", "--prefix", str(POWERSHELL), "--override-channels", "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", *options, "powershell"], check=True)


if __name__ == "__main__":
    install()
