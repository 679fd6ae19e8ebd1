"""One page for each rule, with an example that the tests run."""

import re
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent
_BLOCK = (
    r"(?ms)^(?P<fence>`{3,})(?P<language>\w*)(?: (?P<role>before|after) (?P<path>\S+))?\n(?P<body>.*?)^(?P=fence)\n"
)


class Page(NamedTuple):
    rule: str
    text: str

    @property
    def summary(self) -> str:
        return " ".join(self.text.partition("\n\n")[0].split())

    def files(self, role: str) -> dict[str, str]:
        return {block["path"]: block["body"] for block in re.finditer(_BLOCK, self.text) if block["role"] == role}

    @property
    def command(self) -> str:
        """The command line of the example."""
        for block in re.finditer(_BLOCK, self.text):
            if block["language"] == "console":
                return block["body"].partition("\n")[0].removeprefix("$ ")
        return "migrate check"

    def rendered(self) -> str:
        """For a terminal: each example is indented, and has no fences."""

        def render(block: re.Match[str]) -> str:
            title = ""
            if block["role"]:
                title = f"{block['role'].title()}, `{block['path']}`:\n\n"
            return title + "".join(f"    {line}\n" for line in block["body"].splitlines())

        return re.sub(_BLOCK, render, self.text)


def page(rule: str) -> Page:
    return Page(rule, (_FOLDER / f"{rule}.md").read_text("utf-8"))
