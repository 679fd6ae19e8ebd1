"""What the user has to do after a conversion."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.entries import authorization, host_of
from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE
from migrate.claude.schema import violations
from migrate.claude.variables import AMBIENT, REFERENCE, as_stored
from migrate.command.bridges import resolved_by_bridge
from migrate.command.launcher.launch import PYTHON_VARIABLE, ROOT
from migrate.convert.inputs.received import ARGUMENT, read_file
from migrate.convert.restrictions import ALLOWED_TOOLS
from migrate.convert.sharing import unsure_values
from migrate.convert.sources import Sources
from migrate.convert.translating import Translation
from migrate.lint.run import Run
from migrate.model.finding import Variable, label
from migrate.model.loopback import is_loopback
from migrate.model.node import Entry, Json, as_dict
from migrate.model.outcome import Outcome
from migrate.model.server import is_remote, texts_of
from migrate.model.source import STDIN, RefusedError
from migrate.model.text import json_text, listed, shell_word, shown, typed

_MOST_PACKAGES = 2


class Invocation(NamedTuple):
    """The command as it was typed, so that what we advise acts on the same sources and target."""

    words: Sequence[str]
    is_preview: bool = False
    is_check: bool = False

    def again(self, *flags: str) -> str:
        valued = {flag.split()[0] for flag in flags if " " in flag} | ({"--format"} if "--write" in flags else set())
        words = iter(self.words)
        kept: list[str] = []
        for word in words:
            if word == "--":
                return " ".join(["migrate", *kept, *flags, word, *map(shell_word, words)])
            if word in valued:
                next(words, None)
            elif word.partition("=")[0] not in valued and word not in ("--check", *flags):
                kept.append(shell_word(word))
        return " ".join(["migrate", *kept, *flags])


def variables_to_set(items: list[Translation]) -> list[Variable]:
    purposes: dict[str, dict[str, None]] = {}
    for each in (each for item in items if item.fate.status != "conflict" for each in item.variables):
        purposes.setdefault(each.name, {})[each.purpose] = None
    made = {name: "; ".join(list(texts)[:2]) for name, texts in purposes.items()}
    uses: dict[str, dict[str, None]] = {}
    required = set()
    spellings: dict[str, str] = {}
    for item in _arriving(items):
        relayed = resolved_by_bridge(item.entry)
        for field, text in texts_of(item.entry):
            for reference in REFERENCE.finditer(text):
                name = spellings.setdefault(as_stored(reference["name"]), reference["name"])
                is_own = name in relayed and field[0] != "env"
                if not (AMBIENT.fullmatch(name) or is_own or reference[0] == ROOT or name == PYTHON_VARIABLE):
                    user = item.fate.name if name in made else f"{item.fate.name} ({label(field)})"
                    uses.setdefault(name, {})[user] = None
                    required.update([name] if reference["default"] is None else [])
        for each in item.variables:
            if each.name in str(item.entry.get("headersHelper")):  # The helper's shell expands it.
                uses.setdefault(each.name, {})[item.fate.name] = None
                required.add(each.name)
    return [
        Variable(name, f"{listed(users)}: {made[name]}" if name in made else listed(users), name not in required)
        for name, users in uses.items()
    ]


def _signs_in(entry: Entry) -> bool:
    is_local = is_loopback(host_of(str(entry.get("url"))))
    has_key = "headersHelper" in entry or authorization(as_dict(entry.get("headers")))
    return is_remote(entry) and bool(entry.get("url")) and not has_key and ("oauth" in entry or not is_local)


def _arriving(items: list[Translation]) -> list[Translation]:
    return [item for item in items if item.fate.status in ("added", "replaced")]


def _names_root(sources: Sources, entries: Json) -> bool:
    root = json_text(str(sources.root))[1:-1]
    return sources.scope == "project" and len(root) > 1 and root in json_text(entries)


def _commands(
    run: Run, sources: Sources, items: list[Translation], present: Entry, outcome: Outcome, invocation: Invocation
) -> Iterator[str]:
    path = sources.target.path
    disputed = {conflict.name for conflict in outcome.conflicts if conflict.theirs_in == path}
    coming = [outcome.servers, *(item.entry for item in items if item.fate.name in disputed)]
    is_shared = _names_root(sources, coming) and (invocation.is_check or run.workspace.tracking.is_tracked(path))
    portable = ["--paths portable"] * is_shared
    if invocation.is_preview and outcome.changes:
        if is_shared or invocation.is_check:
            yield f"Nothing has been written yet. To apply this, run: {invocation.again(*portable, '--write')}"
        else:
            yield "Nothing has been written yet: add --write to apply this."
    if disputed:
        command = invocation.again(*portable, "--on-conflict replace", "--write")
        yield f"To overwrite {listed(sorted(disputed))} in {shown(path)}, run: {command}"
    is_written = "--write" in invocation.words
    advice = "The full paths fit only this machine. For a file to commit, run: "
    kept = [present.get(item.fate.name) for item in items if item.fate.status == "already there"]
    if _names_root(sources, outcome.servers) and not is_written:
        if not (is_shared and invocation.is_preview):
            yield advice + invocation.again("--paths portable", *["--write"] * invocation.is_preview)
    elif path == sources.root / PROJECT_FILE:
        if _names_root(sources, [outcome.servers, kept]) and not invocation.is_check:
            yield advice + f"migrate fix {typed(path)} --write --paths portable"
    elif _names_root(sources, outcome.servers):
        # `fix` would take this file's own folder for the root.
        yield advice + f"migrate undo --write && {invocation.again('--paths portable')}"
    ours = {item.fate.name for item in _arriving(items)}
    if broken := [name for name, entry in present.items() if name not in ours and any(violations(entry))]:
        yield f"Claude Code skips {listed(broken)}, already in {shown(path)}. See why: migrate check {typed(path)}"


def _in_claude_code(sources: Sources, arriving: list[Translation]) -> Iterator[str]:
    path = sources.target.path
    if sources.scope != "project":
        yield "Restart Claude Code."
    elif path.name == PROJECT_FILE:
        yield "Restart Claude Code, and approve the new servers when it asks."
    else:
        yield f"Claude Code does not look for this file. Start it with: claude --mcp-config {typed(path)}"
    yield from sign_ins({item.fate.name: item.entry for item in arriving})


def sign_ins(servers: Mapping[str, Entry]) -> Iterator[str]:
    if remote := [name for name, entry in servers.items() if _signs_in(entry)]:
        yield f"Sign-ins do not carry over. If /mcp asks, sign in again to {listed(remote)}."


def _about_the_clients(sources: Sources, arriving: list[Translation]) -> Iterator[str]:
    for source, reading in sources.readings:
        entries = [item.entry for item in arriving if item.fate.source is source]
        if not all(map(is_remote, entries)):
            yield reading.dialect.on_starting
        if any(REFERENCE.search(text) for entry in entries for _, text in texts_of(entry)):
            yield reading.dialect.on_variables
        if (
            entries
            and reading.reads_project_file
            and reading.root
            and sources.target.path == reading.root / PROJECT_FILE
        ):
            yield f"{reading.dialect.title} reads {PROJECT_FILE} too, so your team may need no second file for it."


def _is_news(path: Path, present: Entry) -> bool:
    """`setup` puts a package's servers into the root's file."""
    try:
        return any(normalised(server.name) not in present for server in read_file(path, None)[1].servers)
    except RefusedError:
        return True


def _elsewhere(sources: Sources, present: Entry) -> Iterator[str]:
    paths = [path for path in sources.in_packages if _is_news(path, present)]
    for path in paths[:_MOST_PACKAGES]:
        yield f"A package has servers of its own. To see them, run: migrate convert {typed(path)}"
    if rest := paths[_MOST_PACKAGES:]:
        yield f"So have {listed(list(map(shown, rest)))}."


def _allow_lists(items: list[Translation]) -> Iterator[str]:
    server_results = [item.fate for item in items if item.fate.reason == ALLOWED_TOOLS]
    if not server_results:
        return
    names = listed(dict.fromkeys(fate.name for fate in server_results))
    paths = list(dict.fromkeys(fate.source.path for fate in server_results))
    aim = f"To bring in {names} with only the allowed tools"
    if STDIN in paths or ARGUMENT in paths:
        yield f"{aim}, save the text in a file and run: migrate setup --connect FILE"
    else:
        yield f"{aim}, run: migrate setup --connect {' '.join(map(typed, paths))}"


def next_steps(
    run: Run, sources: Sources, items: list[Translation], present: Entry, outcome: Outcome, invocation: Invocation
) -> Iterator[str]:
    """The most pressing first."""
    yield from _commands(run, sources, items, present, outcome, invocation)
    yield from _allow_lists(items)
    if needed := [variable.name for variable in outcome.variables if not variable.optional]:
        is_shared = sources.target.path == sources.root / PROJECT_FILE
        yield f"Set {listed(needed)}{', or have `migrate setup` store each' * is_shared}."
    if unsure := dict.fromkeys(each.variable for each in unsure_values(_arriving(items))):
        command = invocation.again(f"--share={next(iter(unsure)) if len(unsure) == 1 else 'VARIABLE'}")
        yield f"{listed(unsure)} may be no secret. To write a value out, for all to read, run: {command}"
    if outcome.servers:
        yield from _in_claude_code(sources, _arriving(items))
        yield from filter(None, dict.fromkeys(_about_the_clients(sources, _arriving(items))))
    yield from _elsewhere(sources, present)
