"""One server in a sync: makes a side follow another, reports that, and records what they then agree on."""

from collections.abc import Iterable, Sequence

from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import Shortfall
from migrate.convert.copies import RESTRICTIONS, Copy, compare_copies
from migrate.convert.snapshots import Snapshot
from migrate.convert.translation import Translation
from migrate.model.compare import patched
from migrate.model.finding import Finding, Severity, label
from migrate.model.node import Entry, KeyPath, leaves
from migrate.model.outcome import Conflict, Difference, ServerResult, Status
from migrate.model.text import listed, shown
from migrate.sync.claude_side import ClaudeSide
from migrate.sync.client_side import ClientSide
from migrate.sync.side import Expression, Side
from migrate.sync.values import followed
from migrate.workspace.git import reaches_git
from migrate.workspace.sync_record import UNKNOWN, Agreement

CANNOT_EXPRESS = "cannot-express"
_BY_HAND = "Delete it from the file that cannot take it and `--prefer` the other, or `exclude` it in .migrate.toml."
_KEEPS_SECRET = (
    "Its entry holds a secret, so it stays. Restrict it in that client, or take it out with `--prefer claude-code`."
)
_RUN_SETUP = "For Claude Code, run `migrate setup`, which lists its tools and denies the rest."


class Sync:
    """The sides of one run, and what it has to report."""

    def __init__(self, claude: ClaudeSide, clients: list[ClientSide], preferred: str | None) -> None:
        self.claude = claude
        self.clients = clients
        self.sides = [claude, *clients]
        self.preferred = next((side for side in self.sides if side.client.name == preferred), None)
        self.server_results: list[ServerResult] = []
        self.findings: list[Finding] = []
        self.conflicts: list[Conflict] = []
        self.origins: list[Translation] = []  # Of all that was written, for the variables that it needs.


def named(fields: Iterable[KeyPath]) -> str:
    return listed([f"`{label(field)}`" for field in fields])


def choice(one: Side, other: Side) -> str:
    return f"Choose with `--prefer {one.client.name}` or `--prefer {other.client.name}`."


class SyncedServer:
    def __init__(self, name: str, sync: Sync) -> None:
        self.name = name
        self.sync = sync
        self.claude, self.clients, self.preferred = sync.claude, sync.clients, sync.preferred
        self.holders = [side for side in self.clients if name in side.copies and side.copies[name].plain]
        self.lacking = [side for side in self.clients if name not in side.copies]
        self.unsettled: set[Side] = set()  # The clients whose record of this server has to stay as it is.
        self.own_fields: dict[Side, list[KeyPath]] = {}  # Where an ignored file keeps a value of its own.

    def copy(self, side: Side) -> Copy:
        return side.copies[self.name]

    def differences(self, client: Side) -> list[Difference]:
        return client.differences(self.copy(self.claude), self.copy(client))

    def result(self, origin: Side, status: Status, reason: str) -> None:
        self.sync.server_results.append(origin.place_of(self.name)._replace(status=status, reason=reason))

    def say(self, at: Side, rule: str, severity: Severity, message: str, remedy: str = "") -> None:
        place = at.place_of(self.name)
        self.sync.findings.append(Finding(rule, severity, place.source, place.offset, message, remedy, self.name))

    def conflict(self, at: Side, reason: str, message: str, remedy: str) -> None:
        self.result(at, "conflict", reason)
        self.say(at, "conflict", "error", message, remedy)

    def dispute(self, one: Side, other: Side, differences: list[Difference], cause: str, remedy: str = "") -> None:
        fields = [each.field for each in differences]
        ours, theirs = one.file_of(fields), other.file_of(fields)
        self.sync.conflicts.append(Conflict(self.name, ours, theirs, differences))
        message = f"{shown(ours)} and {shown(theirs)} differ in {named(fields)}. {cause}"
        self.conflict(other, named(fields), message, remedy or choice(one, other))

    def warn_of_private(self, side: Side, what: str) -> None:
        message = f"Git does not share {shown(side.path)}, so {what} goes to no file that it does."
        remedy = f"To share it, edit {shown(self.claude.path)}. To drop it, use `--prefer claude-code`."
        self.say(side, "conflict", "warning", message, remedy)

    def _warn(self, origin: Side, shortfalls: Iterable[Shortfall], remedy: str = "") -> None:
        for message in dict.fromkeys(each.message for each in shortfalls):
            self.say(origin, CANNOT_EXPRESS, "warning", message, remedy)

    def _hazards(self, to: Side, plain: Entry, expression: Expression) -> list[Shortfall]:
        """What a side could write down, but must not."""
        if not to.read_back(self.name, expression.entry, expression.settings):
            return [Shortfall((), "need", f"{to.client.title} would not read this server as it is meant.")]
        # The user's own files keep their secrets as they are, which a file in a repository must not.
        if to.scope == "user" and reaches_git(to.path):
            present = self.claude.secrets_in(self.copy(to).plain) if self.name in to.copies else set()
            if self.claude.secrets_in(plain) - present:
                message = f"This server holds a secret, and {shown(to.path)} is in a git repository. Use a variable."
                return [Shortfall((), "need", message)]
        return []

    def add(self, to: Side, origin: Side) -> bool:
        source = self.copy(origin)
        plain = {key: value for key, value in source.plain.items() if origin.may_flow(to, (key,))}
        expression = to.express(self.name, plain, None)
        obstacles = expression.obstacles or self._hazards(to, plain, expression)
        remedy = f"It is left out of {shown(to.path)}."
        if source.allowed is not None or self.name in self.claude.controls.allow_lists:
            obstacles = [Shortfall((), "restriction", "`sync` copies no list of allowed tools.")]
            if to is self.claude:
                remedy += f" {_RUN_SETUP}"
        elif source.is_sandboxed:
            obstacles = [Shortfall((), "restriction", f"{to.client.title} has no sandbox.")]
            remedy += " `migrate convert` brings it without."
        if obstacles:
            self.result(origin, "left out", f"of {shown(to.path)}")
            self._warn(origin, obstacles, remedy)
            return False
        self.result(origin, "added", f"to {shown(to.path)}")
        self._warn(origin, expression.shortfalls)
        self.sync.origins.append(source.item)
        to.add(self.name, expression, origin.place_of(self.name))
        if to is self.claude:
            self.sync.findings += [each for each in source.item.findings if not each.applied]
            return True
        # Such as Gemini CLI's `mcp.allowed`, which we do not widen.
        unasked = [each for each in compare_copies(source, self.copy(to), source) if each.field in RESTRICTIONS]
        if any(each.theirs for each in unasked):
            self.dispute(origin, to, unasked, "A setting there restricts every new server.")
        return True

    def remove(self, side: Side, remover: Side) -> None:
        self.result(remover, "removed", f"from {shown(side.path)}")
        side.remove(self.name)

    def change(self, to: Side, origin: Side, fields: Sequence[KeyPath], *, may_remove: bool = False) -> None:
        own = self.copy(to)
        plain = self._changed(to, origin, fields)
        old, new = to.express(own.key, own.spelled_out, own), to.express(own.key, plain, own)
        obstacles = [each for each in new.obstacles if each not in old.obstacles] or self._hazards(to, plain, new)
        lost = [each for each in obstacles if each.weight == "restriction"]
        remedy = _BY_HAND
        if lost and may_remove and own.holds_secret and self.preferred is not self.claude:
            remedy = _KEEPS_SECRET
        elif lost and may_remove:
            own_fields = dict(leaves(own.entry)).keys() - dict(leaves(old.entry)).keys()
            extra = [field for field in sorted(own_fields, key=label) if field[0] not in ("command", "args")]
            loss = f" Only `migrate undo` brings back its {named(extra)}." if extra else ""
            self._warn(origin, lost, f"It is taken out of {shown(to.path)}.{loss}")
            self.remove(to, origin)
            return
        if not obstacles:
            to.update(self.name, old, new)
            self._warn(origin, [each for each in new.shortfalls if each not in old.shortfalls])
            self.sync.origins.append(self.copy(origin).item)
        client = origin if to is self.claude else to
        stuck = {each.field: each for each in self.differences(client) if each.field in fields}
        if done := [field for field in fields if field not in stuck]:
            is_lifted = not set(own.meaning.get(DENIED, ())) <= set(self.copy(to).meaning.get(DENIED, ()))
            is_lifted |= DISABLED in own.plain and DISABLED not in plain
            lifted = ", which lifts a restriction" if is_lifted else ""
            self.result(origin, "changed", f"in {shown(to.file_of(done))}: {named(done)}{lifted}")
        if stuck:
            cause = " ".join(each.message for each in obstacles) or f"The change does not fit {shown(to.path)}."
            self.dispute(self.claude, client, list(stuck.values()), cause, remedy)

    def _changed(self, to: Side, origin: Side, fields: Sequence[KeyPath]) -> Entry:
        own, source = self.copy(to), self.copy(origin)
        plain = followed(own, source, fields)
        if to is not self.claude or plain["type"] != own.plain["type"]:
            return plain
        # What the client could never say, such as a default in one argument, it has not removed.
        view = origin.express(source.key, own.plain, source)
        seen = origin.read_back(source.key, view.entry, view.settings)
        for key in ("args", "oauth"):
            if seen and (key,) in fields and key in plain:
                plain[key] = patched(own.plain.get(key), seen.plain.get(key), plain[key]) or plain[key]
        return plain

    def name_shortfalls(self, client: Side) -> None:
        """Of a copy that agrees with Claude Code's only as far as its client can say."""
        ours, theirs = self.copy(self.claude), self.copy(client)
        if lost := {each.field[:1] for each in compare_copies(ours, theirs, ours)}:
            shortfalls = client.express(theirs.key, ours.plain, theirs).shortfalls
            self._warn(self.claude, [each for each in shortfalls if each.field[:1] in lost and not each.variable])
        if theirs.is_sandboxed:
            self.say(client, CANNOT_EXPRESS, "warning", "Claude Code has no sandbox, and runs this without.")
        if theirs.allowed is not None and not self.claude.controls.keeps(self.name, theirs.allowed):
            self.say(client, "allowed-tools", "error", "Claude Code offers tools that this list lacks.", _RUN_SETUP)

    def pass_over(self, side: Side) -> None:
        item = side.copies[self.name].item
        self.result(side, "left out", item.result.reason)
        self.sync.findings += [each._replace(severity="warning") for each in item.findings]
        self.unsettled.update(self.clients if side is self.claude else [side])

    def record(self, client: ClientSide) -> None:
        """Once every file is drafted. A field in which the two still differ keeps its old fingerprints."""
        old = client.agreement(self.name)
        new = Agreement(*(side.snapshots.get(self.name, Snapshot()).fingerprints() for side in (self.claude, client)))
        if new.both_had_it:
            own = {label(field) for field in self.own_fields.get(client, ())}
            still_open = {label(each.field) for each in self.differences(client)} - own
            if still_open and not old.both_had_it:
                return
            new = new.updated(old, still_open)
            new.client.update(dict.fromkeys(own, UNKNOWN))
        # Settings that git ignores differ from one teammate to the next, so a shared record says nothing of them.
        unshared = [label(field) for field in RESTRICTIONS if not self.claude.may_flow(client, field)]
        client.agreements[self.name] = new.updated(Agreement(), unshared)
