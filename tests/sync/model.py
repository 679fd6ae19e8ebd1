"""Seeded histories of a team, and a model that knows what each server has to be after `sync --write`.

python -m tests.sync.model 10000                    # in process; git merges only the lock
python -m tests.sync.model 60 --git                 # with real commits, merges, squashes and picks
python -m tests.sync.model 60 --git --program PATH  # another build of migrate
"""

import argparse
import copy
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from tests.support.project import Project
from tests.sync.memory import remember_conversions
from tests.sync.team import CANNOT_RESTRICT, FILES, ClientFile, Folder, Repository

VALUES = {
    "version": ["1", "2", "3"],
    "mode": ["info", "debug", "error"],
    "off": [False, True],
    "denied": [(), ("drop",), ("drop", "kill")],
}
NEW = {"version": "1", "mode": "info", "off": False, "denied": ()}
KINDS = ["version", "version", "mode", "off", "denied", "name", "remove", "add"]
PACKAGES = ["pa", "pb", "pc", "pd"]
ANCHOR = "pz"  # Nobody removes this one: a file that loses its last server is a case of its own.


class WrongEndError(AssertionError):
    pass


class Server:
    """What the model knows. A state is a dict of fields, or None where there is no such server."""

    def __init__(self):
        self.agreed = None  # At the last sync.
        self.edits = {}  # Since then: the state in each client's file that someone has touched.
        self.outcomes = None  # After both branches of a merge changed it: for each field, the values that may win.
        self.last_name = None  # At the last sync that had the server.
        self.was_restricted = False
        self.removals = 0  # A server that is removed and added again is written anew, which a merge sees as an edit.
        self.is_parked = False  # A merge may have left it, switched off, in a client alone. There it stays.

    def state_in(self, client):
        if client in CANNOT_RESTRICT and self.agreed and (self.agreed["off"] or self.agreed["denied"]):
            return None
        return self.edits.get(client, self.agreed)

    def expected(self):
        """For each field, and for `exists`, the last edits. An edit that is taken back in the same file is none."""
        if self.outcomes:
            return self.outcomes
        states = [state for state in self.edits.values() if state != self.agreed] or [self.agreed]
        kept = [state for state in states if state]
        if None in states:
            # To switch a server off goes well with removing it.
            kept = [state for state in kept if state != self.agreed | {"off": True}]
        values = {"exists": {True} if kept else set()}
        if None in states:
            values["exists"].add(False)
        for field in ("name", *VALUES):
            given = {state[field] for state in kept}
            values[field] = given - {self.agreed and self.agreed[field]} or given
        return values

    @property
    def is_contested(self):
        return any(len(values) > 1 for values in self.expected().values())

    def merged(self, base, other, taken_back):
        """`taken_back` has each client and field that one commit of a rebase changes, and a later one changes back."""
        if vars(self) == vars(base):
            return other
        # Git replays both commits. The first can clash with main in a file, or leave a second line in the lock. Two
        # lines do not say which is the later, so a conflict is then right, even if both branches end the same.
        if vars(other) in (vars(base), vars(self)) and not taken_back:
            return self
        before, ours, theirs = base.expected(), self.expected(), other.expected()
        self.outcomes = {field: ours[field] | theirs[field] for field in ours}
        for field in ours if self.outcomes["exists"] == {True} else ():
            if before[field] in (ours[field], theirs[field]) and len(before[field]) == 1 and not base.edits:
                self.outcomes[field] = theirs[field] if ours[field] == before[field] else ours[field]
        # An edit from before the branches parted may have been taken back on one, and carried on by the other.
        for client, state in [*self.edits.items(), *other.edits.items()]:
            for field in VALUES if state and base.edits.get(client) else ():
                if state[field] != base.edits[client][field]:
                    self.outcomes[field] = self.outcomes[field] | {state[field]}
        # The second commit puts the old value over main's. The files and the lock are then just as if someone had
        # made that edit after main's last sync, and such an edit has to win.
        for client, field in taken_back:
            old, on_main = base.state_in(client), self.state_in(client)
            if on_main and on_main[field] != old[field]:
                self.outcomes[field] = self.outcomes[field] | {old[field]}
        # Whoever removes a server and adds it again has typed each value, even one that it had before.
        for branch, field in product((self, other), ("version", "mode")):
            if branch.agreed and branch.removals > base.removals:
                self.outcomes[field] = self.outcomes[field] | {branch.agreed[field]}
        # A restriction that the branch set and lifted leaves `[]` or `enabled = true`. If main has set it too, that
        # clashes, and whoever merges takes the incoming line: they have lifted it, and `sync` has to follow.
        for state, field in product(other.edits.values(), ("off", "denied")):
            if state and other.agreed and state[field] != other.agreed[field]:
                self.outcomes[field] = self.outcomes[field] | {state[field]}
        if False in self.outcomes["exists"]:
            # Whoever merges keeps an entry that one branch edited and the other removed, and so decides.
            names = before["name"] | self.outcomes["name"] | {(base.agreed or {}).get("name")}
            self.outcomes = {field: set(VALUES[field]) for field in VALUES} | {"name": names, "exists": {True, False}}
        self.is_parked |= other.is_parked
        self.was_restricted |= other.was_restricted
        return self


class History:
    def __init__(self, seed, project, store_class, run):
        self.chance = random.Random(seed)
        self.clients = ["claude-code", *self.chance.sample(list(FILES)[1:], 2)]
        self.store = store_class(project, self.clients)
        self.run = run
        self.files = {}
        self.servers = {package: Server() for package in (*PACKAGES, ANCHOR)}
        self.log = [f"seed {seed}: {self.clients}"]
        self.counts = Counter()

    def play(self):
        for client in self.clients:
            file = ClientFile(self.files, client)
            for package in (*PACKAGES[:2], ANCHOR):
                self.servers[package].agreed = NEW | {"name": package[1]}
                file.add(package, self.servers[package].agreed)
            file.save()
        self.sync()
        self.store.commit(self.files)
        self.work(PACKAGES, PACKAGES)
        self.branch_and_merge()
        self.work(PACKAGES, PACKAGES, may_sync=False)
        self.sync()
        before = dict(self.files)
        code, _ = self._run()
        self._hold(code == 0 and self.files == before, "a second run changed something")

    def work(self, packages, renamable, *, may_sync=True):
        """Returns the commits, and what the model knew at each."""
        commits, known = [], []
        for _ in range(self.chance.randint(1, 3)):
            for _ in range(self.chance.randint(1, 2)):
                self.edit(packages, renamable)
            if may_sync and self.chance.random() < 0.4:
                self.sync()
            commits.append(self.store.commit(self.files))
            known.append(copy.deepcopy(self.servers))
        return commits, known

    def branch_and_merge(self):
        if any(state and state["name"] != (each.agreed or state)["name"] for each, state in self._edits()):
            self.sync()  # The people of this model cannot merge a rename with other changes of that server.
        base, known = self.store.commit(self.files), copy.deepcopy(self.servers)
        packages = self.chance.sample(PACKAGES, len(PACKAGES))
        common = packages[3:] if self.chance.random() < 0.3 else []
        theirs = packages[1:3] if common else packages[2:]
        ours = packages[:1] if common else packages[:2]
        quiet = [package for package in PACKAGES if not known[package].edits]

        self.log.append("on the branch")
        commits, on_branch = self.work(theirs + common, set(theirs) & set(quiet))
        self.servers = copy.deepcopy(known)
        self.files = self.store.check_out(base)
        self.log.append("on main")
        (*_, head), _ = self.work(ours + common, set(ours) & set(quiet))

        how = self.chance.choice(["merge", "squash", "rebase"])
        self.log.append(how)
        self.counts[how] += 1
        steps = zip([base, *commits], commits, strict=False) if how == "rebase" else [(base, commits[-1])]
        for parent, commit in steps:
            self.files = self.store.merge(parent, head, commit, how)
            head = self.store.commit(self.files)
        for package, server in self.servers.items():
            versions = [each[package] for each in (known, *on_branch)]
            taken_back = self._taken_back(versions) if how == "rebase" else []
            self.servers[package] = server.merged(versions[0], versions[-1], taken_back)

    def _taken_back(self, versions):
        found = []
        for client, field in product(self.clients, VALUES):
            first, *between, last = [version.state_in(client) for version in versions]
            was_changed = first and any(state and state[field] != first[field] for state in between)
            if was_changed and last and last[field] == first[field]:
                found.append((client, field))
        return found

    def _edits(self):
        return [(server, state) for server in self.servers.values() for state in server.edits.values()]

    def edit(self, packages, renamable):
        for _ in range(20):
            package, client = self.chance.choice(packages), self.chance.choice(self.clients)
            kind = self.chance.choice(KINDS)
            if kind != "name" or package in renamable:
                file = ClientFile(self.files, client)
                if self._try_edit(file, package, kind, package in renamable):
                    file.save()
                    self.counts[kind] += 1
                    return

    def _try_edit(self, file, package, kind, may_rename):
        server, client = self.servers[package], file.client
        state = server.state_in(client)
        if server.outcomes:
            return kind == "version" and self._edit_merged(file, package)
        if kind == "add":
            # The rules of a removed server stay in the settings, and would hold for a new one of its name.
            if server.agreed or server.edits or server.was_restricted or server.is_parked:
                return False
            new = NEW | {"name": package[1]}
            if server.last_name and not may_rename:
                # Under a new name it would be a second server, beside the one that the other branch keeps. `sync` is
                # right to keep both, but this model knows a server by its package and cannot hold two.
                new["name"] = server.last_name
            file.add(package, new)
        elif not state or (not server.agreed and kind not in ("version", "mode")):
            return False
        elif kind == "remove":
            new = None
            if any(state[field] != server.agreed[field] for field in ("off", "denied")):
                return False
            del file.table[state["name"]]
        else:
            is_restriction = kind in ("off", "denied")
            if is_restriction and (client in CANNOT_RESTRICT or state["name"] != server.agreed["name"]):
                return False
            choices = VALUES.get(kind) or [package[1], package[1] + "x", "m" + package[1]]
            new = state | {kind: self.chance.choice([value for value in choices if value != state[kind]])}
            file.change(package, state["name"], kind, new[kind])
            server.was_restricted |= is_restriction
        server.edits[client] = new
        self.log.append(f"{client}: {kind} {package} -> {new}")
        return True

    def _edit_merged(self, file, package):
        state, outcomes = ClientFile(self.files, file.client).servers().get(package), self.servers[package].outcomes
        if not state or outcomes["version"] == {"9"} or outcomes["exists"] != {True}:
            return False
        file.change(package, state["name"], "version", "9")
        outcomes["version"] = {"9"}
        self.log.append(f"{file.client}: version {package} -> 9")
        return True

    def _run(self, preferred=None):
        self.store.put(self.files)
        result = self.run(self.store.project, self.clients[1:], preferred)
        self.files = self.store.get()
        self.log.append(f"sync, preferring {preferred}: {result}")
        self.counts["sync"] += 1
        return result

    def sync(self):
        code, in_conflict = self._run()
        self._hold(code == bool(in_conflict), f"exit {code}")
        disputed = {package for package in self.servers if any(package[1] in name for name in in_conflict)}
        for package, server in self.servers.items():
            if not server.outcomes:
                self._hold(server.is_contested or package not in disputed, f"{package}: a needless conflict")
                self._hold(not server.is_contested or package in disputed, f"{package}: a conflict went unreported")
        self._check([package for package in self.servers if package not in disputed])
        if disputed:
            self.counts["conflict"] += 1
            self._settle(disputed)

    def _settle(self, packages):
        """A preference may take any value that a file holds, but the files then have to agree."""
        for package in packages:
            files = [ClientFile(self.files, client) for client in self.clients]
            views = [file.servers().get(package) for file in files]
            states = [*filter(None, views), *filter(None, self.servers[package].edits.values())]
            for file, view in zip(files, views, strict=True):
                if states and not view:
                    # A restriction that stands outside the entry is still there when the entry is put back.
                    file.add(package, states[0])
                    states.append(file.servers()[package])
            outcomes = {field: {state[field] for state in states} for field in ("name", *VALUES)}
            outcomes["off"].add(bool(self.servers[package].agreed and self.servers[package].agreed["off"]))
            self.servers[package].outcomes = outcomes | {"exists": {True, False}}
        # A preference cannot give a client a restriction that it has no words for, so that client's own has to win.
        for preferred in [self.chance.choice(self.clients), *self.clients]:
            if self._run(preferred)[0] == 0:
                return self._check(packages)
        return self._hold(False, "no preference settles the conflict")

    def _check(self, packages):
        views = {client: ClientFile(self.files, client).servers() for client in self.clients}
        for package in packages:
            server, state = self.servers[package], views["claude-code"].get(package)
            expected = server.expected()
            self._hold(bool(state) in expected["exists"], f"{package}: {'revived' if state else 'deleted'}")
            for field, value in (state or {}).items():
                self._hold(value in expected[field], f"{package}: {field} is {value}, not {expected[field]}")
            left = [view[package]["off"] for view in views.values() if package in view]
            if server.outcomes and not state and left and all(left):
                server.is_parked = True
            if server.agreed and not state:
                server.removals += 1
            if state:
                server.last_name = state["name"]
            server.agreed, server.edits, server.outcomes = state, {}, None
            for client, view in () if server.is_parked else views.items():
                self._hold(view.get(package) == server.state_in(client), f"{package}: {client} has {view.get(package)}")

    def _hold(self, condition, message):
        if not condition:
            raise WrongEndError("\n".join([message, *self.log]))


def _read_output(code, text):
    return code, set(re.findall(r"error \[conflict\] (\w+):", text))


def _arguments(clients, preferred):
    return ["sync", "--write", "--to", ",".join(clients), *(["--prefer", preferred] if preferred else [])]


def through_the_command(project, clients, preferred):
    """Each of these three returns the exit code, and the servers that are in conflict."""
    result = project.run(*_arguments(clients, preferred))
    return _read_output(result.code, result.said)


def through_a_program(program):
    def run(project, clients, preferred):
        done = subprocess.run(
            [program, *_arguments(clients, preferred)], cwd=project.root, capture_output=True, text=True
        )
        return _read_output(done.returncode, done.stderr)

    return run


def through_the_plan(project, clients, preferred):
    """With no report and no journal, which would take most of the time."""
    from migrate.sync.plan import SyncRequest, plan_sync
    from migrate.workspace.choices import Choices
    from migrate.workspace.workspace import open_workspace

    outcome = plan_sync(open_workspace(), SyncRequest(project.root, Choices(), clients, preferred=preferred))
    for change in outcome.changes:
        project.write(change.path, change.content)
    errors = [finding for finding in outcome.findings if finding.severity == "error"]
    return int(bool(errors)), {finding.server for finding in errors if finding.rule == "conflict"}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("histories", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--program")
    options = parser.parse_args()
    run = through_a_program(options.program) if options.program else through_the_plan
    remember_conversions()
    counts, wrong = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve() / "project", Path(folder).resolve() / "home")
        os.environ.update(HOME=str(project.home), XDG_STATE_HOME=str(project.home / "state"))
        for seed in range(options.first, options.first + options.histories):
            for path in (project.root, project.home):
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir()
            history = History(seed, project, Repository if options.git else Folder, run)
            try:
                history.play()
            except AssertionError as error:  # A wrong end, or a file that has a server twice.
                cause = str(error).splitlines()[0]
                print(f"seed {seed}: {cause}", *(history.log if wrong.total() < 5 else ()), sep="\n", end="\n\n")
                wrong[re.sub(r"^p.: | (is|has) .*", "", cause)] += 1
            counts += history.counts
    print(f"{wrong.total()} wrong ends in {options.histories} histories: {dict(wrong)}\nSteps: {dict(counts)}")
    return bool(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
