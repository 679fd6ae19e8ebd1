"""The local servers that a state file keeps under another key than the one that Claude Code uses here."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.claude import places
from migrate.claude.approval import confirmed_key
from migrate.doctor.stranded.spot import Intent, Spot
from migrate.model.text import shown
from migrate.workspace.session import Session


def spots(session: Session) -> Iterator[Spot]:
    workspace, own = session.workspace, confirmed_key(session.directory)
    mistaken = (workspace.home / places.STATE_FILE, places.config_dir() / places.STATE_FILE)
    for path in dict.fromkeys((places.state_file(), *mistaken)):
        document = workspace.files.json(path)
        for holder in workspace.holders(document)[1:] if document else ():
            key = holder.keys[1]
            intent, relation = _relation(key, own, session.directory, workspace.home)
            why = f"In {shown(path)} it is under the project `{key}`, {relation}. Here the project is `{own}`."
            if path != places.state_file():
                intent = min(intent, Intent.LIKELY)
                why = f"It is a local server in {shown(path)}, and Claude Code reads {shown(places.state_file())}."
            elif key == own:
                continue
            yield Spot(path, intent, "other-project", why, ("--from-project", key), project=key)


def _relation(key: str, own: str, directory: Path, home: Path) -> tuple[Intent, str]:
    theirs, ours = _plain(key, home), _plain(own, home)
    exists = os.path.isabs(key) and os.path.exists(key)
    if os.path.samefile(key, own) if exists and os.path.exists(own) else theirs == ours:
        return Intent.CERTAIN, "another spelling of this one"
    if theirs != ours and ours.startswith(theirs):
        return Intent.LIKELY, "a parent folder, whose servers are not inherited"
    if _plain(directory.as_posix(), home).startswith(theirs) and theirs != ours:
        return Intent.CERTAIN, "which a repository's root has taken over from"
    if theirs.startswith(ours) and theirs != ours:
        return Intent.POSSIBLE, "a folder inside this one"
    if not exists and theirs.split("/")[-2:] == ours.split("/")[-2:]:
        return Intent.POSSIBLE, "where this one may have been before it was moved"
    return Intent.UNLIKELY, "another folder"


def _plain(key: str, home: Path) -> str:
    """`C:\\App`, `c:/app/`, `/c/app` and `/mnt/c/app` are all `/c/app/`."""
    text = re.sub(r"[/\\]+", "/", re.sub(r"^~(?![^/\\])", lambda _: home.as_posix(), key) + "/").lower()
    return re.sub(r"^(?:/\?/|/)?([a-z]):/|^/(?:mnt|cygdrive)/([a-z])/", lambda drive: f"/{drive[1] or drive[2]}/", text)
