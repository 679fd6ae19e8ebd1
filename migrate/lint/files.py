"""Which rules look at each kind of file, and in what order."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from migrate.changes.draft import parse_json
from migrate.claude.places import CONTAINER, PROJECT_FILE, is_state_file
from migrate.clients.shapes import shows_servers
from migrate.lint.documents import document_problems, on_separate_nodes, rewritten, unread
from migrate.lint.entries import repair
from migrate.lint.formats import MISREAD, Format, reads_as
from migrate.lint.formats.config import layout_of, move_edits
from migrate.lint.run import Run, launcher_beside
from migrate.lint.servers import ServerRepairs, context_for, repair_config, repair_embedded
from migrate.model import rule_name
from migrate.model.edit import NodeEdit, Revision, TextEdit
from migrate.model.finding import NO_SOURCE, Finding, Problem, fixes_of, rewrite
from migrate.model.node import Document, Entry, Json, as_dict
from migrate.model.server import Server
from migrate.model.source import InputError, Source
from migrate.model.text import shown
from migrate.rules.across_files import entries_by_name, misplaced_entries, proper_config
from migrate.rules.context import Layout, ProjectContext
from migrate.rules.registry import PROJECT_RULES, document_rules
from migrate.rules.rule import DocumentKind, DocumentRule, PathKind
from migrate.syntax.embedded import UnwritableError
from migrate.syntax.jsonc import strictness_error
from migrate.workspace.discovery import has_marker
from migrate.workspace.kinds import Kind, kind_of
from migrate.workspace.server_maps import ServerMap, files_named_by, is_manifest


def inspected_as(path: Path, root: Path) -> Kind | None:
    kind = kind_of(path, root)
    if kind and has_marker(path, kind.markers):
        return kind
    return None


def file_findings(run: Run, path: Path) -> list[Finding]:
    """What the rules say of a file, apart from its servers' names and entries, in the order of the file."""
    inspection = Inspection(run, with_servers=False)
    inspection.file(path)
    return [problem.finding() for problem in sorted(inspection.left, key=lambda problem: problem.offset)]


class Inspection:
    """One look at one file. Each rule runs once, on the text as the fixes of those before it have left it."""

    def __init__(self, run: Run, with_servers: bool = True) -> None:
        self.run = run
        self.with_servers = with_servers
        self.source = NO_SOURCE
        self.made: list[Problem] = []
        self.left: list[Problem] = []
        # Moving nodes may lay bare more of the same fault, such as a duplicate inside a duplicate. Later rules would
        # drop what is hidden there, so their fixes wait for the next inspection.
        self._has_moved_nodes = False

    def file(self, path: Path) -> None:
        inspectors = {
            "config": self._config,
            "settings": self._settings,
            "never loaded": self._misplaced,
            "undotted": self._undotted,
            "subagent": self._subagent,
            "workflow": self._workflow,
            "program": self._program,
        }
        kind = inspected_as(path, self.run.root)
        try:
            if kind and kind.name in inspectors:
                inspectors[kind.name](path)
        except InputError as error:
            self.left.append(unread(error))

    def whole_project(self) -> None:
        try:
            self._fix(self._project_problems("root", self.run.root))
        except InputError as error:
            self.left.append(unread(error))

    # The kinds of file.

    def _config(self, path: Path) -> None:
        run = self.run
        document, repairs = self._parse(path)
        server_maps = run.workspace.server_maps(document)
        if server_maps[0].loader == "other tool":
            run.note(f"{shown(path)} belongs to another tool's plugin, so it is left as it is.")
            return
        if server_maps[0].loader == "flag" and not shows_servers(document.root):
            self._fix_by_guess(repairs, Layout())  # It may be a tsconfig.json among the files that a script names.
            return
        if is_manifest(path):
            for named in files_named_by(server_maps[0].root, run.files):
                run.include(named)
        self._fix(repairs)
        if repairs and run.options.fixing:
            return  # A file that has changed is inspected again.
        self.source = document.source
        if self.with_servers:
            self._fix_servers(repair_config(run, self.source, server_maps))
        if not is_state_file(path):
            layout = layout_of(server_maps[0], document)
            for rule in document_rules("config"):
                self._fix(document_problems(rule, "config", self.source.read_by(parse_json), layout))
        elif fault := strictness_error(self.source.read_by(parse_json)):
            self.left.append(unread(fault))  # The file is Claude Code's own, so its syntax is never mended.
        if repairs:
            self.left = [_before(document.source, problem) for problem in self.left]
        else:
            self._fix(self._project_problems("config", path))

    def _parse(self, path: Path) -> tuple[Document, list[Problem]]:
        """A JSON file as it reads once its syntax is repaired, and the repairs, which are not yet made."""
        self.source = self.run.files.read_or_empty(path)
        try:
            return self.source.read_by(parse_json), []
        except InputError as error:
            from migrate.rules.broken_json import mend

            repairs = mend(self.source, error).problems
        return rewritten(self.source, repairs).read_by(parse_json), repairs

    def _settings(self, path: Path) -> None:
        self.source = self.run.files.read(path)
        if "mcp" in self.source.text.lower():
            # Mending a settings file brings its hooks and permissions to life too.
            _, repairs = self._parse(path)
            self._fix_by_guess(repairs, Layout(servers_optional=True))
            if repairs:
                return
            self._misplaced(path)
        self._fix(self._project_problems("settings", path))

    def _undotted(self, path: Path) -> None:
        """`mcp.json` in the root may be a slip, or may be meant for `--mcp-config` or another program."""
        files = self.run.files
        document = files.json(path)
        if document and CONTAINER in as_dict(document.root.data) and not files.exists(path.with_name(PROJECT_FILE)):
            self._misplaced(path)
        elif self.run.named and files.exists(path):
            self._config(path)

    def _misplaced(self, path: Path) -> None:
        """The servers leave together, as only then is it known what remains of their file."""
        run = self.run
        if not run.wants(rule_name.MISPLACED_CONFIG):
            return
        document, repairs = self._parse(path)
        self._fix(repairs)
        nodes = misplaced_entries(document)
        target = proper_config(path)
        if repairs or not nodes:
            return
        if run.options.fixing and run.files.json(target) and target not in run.paths:
            run.include(target)  # Its wrapper has to be right before anything is added, so this file waits for it.
            return
        self.source = document.source
        chosen, left = self._split(self._project_problems("never loaded", path))
        self.made += chosen
        self.left += left
        if chosen:
            moving = {problem.offset for problem in chosen}
            leaving = [node for node in nodes if node.lead in moving]
            for edit in move_edits(document, leaving, target, entries_by_name(run.files, target) or {}):
                run.files.change(edit)
            run.include(target)
            self.source = run.files.read(path)

    def _subagent(self, path: Path) -> None:
        source = self.run.read_if_marked(path, rb"(?im)^[\"']?mcp[-_]?servers[\"']?[ \t]*:")
        if not source:
            return
        from migrate.lint.formats.subagent import SUBAGENT, front_matter_documents, key_documents

        self.source = source
        self._fix_embedded_servers(SUBAGENT)
        self._fix_embedded("front matter", front_matter_documents, SUBAGENT, lambda text: SUBAGENT.meaning(text)[0][0])
        self._fix_embedded("subagent servers", key_documents, SUBAGENT, SUBAGENT.meaning)

    def _program(self, path: Path) -> None:
        from migrate.lint.formats.agent_sdk import PROGRAM, configs_in_program, parsed

        is_python = path.suffix == ".py"
        option = rb"\bmcpServers\b"
        if is_python:
            option = rb"\bmcp_servers\s*="
        try:
            source = self.run.read_if_marked(path, option, *PROGRAM.markers)
            if source and not is_python:
                parsed(source)
        except InputError as error:  # With another encoding, or newer syntax, the program may well work.
            self.left.append(unread(error, "warning")._replace(message=f"Its servers were not checked. {error}"))
            return
        if source:
            self.source = source
            self._fix_embedded_servers(PROGRAM)
            self._fix_embedded("program servers", configs_in_program, PROGRAM, PROGRAM.meaning)

    def _workflow(self, path: Path) -> None:
        from migrate.lint.formats.workflow import WORKFLOW, config_texts, inline_configs, workflow_documents

        source = self.run.read_if_marked(path, rb"mcp[-_]config|(?i:mcp[-_]?servers)", *WORKFLOW.markers)
        if not source:
            return
        self.source = source
        self._fix_embedded("workflow", workflow_documents, WORKFLOW, config_texts)
        self._fix(self._project_problems("workflow", path))
        self._fix_embedded_servers(WORKFLOW)
        _, errors = inline_configs(self.source)
        self.left += map(unread, errors)
        for rule in document_rules("inline config"):
            self._fix_inline_configs(rule)

    # The kinds of rule.

    def _fix_servers(self, repairs: ServerRepairs) -> None:
        made = repairs.made
        if made and self.run.options.fixing:
            repairs.write()
            self.made += made
            self.source = self.run.files.read(self.source.path)
        else:
            self.left += made
        self.left += repairs.left

    def _fix_by_guess(self, repairs: list[Problem], layout: Layout) -> None:
        """The repairs of a JSON file's syntax, or else the document rules, with every fix unsafe."""
        self._fix([problem.as_unsafe() for problem in repairs])
        if repairs:
            return
        for rule in document_rules("config"):
            problems = document_problems(rule, "config", self.source.read_by(parse_json), layout)
            self._fix([problem.as_unsafe() for problem in problems])

    def _fix_embedded_servers(self, file_format: Format) -> None:
        if self.with_servers:
            self._fix_servers(repair_embedded(self.run, self.source, file_format))

    def _fix_embedded(
        self,
        kind: DocumentKind,
        documents_in: Callable[[Source], list[Document]],
        file_format: Format,
        kept: Callable[[Source], Json],
    ) -> None:
        """The document rules, on code or YAML. Their fixes must leave what `kept` reads as it is."""
        for rule in document_rules(kind):
            problems = []
            for document in documents_in(self.source):
                for problem in document_problems(rule, kind, document, Layout()):
                    problems.append(_with_text_edits(problem, file_format))
            after = rewritten(self.source, problems)
            if after.text != self.source.text and not reads_as(after, kept, kept(self.source)):
                problems = [problem.without_fix(MISREAD) for problem in problems]
            self._fix(problems)

    def _fix_inline_configs(self, rule: DocumentRule) -> None:
        """A document rule, on the JSON inside a workflow's inputs."""
        from migrate.lint.formats.workflow import config_texts, inline_configs
        from migrate.syntax.workflow import fitted

        source = self.source
        intended = config_texts(source)
        edits: list[TextEdit] = []
        made = []
        configs, _ = inline_configs(source)
        for config in configs:
            chosen, left = self._split(document_problems(rule, "inline config", config.document, Layout()))
            if chosen:
                repaired = rewritten(source.with_text(config.quoted.text), chosen)
                intended[config.position] = fitted(repaired.text, config.quoted)
                edits += config.quoted.rewriting(intended[config.position])
            made += [config.in_workflow(problem, source) for problem in chosen]
            self.left += [config.in_workflow(problem, source) for problem in left]
        after = Revision(source, edits)
        if edits and reads_as(after, config_texts, intended):
            self._write(after, made)
        else:
            self.left += [problem.without_fix(MISREAD) for problem in made]

    def _project_problems(self, kind: PathKind, path: Path) -> list[Problem]:
        """A rule for the whole project is slow, so it runs only if it is wanted."""
        problems = []
        for rule in PROJECT_RULES:
            if rule.kind != kind or (kind == "root" and not self.run.wants(rule.name)):
                continue
            for problem in rule.check(path, _project_of(self.run)):
                if problem.source is NO_SOURCE:
                    problem = problem._replace(source=self.source)
                problems.append(problem._replace(rule=rule.name))
        return problems

    def _fix(self, problems: list[Problem]) -> None:
        if not problems:
            return
        chosen, left = self._split(problems)
        self.left += left
        if chosen:
            self._write(rewritten(self.source, chosen), chosen)

    def _split(self, problems: list[Problem]) -> tuple[list[Problem], list[Problem]]:
        """Those that are fixed now, and those that stay. Any other waits for the next inspection."""
        staying = [problem for problem in problems if not self.run.makes(problem)]
        if self._has_moved_nodes:
            return [], staying
        return on_separate_nodes(filter(self.run.makes, problems)), staying

    def _write(self, after: Source, made: list[Problem]) -> None:
        if (after.text, after.encoding) != (self.source.text, self.source.encoding):
            self.run.files.write(after)
            self.source = after
            rewrites = [edit for fix in fixes_of(made) for edit in fix.rewrites]
            self._has_moved_nodes = any(isinstance(edit, NodeEdit) for edit in rewrites)
        self.run.carry(made)
        self.made += made


def _before(repaired: Source, problem: Problem) -> Problem:
    """Points a problem in a text whose repair was only assumed at the text as it is."""
    if problem.source is repaired and isinstance(repaired, Revision):
        return problem._replace(source=repaired.before, offset=repaired.offset_before(problem.offset))
    return problem


def _with_text_edits(problem: Problem, file_format: Format) -> Problem:
    """Has the format spell the fix's edits of nodes, which would otherwise be written as JSON."""
    if not problem.fix:
        return problem
    edits: list[TextEdit] = []
    try:
        for edit in problem.fix.rewrites:
            if isinstance(edit, NodeEdit):
                edits += problem.source.read_by(file_format.read).text_edits(edit)
            elif isinstance(edit, TextEdit):
                edits.append(edit)
    except UnwritableError as reason:
        return problem.without_fix(reason)
    return problem._replace(fix=rewrite(*edits, safe=problem.fix.safe))


def _project_of(run: Run) -> ProjectContext:
    return ProjectContext(
        run.workspace,
        run.paths,
        are_named=run.named,
        has_private_values=bool(run.choices.descriptions),
        launcher_beside=partial(launcher_beside, run),
        can_disable=partial(_can_disable, run),
        repaired=partial(_repaired, run),
    )


def _can_disable(run: Run, root: Path) -> bool:
    from migrate.lint.settings import ScopeSettings

    if run.options.fixing and not run.wants(rule_name.IGNORED_DISABLED):
        return False
    return ScopeSettings(run, "project", root).can_disable


def _repaired(run: Run, server: Server, config: Path) -> Entry | None:
    context = context_for(run, server.source, ServerMap("project", config, config.parent))
    result = repair(run.without_fixing(), server, context._replace(keep_secrets=True), "")
    if result.obstacle:
        return None
    return result.server.entry
