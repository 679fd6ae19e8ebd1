"""Approves shared servers for this user alone."""

from collections.abc import Collection

from migrate.claude.approval import ENABLED, Approvals
from migrate.lint.run import Run
from migrate.model.edit import Set
from migrate.model.node import as_dict
from migrate.model.text import shown
from migrate.workspace.local_copy import keep_out_of_git, local_settings
from migrate.workspace.session import Session


def is_rejected(session: Session, name: str) -> bool:
    refusal = session.approvals.refusal(name)
    return bool(refusal and refusal.cause == "rejected")


def unapproved(session: Session, names: Collection[str]) -> list[str]:
    """An approval that came with the clone is not the user's, and holds only in the root."""
    tracking = session.workspace.tracking
    own = [
        one
        for one in session.settings
        if one.scope != "project" and not (one.is_project and tracking.is_tracked(one.path))
    ]
    approvals = Approvals(session.directory, own, session.state, session.workspace.machine)
    return [name for name in names if (refusal := approvals.refusal(name)) and refusal.cause == "pending"]


def obstacle(session: Session) -> str | None:
    path = local_settings(session.workspace.root)
    document = session.workspace.files.json(path)
    listed = as_dict(document.root.data).get(ENABLED, []) if document else []
    if path in session.unreadable or not isinstance(listed, list):
        return f"{shown(path)} has a fault, so no server is approved there. See why: migrate doctor"
    if session.workspace.tracking.is_tracked(path):
        return f"git tracks {shown(path)}, so no server is approved there. Approve them when Claude Code asks."
    return None


def approve(run: Run, names: Collection[str]) -> None:
    path = local_settings(run.root)
    if names:
        listed = as_dict(run.files.parse(path).root.data).get(ENABLED, [])
        run.files.edit_json(path, [Set((ENABLED,), [*listed, *names])])
    if run.files.exists(path):
        keep_out_of_git(run.workspace, path)
