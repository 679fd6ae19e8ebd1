"""One server in a sync: makes a side follow another, reports that, and records what they then agree on."""

from collections.abc import Iterable, Sequence

from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import Shortfall
from migrate.convert.copies import RESTRICTION_FIELDS, RESTRICTIONS, Copy, compare_copies
from migrate.convert.snapshots import Snapshot
from migrate.convert.translation import Translation
from migrate.model import rule_name
from migrate.model.compare import patched
from migrate.model.finding import Finding, Severity, label
from migrate.model.node import Entry, KeyPath, leaves
from migrate.model.outcome import Conflict, Difference, ServerResult, Status
from migrate.model.text import listed, shown
from migrate.sync.claude_side import ClaudeSide
from migrate.sync.client_side import ClientSide
from migrate.sync.side import Expression, Side
from migrate.sync.values import with_fields_from
from migrate.workspace.git import reaches_git
from migrate.workspace.restrictions import RECORD
from migrate.workspace.sync_record import UNKNOWN, Agreement

_BY_HAND = "Delete it from the file that cannot take it and `--prefer` the other, or `exclude` it in .migrate.toml."
_KEEPS_SECRET = (
    "Its entry holds a secret, so it stays. Restrict it in that client, or take it out with `--prefer claude-code`."
)
_RUN_SETUP = "For Claude Code, run `migrate setup`, which lists its tools and denies the rest."


class Sync:
    """The sides of one run, and what it has to report."""

    def __init__(self, claude: ClaudeSide, clients: list[ClientSide], preferred: str | None) -> None:
        self.run = claude.run
        self.claude = claude
        self.clients = clients
        self.sides = [claude, *clients]
        self.preferred = next((side for side in self.sides if side.client.name == preferred), None)
        self.results: list[ServerResult] = []
        self.findings: list[Finding] = []
        self.conflicts: list[Conflict] = []
        self.written: list[Translation] = []  # Each server that was copied from, for the variables that it needs.


def field_list(fields: Iterable[KeyPath]) -> str:
    return listed([f"`{label(field)}`" for field in fields])


def choose_between(one: Side, other: Side) -> str:
    return f"Choose with `--prefer {one.client.name}` or `--prefer {other.client.name}`."


class SyncedServer:
    """The server of one name on all sides. The module `decisions` chooses which of these steps to take."""

    def __init__(self, name: str, sync: Sync) -> None:
        self.name = name
        self.sync = sync
        self.claude = sync.claude
        self.clients = sync.clients
        self.preferred = sync.preferred
        # As the files were before this run. A client whose copy cannot be converted is in neither list.
        self.clients_with = [side for side in self.clients if name in side.copies and side.copies[name].plain]
        self.clients_without = [side for side in self.clients if name not in side.copies]
        self.unsettled: set[Side] = set()  # The clients whose record of this server has to stay as it is.
        self.private_fields: dict[Side, list[KeyPath]] = {}  # Where an ignored file keeps a value of its own.

    def copy(self, side: Side) -> Copy:
        return side.copies[self.name]

    def sides_with_copy(self, clients: Sequence[Side]) -> list[Side]:
        return [side for side in (self.claude, *clients) if self.name in side.copies]

    def differences(self, client: Side) -> list[Difference]:
        return client.differences(self.copy(self.claude), self.copy(client))

    def report(self, origin: Side, status: Status, reason: str) -> None:
        self.sync.results.append(origin.place_of(self.name)._replace(status=status, reason=reason))

    def warn(
        self, at: Side, message: str, remedy: str = "", rule: str = rule_name.CONFLICT, severity: Severity = "warning"
    ) -> None:
        place = at.place_of(self.name)
        self.sync.findings.append(Finding(rule, severity, place.source, place.offset, message, remedy, self.name))

    def conflict(self, at: Side, reason: str, message: str, remedy: str) -> None:
        self.report(at, "conflict", reason)
        self.warn(at, message, remedy, severity="error")

    def dispute(self, one: Side, other: Side, differences: list[Difference], cause: str, remedy: str = "") -> None:
        """A conflict over the values of fields."""
        fields = [difference.field for difference in differences]
        ours = one.file_of(fields)
        theirs = other.file_of(fields)
        self.sync.conflicts.append(Conflict(self.name, ours, theirs, differences))
        message = f"{shown(ours)} and {shown(theirs)} differ in {field_list(fields)}. {cause}"
        self.conflict(other, field_list(fields), message, remedy or choose_between(one, other))

    def warn_of_private(self, side: Side, what: str) -> None:
        message = f"Git does not share {shown(side.path)}, so {what} goes to no file that it does."
        self.warn(
            side, message, f"To share it, edit {shown(self.claude.path)}. To drop it, use `--prefer claude-code`."
        )

    def _warn_of(self, origin: Side, shortfalls: Iterable[Shortfall], remedy: str = "") -> None:
        for message in dict.fromkeys(shortfall.message for shortfall in shortfalls):
            self.warn(origin, message, remedy, rule_name.CANNOT_EXPRESS)

    def _hazards(self, to: Side, plain: Entry, expression: Expression) -> list[Shortfall]:
        """Why the side must not get this server, although it can express every field."""
        if not to.read_back(self.name, expression.entry, expression.settings):
            return [Shortfall((), "need", f"{to.client.title} would not read this server as it is meant.")]
        # The user's own files keep their secrets as they are, which a file in a repository must not.
        if to.scope == "user" and reaches_git(to.path):
            new_secrets = self.claude.secrets_in(plain)
            if self.name in to.copies:
                new_secrets -= self.claude.secrets_in(self.copy(to).plain)
            if new_secrets:
                message = f"This server holds a secret, and {shown(to.path)} is in a git repository. Use a variable."
                return [Shortfall((), "need", message)]
        return []

    def add(self, to: Side, origin: Side) -> bool:
        """Returns whether the side could take the server."""
        source = self.copy(origin)
        plain = {key: value for key, value in source.plain.items() if origin.may_flow(to, (key,))}
        expression = to.express(self.name, plain, None)
        obstacles = expression.obstacles or self._hazards(to, plain, expression)
        remedy = f"It is left out of {shown(to.path)}."
        if source.allowed is not None or self.name in self.claude.settings_file.allow_lists:
            obstacles = [Shortfall((), "restriction", "`sync` copies no list of allowed tools.")]
            if to is self.claude:
                remedy += f" {_RUN_SETUP}"
        elif source.is_sandboxed:
            obstacles = [Shortfall((), "restriction", f"{to.client.title} has no sandbox.")]
            remedy += " `migrate convert` brings it without."
        if obstacles:
            self.report(origin, "left out", f"of {shown(to.path)}")
            self._warn_of(origin, obstacles, remedy)
            return False
        self.report(origin, "added", f"to {shown(to.path)}")
        self._warn_of(origin, expression.shortfalls)
        self.sync.written.append(source.item)
        to.add(self.name, expression, origin.place_of(self.name))
        if to is self.claude:
            self.sync.findings += [finding for finding in source.item.findings if not finding.applied]
            return True
        # A client's setting may restrict the server, as Gemini CLI's `mcp.allowed` does. We do not widen it.
        unasked = [each for each in compare_copies(source, self.copy(to), source) if each.field in RESTRICTIONS]
        if any(difference.theirs for difference in unasked):
            self.dispute(origin, to, unasked, "A setting there restricts every new server.")
        return True

    def remove(self, side: Side, remover: Side) -> None:
        result = remover.place_of(self.name)
        self.sync.results.append(result._replace(status="removed", reason=f"from {shown(side.path)}", target=side.path))
        side.remove(self.name)

    def change(self, to: Side, origin: Side, fields: Sequence[KeyPath], *, may_remove: bool = False) -> None:
        """With `may_remove`, the server is taken out of a side that cannot restrict it as the origin does."""
        before = self.copy(to)
        plain = self._changed_plain(to, origin, fields)
        old = to.express(before.key, before.spelled_out, before)
        new = to.express(before.key, plain, before)
        obstacles = [each for each in new.obstacles if each not in old.obstacles] or self._hazards(to, plain, new)
        lost = [obstacle for obstacle in obstacles if obstacle.weight == "restriction"]
        remedy = _BY_HAND
        if lost and may_remove:
            if not before.holds_secret or self.preferred is self.claude:
                self._warn_of(origin, lost, f"It is taken out of {shown(to.path)}.{_own_fields_lost(before, old)}")
                self.remove(to, origin)
                return
            remedy = _KEEPS_SECRET
        if not obstacles:
            self._update(to, origin, old, new)
        client = to
        if to is self.claude:  # One side of a change is always Claude Code's.
            client = origin
        stuck = self._still_different(client, fields)
        if done := [field for field in fields if field not in stuck]:
            reason = f"in {shown(to.file_of(done))}: {field_list(done)}"
            if _lifts_restriction(before, self.copy(to), plain):
                reason += ", which lifts a restriction"
            self.report(origin, "changed", reason)
        if stuck:
            cause = _why_stuck(to, obstacles)
            if to is self.claude and before.allowed is not None and (DENIED,) in stuck:
                cause = f"The rules keep the allow list under `{RECORD}` in {shown(self.claude.settings_file.path)}."
                remedy = "To allow every tool, remove that list, and run this again."
            self.dispute(self.claude, client, list(stuck.values()), cause, remedy)

    def _update(self, to: Side, origin: Side, old: Expression, new: Expression) -> None:
        to.update(self.name, old, new)
        self._warn_of(origin, [shortfall for shortfall in new.shortfalls if shortfall not in old.shortfalls])
        item = self.copy(origin).item
        self.sync.written.append(item)
        if to is self.claude:
            self.sync.findings += [each for each in item.findings if each.severity == "warning" and not each.applied]

    def _still_different(self, client: Side, fields: Sequence[KeyPath]) -> dict[KeyPath, Difference]:
        return {difference.field: difference for difference in self.differences(client) if difference.field in fields}

    def _changed_plain(self, to: Side, origin: Side, fields: Sequence[KeyPath]) -> Entry:
        own = self.copy(to)
        source = self.copy(origin)
        plain = with_fields_from(own, source, fields)
        if to is not self.claude or plain["type"] != own.plain["type"]:
            return plain
        # What the client could never say, such as a default in one argument, it has not removed.
        view = origin.express(source.key, own.plain, source)
        seen = origin.read_back(source.key, view.entry, view.settings)
        for key in ("args", "oauth"):
            if seen and (key,) in fields and key in plain:
                plain[key] = patched(own.plain.get(key), seen.plain.get(key), plain[key]) or plain[key]
        return plain

    def warn_of_shortfalls(self, client: Side) -> None:
        """Warns of a copy that agrees with Claude Code's only as far as its client can say."""
        ours = self.copy(self.claude)
        theirs = self.copy(client)
        if lost := {difference.field[:1] for difference in compare_copies(ours, theirs, ours)}:
            shortfalls = client.express(theirs.key, ours.plain, theirs).shortfalls
            self._warn_of(self.claude, [each for each in shortfalls if each.field[:1] in lost and not each.variable])
        if theirs.is_sandboxed:
            self.warn(client, "Claude Code has no sandbox, and runs this without.", rule=rule_name.CANNOT_EXPRESS)
        if theirs.allowed is None:
            return
        self.claude.settings_file.note_wider_list(shown(client.path), self.name, theirs.allowed)
        if not self.claude.settings_file.keeps(self.name, theirs.allowed):
            self.warn(
                client, "Claude Code offers tools that this list lacks.", _RUN_SETUP, rule_name.ALLOWED_TOOLS, "error"
            )

    def warn_of_forwarded_variables(self, client: ClientSide) -> None:
        """A variable that a client only forwards has no reference that another file could get."""
        agreement = client.agreement(self.name)
        if not agreement.both_had_it:
            return
        spelled_out = self.copy(self.claude).plain.get("env", {})
        for name in self.copy(client).implied.get("env", {}):
            if name not in spelled_out and label(("env", name)) not in agreement.client:
                message = f"{client.client.title} now forwards {name}, which no other file names."
                remedy = f'To have it everywhere, add `"{name}": "${{{name}}}"` to `env` in {shown(self.claude.path)}.'
                self.warn(client, message, remedy, rule_name.CANNOT_EXPRESS)

    def report_unconvertible(self, side: Side) -> None:
        item = self.copy(side).item
        self.report(side, "left out", item.result.reason)
        self.sync.findings += [finding._replace(severity="warning") for finding in item.findings]
        self.unsettled.add(side)
        if side is self.claude:
            self.unsettled.update(self.clients)

    def record(self, client: ClientSide) -> None:
        """Runs once every file is drafted. A field in which the two still differ keeps its old fingerprints."""
        old = client.agreement(self.name)
        new = Agreement(*(side.snapshots.get(self.name, Snapshot()).fingerprints() for side in (self.claude, client)))
        if new.both_had_it:
            private = set(map(label, self.private_fields.get(client, ())))
            still_open = {label(difference.field) for difference in self.differences(client)} - private
            if still_open and not old.both_had_it:
                return
            new = new.updated(old, still_open)
            new.client.update(dict.fromkeys(private, UNKNOWN))
        # Settings that git ignores differ from one teammate to the next, so a shared record says nothing of them.
        unshared = [field for field in RESTRICTION_FIELDS if not self.claude.may_flow(client, (field,))]
        client.agreements[self.name] = new.updated(Agreement(), unshared)


def _own_fields_lost(copy: Copy, expression: Expression) -> str:
    """Names the fields of the entry that `sync` could not write again."""
    fields = dict(leaves(copy.entry)).keys() - dict(leaves(expression.entry)).keys()
    fields = {field for field in fields if field[0] not in ("command", "args")}
    fields.update(field for field, value in leaves(copy.entry) if "${input:" in str(value))
    if fields:
        return f" Only `migrate undo` brings back its {field_list(sorted(fields, key=label))}."
    return ""


def _why_stuck(to: Side, obstacles: Sequence[Shortfall]) -> str:
    if not obstacles:
        return f"The change does not fit {shown(to.path)}."
    return " ".join(obstacle.message for obstacle in obstacles)


def _lifts_restriction(before: Copy, after: Copy, wanted: Entry) -> bool:
    if DISABLED in before.plain and DISABLED not in wanted:
        return True
    return not set(before.meaning.get(DENIED, ())).issubset(after.meaning.get(DENIED, ()))
