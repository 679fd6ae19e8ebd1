"""The commands by which a client adds a server, read as text. Nothing is run.

The commands of one paste or code block make one candidate, with all their servers. It is refused if a command holds
what only a running shell could know, stands in a loop or inside another command, or would be cut short by a shell.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise

from migrate.clients.client import Reading
from migrate.clients.shapes import hidden_members, is_entry
from migrate.command.launcher.launch import Launch
from migrate.command.parser import parse
from migrate.command.paths import relative_paths
from migrate.convert.inputs.add_options import (
    SYNTAXES,
    IncompleteError,
    Options,
    UsageError,
    entry_of,
    parse_options,
    refuse_omissions,
)
from migrate.convert.inputs.candidates import Candidate, InputPage, editor_config, refused
from migrate.convert.inputs.paste_faults import (
    mistyped_commands,
    refuse_placeholder_name,
    refuse_runner_without_target,
    refuse_second_command,
    refuse_split_path,
    splits_secret,
    without_link_marks,
)
from migrate.convert.inputs.shell import COMPUTED, ShellCommand, ShellScript
from migrate.model.node import Json, as_dict
from migrate.model.server import Prompt, argv_of
from migrate.model.source import InputError, Source
from migrate.model.text import listed
from migrate.syntax import jsonc

VERB = re.compile(r"(?<!\S)(?:mcp[\s\\]++add(?:-json)?|--add-mcp)(?![\w-])")
_PROGRAM = re.compile(r"(?:.*[/\\])?([a-z]+)(?:-code|-cli|-insiders|-ai)?(?:\.exe|\.cmd|@[\w.]+)?")
_ANY_NAME = re.compile(r"(?i)<[\w-]*name>")
_EDITORS = ("code", "cursor", "codium")
_PREFIXES = re.compile(r"sudo|env|command|exec|time|npx|bunx|-y|--yes|!|\w+=.*")  # They pass the words on unchanged.
_COMPUTED = (
    "Only a running shell could know part of it, such as `$(...)`, `$PWD`, `*` or `{a,b}`. "
    "Write the value out, or as a ${VARIABLE}; put text that has such a sign in single quotes."
)
_SPLIT_SECRET = (
    "A `$` inside a secret would be read as the start of a variable. "
    "Put the secret in single quotes, or write `${NAME}` if you mean a variable."
)
_DOLLAR_NAME = re.compile(r"\$([A-Z_][A-Z0-9_]*+)(?!\w)")
_CLIENT_SECRET = (
    "This server needs an OAuth client secret, which no config file can hold.",
    "Add the server with `claude mcp add-json --client-secret`, which asks for it.",
)
_WARNINGS = {
    "--": ("The word after the name is the program, although `--` follows.", "If it is not meant so, remove it."),
    "--client-secret": _CLIENT_SECRET,
    "--oauth-client-secret": _CLIENT_SECRET,
    "--oauth-resource": ("`--oauth-resource` is not carried over.", "Check that you can sign in without it."),
    "--config": ("`--config` is not carried over.", "Check whether the server needs that setting."),
    "--web": ("`--web` adds a connector to claude.ai.", "The server goes into Claude Code's own config instead."),
}


def has_command(text: str) -> bool:
    return bool(VERB.search(text) or list(mistyped_commands(text)))


def command_lines_in(page: InputPage, start: int, text: str) -> Iterator[Candidate | InputError]:
    """The candidates that one piece of shell code offers. `text` has the lines of the source from `start` on."""
    if not has_command(text):
        return
    text = re.sub(r"\r\n?", "\n", text).replace("\u200b", "")
    if re.search(r"(?m)^[$>] .*(?:mcp add|--add-mcp)", text):
        text = re.sub(r"(?m)^(?:> ?)+", lambda quote: " " * len(quote[0]), text)  # A quotation, or the second prompt.
    try:
        yield from _CodeBlock(page, start, ShellScript(text)).candidates()
    except RecursionError:
        yield InputError(page.source, start, "This shell code is nested too deeply to be read.")


class _CodeBlock:
    """Commands that are run together. If one of them cannot be read, all are refused, so that no server is lost."""

    def __init__(self, page: InputPage, start: int, script: ShellScript) -> None:
        self.page = page
        self.source = page.source
        self.start = start
        self.script = script
        self.added: list[Candidate] = []
        self.refusals: list[InputError] = []
        self.examples: list[InputError] = []  # Incomplete commands, reported only if the page offers nothing else.
        self.unfinished: list[InputError] = []  # The examples that count as refusals beside a whole command.

    def candidates(self) -> Iterator[Candidate | InputError]:
        read = [command for command in self.script.commands if self._read(command)]
        if self.added:
            self.refusals += self.unfinished
        self._report_unread(read)
        for index in mistyped_commands(self.script.text):
            if "#" not in self.script.text[:index].rpartition("\n")[2]:
                self.refusals.append(self._error(index, "Expected `mcp add` after the client's name."))
        if self.refusals:
            yield refused("command", min(self.refusals, key=lambda error: error.offset))
            return
        yield from self.examples
        for title in dict.fromkeys(each.reading.dialect.title for each in self.added):
            yield from _together([each for each in self.added if each.reading.dialect.title == title])

    def _offset(self, index: int) -> int:
        """The script's line ends may be shorter than the source's."""
        line, column = self.source.position(self.start)
        *above, before = self.script.text[:index].split("\n")
        if above:
            column = 1
        return self.source.offset(line + len(above), column + len(before))

    def _error(self, index: int, reason: object) -> InputError:
        return InputError(self.source, self._offset(index), f"This command cannot be converted. {reason}")

    def _read(self, command: ShellCommand) -> bool:
        """Whether this is a known client's command for adding a server."""
        words = list(dropwhile(_PREFIXES.fullmatch, command.words))
        program = _PROGRAM.fullmatch("".join(words[:1]))
        if not program:
            return False
        is_editor = program[1] in _EDITORS and any(word.startswith("--add-mcp") for word in words)
        if not (is_editor or (program[1] in SYNTAXES and words[1:3] in (["mcp", "add"], ["mcp", "add-json"]))):
            return False
        if words[-1] in ("-h", "--help") and len(words) == 4:
            return True
        try:
            refuse_omissions(words)
            refuse_second_command(words)
            if command.fault:
                raise UsageError(command.fault)
            if COMPUTED in "".join(words):
                raise UsageError(_COMPUTED)
            refuse_split_path(words[3:], command.directory, self.page.machine)
            if self._ends_sentence(command):
                words[-1] = words[-1][:-1]
            words = list(map(without_link_marks, words))
            if is_editor:
                self._add_for_editor(command, program[1], words)
            else:
                self._add(command, program[1], words[2], words[3:])
        except IncompleteError as reason:
            self.examples.append(self._error(command.start, reason))
            if not any(map(_ANY_NAME.fullmatch, words)):  # A usage line stands for no server that could be lost.
                self.unfinished.append(self.examples[-1])
        except (UsageError, InputError) as reason:
            self.refusals.append(self._error(command.start, reason))
        return True

    def _ends_sentence(self, command: ShellCommand) -> bool:
        """Whether the command ends in unquoted punctuation, after a URL or in a line such as `Run: ...`."""
        text = self.script.text
        last = command.words[-1]
        if not last.endswith(text[command.end - 1]):
            return False
        if re.search(r"(?:http|ws)s?://", last):
            return bool(re.search(r"[^.][.,!]\Z", last))
        return text.endswith(": ", 0, command.start) and bool(re.search(r"[\w}][.,]\Z", last))

    def _report_unread(self, read: list[ShellCommand]) -> None:
        """Finds the commands that the grammar took for something else, or that are an unknown client's."""
        names = {server.name for each in self.added for server in each.reading.servers}
        # Another client's command for one of these servers is only one more way to add it.
        read += [command for command in self.script.commands if not names.isdisjoint(command.words[3:])]
        for verb in VERB.finditer(self.script.text):
            index = verb.start()
            if any(command.start <= index < command.end for command in read):
                continue
            line = self.script.text[:index].rpartition("\n")[2]
            error = self._error(index, "It is part of other text or of another command, or its client is not known.")
            is_prose = self.script.simplified[index] == " "  # A comment or a sentence, which the grammar never saw.
            if is_prose and self.added and "#" not in line:
                self.refusals.append(error)
            elif is_prose or not (self.added or any(client in line for client in SYNTAXES)):
                self.examples.append(error)
            else:
                self.refusals.append(error)

    def _add_for_editor(self, command: ShellCommand, editor: str, words: list[str]) -> None:
        values = [word.removeprefix("--add-mcp=") for word in words if word.startswith("--add-mcp=")]
        values += [value for flag, value in pairwise(words) if flag == "--add-mcp"]
        if not values:
            raise IncompleteError("Expected an entry's JSON after `--add-mcp`.")
        for value in values:
            self._keep(command, f"{editor} --add-mcp", "vscode", editor_config(_json(self.source, value)), {})

    def _add(self, command: ShellCommand, client: str, verb: str, words: list[str]) -> None:
        syntax = SYNTAXES[client]
        expanded = []
        if syntax.expands_dollar:
            expanded = _DOLLAR_NAME.findall(" ".join(words))
            words = [_DOLLAR_NAME.sub(r"${\1}", word) for word in words]
        options, positional = parse_options(syntax, words)
        if not positional:
            raise IncompleteError("Expected a name, then a command or a URL.")
        name, *target = positional
        if verb == "add":
            entry = entry_of(syntax, options, target)
        elif len(target) == 1:
            entry = _json(self.source, target[0])
        else:
            raise IncompleteError("Expected a name, then an entry's JSON in quotes.")
        argv = argv_of(as_dict(entry))
        refuse_placeholder_name(name)
        refuse_runner_without_target(argv)
        if splits_secret(as_dict(entry), expanded):
            raise UsageError(f"`{client}` reads a `$` inside a secret as a variable. Write `${{NAME}}` for all of it.")
        if command.directory and _needs_directory(argv):
            if COMPUTED in command.directory:
                raise UsageError("Only a running shell could know which directory `cd` leads to. Write it out.")
            entry = {"cwd": command.directory} | entry
        self._keep(command, f"{client} mcp {verb}", "claude-code", {"mcpServers": {name: entry}}, options)

    def _keep(self, command: ShellCommand, kind: str, client: str, config: Json, options: Options) -> None:
        candidate = self.page.candidate(f"`{kind}`", self._offset(command.start), client, config)
        reading = candidate.reading
        if not any(is_entry(server.entry) for server in reading.servers):
            raise UsageError("Expected an entry with a `command` or a `url`.")
        if any(splits_secret(server.entry, self.script.unbraced) for server in reading.servers):
            raise UsageError(_SPLIT_SECRET)
        scope = options.get("--scope", [])[-1:]
        reading = reading._replace(is_user_level=scope == ["user"] or "--global" in options)
        candidate = candidate._replace(reading=reading)
        for option, (message, remedy) in _WARNINGS.items():
            if option in options:
                candidate.say(message, remedy)
        if scope == ["local"]:
            candidate.say("The command adds this server for you alone.", "For the same, pass `--scope local`.")
        if self._ends_sentence(command):
            candidate.say("The command's last character is read as the end of a sentence.", "To keep it, quote it.")
        if command.has_typographic_dash:
            candidate.say("The command has typographic dashes, which are read as hyphens.", "Check its options.")
        if unused := [name for name in command.unused if name != "MCP_CLIENT_SECRET"]:
            message = f"The shell code sets {listed(unused)}, which the command does not store with the server."
            candidate.say(message, "Set what the server needs where you start Claude Code.")
        self.added.append(candidate)


def _needs_directory(argv: list[str]) -> bool:
    """A package, an image or a full path runs the same anywhere, unless it is given a relative path."""
    if not argv:
        return False
    command = parse(argv)
    is_anywhere = command.kind in ("package", "image") or (command.target and command.target.text.startswith("/"))
    return not is_anywhere or bool(relative_paths(Launch(argv, {})))


def _json(source: Source, word: str) -> Json:
    # Windows PowerShell needs a backslash before each inner quote, even inside single quotes.
    if re.match(r'\s*\{\s*\\"', word):
        word = word.replace('\\"', '"')
    if word.startswith("<"):
        raise IncompleteError("Expected an entry's JSON in place of the placeholder.")
    try:
        root = jsonc.parse(source.with_text(word)).root
    except InputError as error:
        raise UsageError(f"Expected an entry's JSON in quotes ({error}).") from error
    for parent, index, kept in hidden_members(root):
        if parent.children[index].data != kept.data:
            raise UsageError(f"Its JSON gives `{kept.key}` two values, and one would be lost. Remove one.")
    return root.data


def _together(added: list[Candidate]) -> Iterator[Candidate]:
    """One candidate with all the servers. Commands for the same name are alternatives, so each makes another."""
    by_name: dict[str, list[Candidate]] = {}
    for candidate in added:
        by_name.setdefault(candidate.reading.servers[0].name, []).append(candidate)
    alternatives = max(by_name.values(), key=len)
    for number, leader in enumerate(alternatives):
        members = [same_name[min(number, len(same_name) - 1)] for same_name in by_name.values()]
        is_user_level = all(member.reading.is_user_level for member in members)
        prompts: dict[str, Prompt] = {}
        dialect = leader.reading.dialect._replace(title=leader.kind, prompts=prompts)
        merged = Reading(dialect, None, is_user_level, [], [])
        for member in members:
            reading = member.reading._replace(findings=list(member.reading.findings))
            if reading.is_user_level and not is_user_level:
                remedy = "For the same, convert that command by itself."
                member._replace(reading=reading).say("The command adds this server to all your projects.", remedy)
            prompts |= reading.dialect.prompts
            merged.servers.extend(reading.servers)
            merged.findings.extend(reading.findings)
        yield leader._replace(reading=merged)
