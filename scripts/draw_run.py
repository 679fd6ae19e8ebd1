"""Draws docs/run.svg from a real run on a terminal. A test fails when it is out of date."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from html import escape
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = REPOSITORY / "docs" / "run.svg"
ARGUMENTS = ["setup", "--yes"]
LINE_HEIGHT = 18
STYLES = {
    "1": 'font-weight="bold" fill="#fff"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#7ee787"',
    "33": 'fill="#e3b341"',
    "36": 'fill="#79c0ff"',
}


def terminal_output() -> str:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        shutil.copytree(REPOSITORY / "examples" / "team", home / "app")
        env = {"HOME": str(home), "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
        env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        subprocess.run(["git", "init", "--quiet"], cwd=home / "app", env=env, check=True)
        subprocess.run(["git", "add", "."], cwd=home / "app", env=env, check=True)
        ours, theirs = pty.openpty()
        command = [sys.executable, "-m", "migrate", *ARGUMENTS]
        with subprocess.Popen(command, cwd=home / "app", env=env, stdout=theirs, stderr=theirs):
            os.close(theirs)
            output = b""
            with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
                while chunk := os.read(ours, 65536):
                    output += chunk
        os.close(ours)
        return output.decode().replace(str(home), "/home/you")


def picture() -> str:
    lines = [f"\x1b[1m$ migrate {' '.join(ARGUMENTS)}\x1b[0m", *terminal_output().splitlines()]
    rows = "".join(
        f'<text x="16" y="{LINE_HEIGHT * row + 28}" xml:space="preserve">{painted(line)}</text>\n'
        for row, line in enumerate(lines)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{LINE_HEIGHT * len(lines) + 28}" fill="#c9d1d9" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="13">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{rows}</svg>\n'
    )


def painted(line: str) -> str:
    return re.sub(
        r"\x1b\[(\d+)m(.*?)\x1b\[0m", lambda run: f"<tspan {STYLES[run[1]]}>{run[2]}</tspan>", escape(line, quote=False)
    )


if __name__ == "__main__":
    TARGET.write_text(picture(), "utf-8")
