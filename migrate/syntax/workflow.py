"""The claude-code-action steps of a GitHub workflow or composite action, and the JSON inside their inputs."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from migrate.model.edit import NodeEdit, Replace, TextEdit
from migrate.model.node import Document, Node, as_dict
from migrate.model.source import InputError, Source
from migrate.syntax import jsonc, quoted
from migrate.syntax import yaml_parser as yaml
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.embedded import STAND_IN, Block, EmbeddedServers, Reference, ReferenceRole
from migrate.syntax.quoted import Quoted, QuotedWord

_ACTION = re.compile(r"(?i:anthropics/claude-code-(?:(?P<base>base-action|action/base-action)|action))@(?P<ref>\S+)")
TOOL_FLAGS: dict[str, ReferenceRole] = {
    "--allowedTools": "grant",
    "--allowed-tools": "grant",
    "--disallowedTools": "restriction",
    "--disallowed-tools": "restriction",
}
_TOOL_INPUTS: dict[str, ReferenceRole] = {"allowed_tools": "grant", "disallowed_tools": "restriction"}


class ActionStep(NamedTuple):
    is_base: bool  # The bare runner, which adds no servers of its own.
    ref: str
    inputs: dict[str, Node]
    texts: dict[str, Quoted]  # The inputs that bear on servers and are written out here.
    flags: dict[str, list[QuotedWord]]  # Of `claude_args`, each with its values.

    @property
    def configs(self) -> list[QuotedWord]:
        configs = [*self.flags.get("--mcp-config", ()), *self.flags.get("--mcp-config=", ())]
        if "mcp_config" in self.texts:  # The input of the action's earlier versions.
            configs.append(QuotedWord(self.texts["mcp_config"], "single", []))
        return configs


def steps(source: Source) -> list[ActionStep]:
    found = {}
    for node in yaml.parse(source).root.walk():
        action = _ACTION.fullmatch(str(as_dict(node.data).get("uses")))
        given = node.find("with")
        if not action or not given or not given.children:
            continue
        inputs = given.members()
        texts = _written_inputs(source, inputs)
        # Steps that share their inputs through an alias are one.
        place = tuple(text.starts[0] for text in texts.values())
        found[place] = ActionStep(bool(action["base"]), action["ref"], inputs, texts, _flags(texts.get("claude_args")))
    return list(found.values())


def _written_inputs(source: Source, inputs: dict[str, Node]) -> dict[str, Quoted]:
    texts = {}
    for name in ("claude_args", "mcp_config", *_TOOL_INPUTS):
        value = inputs.get(name)
        if value and isinstance(value.data, str) and source.text[value.start] != "*":
            texts[name] = quoted.scalar(source, value)
    return texts


def _flags(line: Quoted | None) -> dict[str, list[QuotedWord]]:
    if not line:
        return {}
    flags: dict[str, list[QuotedWord]] = {}
    values = flags.setdefault("", [])
    for word in quoted.words(line):
        if not word.quoted.text.startswith("--"):
            values.append(word)
            continue
        flag, sign, attached = word.quoted.text.partition("=")
        if flag == "--mcp-config":
            flag += sign  # The action does not merge a config that is attached to its flag.
        values = flags.setdefault(flag, [])
        if attached and flag in TOOL_FLAGS:
            values.append(word)
    return flags


def is_inline(config: QuotedWord) -> bool:
    return config.quoted.text.lstrip().startswith("{")


class _InnerSource(Source):
    """Counts lines as the file around it does."""

    def __init__(self, outer: Source, text: Quoted) -> None:
        super().__init__(outer.path, text.text)
        self.outer = outer
        self.starts = text.starts

    def position(self, offset: int) -> tuple[int, int]:
        return self.outer.position(self.starts[offset])


def inline_json(source: Source, text: Quoted) -> Document | None:
    """Offsets count from the start of `text`. None where an expression supplies part of the syntax."""
    try:
        return jsonc.parse(_InnerSource(source, text))
    except InputError as error:
        if STAND_IN.match(text.text, error.offset):
            return None
        raise InputError(source, text.starts[error.offset], str(error), error.rule) from error


def fitted(json: str, like: Quoted) -> str:
    """JSON that stood on one line stays on one."""
    if "\n" in like.text:
        return json
    unindented = re.sub(r"\n\s*", "\n", json)
    return re.sub(r"(?<=[{\[])\n|\n(?=[}\]])", "", unindented).replace("\n", " ")


class _Origin(NamedTuple):
    """Where in a quoted text a node comes from."""

    placed: Node  # Held here so that its id is not used again.
    inner: Node
    text: Quoted
    editor: BracketEditor | None  # None where the node is the whole text.


class _QuotedEditor:
    """Hands out nodes that point into the file, and takes edits to them back through the quoting."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._origins: dict[int, _Origin] = {}

    def placed(self, node: Node, text: Quoted, editor: BracketEditor | None) -> Node:
        children = tuple(self.placed(child, text, editor) for child in node.children)
        span = text.span(node.start, node.end)
        key_span = text.span(node.key_start, node.key_end)
        placed = Node(node.data, *span, children, node.key, *key_span)
        self._origins[id(placed)] = _Origin(placed, node, text, editor)
        return placed

    def whole(self, text: Quoted) -> Node:
        placed = Node(text.text, *text.span(0, len(text.text)))
        self._origins[id(placed)] = _Origin(placed, placed, text, None)
        return placed

    def text_edits(self, edit: NodeEdit) -> Iterator[TextEdit]:
        _, node, text, editor = self._origins[id(edit.node)]
        if editor:
            for change in editor.text_edits(edit._replace(node=node)):
                yield text.in_file(change._replace(text=fitted(change.text, text)))
        elif isinstance(edit, Replace):
            yield from text.rewriting(edit.value)


def embedding(source: Source, found: list[ActionStep], servers_in: Callable[[Node], list[Node]]) -> EmbeddedServers:
    """A block for each step, as the action merges a step's configs into one."""
    editor = _QuotedEditor(source)
    blocks = []
    for step in found:
        servers = []
        for config in filter(is_inline, step.configs):
            with suppress(InputError):
                if document := inline_json(source, config.quoted):
                    json_editor = BracketEditor(source.with_text(config.quoted.text))
                    servers += servers_in(editor.placed(document.root, config.quoted, json_editor))
        blocks.append(Block(servers, list(_references(step, editor))))
    return EmbeddedServers(blocks, editor.text_edits)


def _references(step: ActionStep, editor: _QuotedEditor) -> Iterator[Reference]:
    for flag, role in TOOL_FLAGS.items():
        for word in step.flags.get(flag, ()):
            yield Reference(editor.whole(word.quoted), role)
    for name, role in _TOOL_INPUTS.items():
        if name in step.texts:
            yield Reference(editor.whole(step.texts[name]), role)
    for name in ("settings", *_TOOL_INPUTS):
        if name in step.inputs and name not in step.texts:
            yield Reference(step.inputs[name], "mention")
