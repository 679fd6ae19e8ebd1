"""Scripts that earlier releases wrote. Users have stored them, so they are still recognised, each by its digest.

`tests/fixtures/launcher/` has their texts.
"""

from typing import NamedTuple

from migrate.command.launcher.launch import Language, Place


class EarlierScript(NamedTuple):
    language: Language
    place: Place
    rooted: bool


SCRIPTS = {
    "bedc15def6ba83c0c4391d82a75c3f5f": EarlierScript("git", "project", rooted=True),
    "992f270f6ff7f49e30256f25c9c62c61": EarlierScript("node", "project", rooted=True),
    "8003e8c73dc9313f42ac2b5ce266c996": EarlierScript("python", "project", rooted=True),
    "241c8bcfe47acc6aed247632ceb93e67": EarlierScript("node", "inline", rooted=False),
    "ec6b481f615cae06eb6661d1ec7734c8": EarlierScript("node", "inline", rooted=True),
    "f4f9e59cba6b6d4f187009e8830406f1": EarlierScript("python", "inline", rooted=False),
    "3ba7b68ad4f15f87cfbaae9d93e9d129": EarlierScript("python", "inline", rooted=True),
}
# The one `.mcp-launcher` that served all three languages.
FIRST_FILE_DIGEST = "e63fb795d7c2d1688acb36fd3580ce3b"


def digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
