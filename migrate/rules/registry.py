"""Every rule. Each has a page in `manual/`. Rules on the same thing run in this order."""

from functools import cache

from migrate.rules.rule import LAUNCHED, HostName, Rule, Target
from migrate.rules.signs import COPY, FORM, ODD_TEXT, PROGRAM, REFERENCE, REMOTE, UNUSUAL

_ALL = (
    # Each sees the entry as those above have left it: its shape first, then its text, then how it starts.
    Rule("newly-expanded", "entry", "rules.entry.variables", hosts=("file",), needs=COPY),
    Rule("foreign-field", "entry", "rules.entry.fields", evidence="key", shapes=True, needs=UNUSUAL),
    Rule("unknown-type", "entry", "rules.entry.transport", shapes=True, needs=UNUSUAL),
    Rule("missing-type", "entry", "rules.entry.transport", evidence="key", shapes=True, needs=UNUSUAL),
    Rule("wrong-transport", "entry", "rules.entry.transport", "will not start", shapes=True, needs=REMOTE),
    Rule("wrong-value-type", "entry", "rules.entry.values", needs=UNUSUAL),
    Rule("single-backslash", "entry", "rules.entry.whitespace", needs=ODD_TEXT),
    Rule("stray-whitespace", "entry", "rules.entry.whitespace", needs=ODD_TEXT),
    Rule("command-with-arguments", "entry", "rules.entry.arguments", "will not start", needs=ODD_TEXT),
    Rule("mangled-switch", "entry", "rules.entry.arguments", "will not start", needs=PROGRAM),
    Rule("misplaced-flag", "entry", "rules.entry.arguments", evidence="command", needs=PROGRAM),
    Rule("docker-flags", "entry", "rules.entry.containers", "will not start", evidence="command", needs=PROGRAM),
    Rule("editor-variable", "entry", "rules.entry.variables", needs=FORM),
    Rule("shell-variable", "entry", "rules.entry.shell_forms", needs=FORM),
    Rule("unsupported-variable", "entry", "rules.entry.variables", needs=FORM),
    Rule("unexpanded-variable", "entry", "rules.entry.shell_forms", needs=FORM),
    Rule("plugin-variable", "entry", "rules.entry.plugins", needs=FORM),
    Rule("command-substitution", "entry", "rules.entry.shell_forms", needs=FORM),
    Rule("bridge", "entry", "rules.entry.bridges", evidence="command", needs=UNUSUAL),
    Rule("own-env-reference", "entry", "rules.entry.references", needs=REFERENCE),
    Rule("docker-env", "entry", "rules.entry.containers", "still works", evidence="command", needs=PROGRAM),
    Rule("bad-url", "entry", "rules.entry.transport", "will not start", needs=REMOTE),
    Rule("hosted-connector", "entry", "rules.entry.transport", "machine", hosts=("file",), needs=REMOTE),
    Rule("editor-sign-in", "entry", "rules.entry.transport", hosts=("file",), needs=COPY),
    Rule("blanked-credential", "entry", "rules.entry.references", "machine", needs=REFERENCE),
    Rule("reserved-variable", "entry", "rules.entry.references", "still works", hosts=("file",), needs=REFERENCE),
    Rule("literal-secret", "entry", "rules.entry.credentials", "still works"),
    Rule("possible-secret", "entry", "rules.entry.credentials", "still works"),
    Rule("client-secret", "entry", "rules.entry.credentials", hosts=("file",), needs=UNUSUAL),
    Rule("placeholder", "entry", "rules.entry.credentials", "will not start"),
    Rule("ignored-cwd", "entry", "rules.launch.launching", evidence="key", needs=UNUSUAL),
    Rule("ignored-env-file", "entry", "rules.launch.launching", evidence="key", needs=UNUSUAL),
    Rule("workspace-variable", "entry", "rules.launch.paths", needs=FORM),
    Rule("home-path", "entry", "rules.launch.paths", needs=FORM),
    Rule("machine-path", "entry", "rules.launch.paths", "machine", hosts=LAUNCHED, needs=PROGRAM),
    Rule(
        "relative-path",
        "entry",
        "rules.launch.paths",
        "machine",
        hosts=LAUNCHED,
        follows="workspace-variable",
        needs=PROGRAM,
    ),
    Rule(
        "launch-directory",
        "entry",
        "rules.launch.directory",
        "machine",
        hosts=LAUNCHED,
        evidence="command",
        needs=PROGRAM,
    ),
    Rule("unportable-home", "entry", "rules.launch.systems", "machine", hosts=LAUNCHED, needs=FORM),
    Rule("windows-entry", "entry", "rules.launch.systems", "machine", hosts=("file",), needs=COPY),
    Rule("inline-wrapper", "entry", "rules.launch.wrappers", "still works", hosts=("file",), needs=UNUSUAL),
    Rule("launcher-file", "entry", "rules.launch.wrappers", "will not start", hosts=("file",), needs=UNUSUAL),
    Rule("plugin-shell", "entry", "rules.entry.plugins", "still works", hosts=("file",), needs=UNUSUAL),
    Rule("short-timeout", "entry", "rules.entry.values", "still works", needs=UNUSUAL),
    Rule("misplaced-timer", "entry", "rules.file.timers", "still works", needs=UNUSUAL),
    Rule("ignored-disabled", "entry", "rules.entry.restrictions", "still works", needs=UNUSUAL),
    Rule("blocked-tools", "entry", "rules.entry.restrictions", "still works", needs=UNUSUAL),
    Rule("allowed-tools", "entry", "rules.entry.restrictions", "still works", needs=UNUSUAL),
    Rule("auto-approval", "entry", "rules.entry.restrictions", "still works", needs=UNUSUAL),
    Rule("ignored-field", "entry", "rules.entry.fields", evidence="key", needs=UNUSUAL),
    Rule("subagent-variable", "entry", "rules.embedded.subagents", hosts=("subagent",), needs=REFERENCE),
    Rule("invalid-entry", "outcome", "rules.entry.validity"),
    Rule("reserved-name", "name", "rules.project.naming"),
    Rule("name-clash", "name", "rules.project.naming"),
    Rule("invalid-name", "name", "rules.project.naming", "still works"),
    Rule("encoding", "file", "rules.file.structure", hosts=("file",)),
    Rule("comment", "file", "rules.file.structure", hosts=("file", "workflow")),
    Rule("trailing-comma", "file", "rules.file.structure", hosts=("file", "workflow")),
    Rule("duplicate-key", "file", "rules.file.structure"),
    Rule("wrapper", "file", "rules.file.structure", hosts=("file", "program", "workflow")),
    Rule("unused-launcher", "launcher", "rules.launch.wrappers", "still works"),
    Rule("misplaced-config", "place", "rules.project.misplaced"),
    Rule("timer-unit", "settings", "rules.file.timers", "still works"),
    Rule("ignored-timer", "settings", "rules.file.timers", "still works"),
    Rule("sdk-timeout", "script", "budgets.overruns", "machine"),
    Rule("subagent-servers", "front matter", "rules.embedded.subagents"),
    Rule("action-old-input", "step", "rules.embedded.action"),
    Rule("action-quoting", "step", "rules.embedded.action"),
    Rule("action-dropped-config", "step", "rules.embedded.action"),
    Rule("action-tools", "step", "rules.embedded.action"),
    Rule("action-unread-servers", "workflow", "rules.embedded.unread"),
    Rule("syntax-error", "input"),
    Rule("unreadable-file", "input"),
    Rule("file-too-large", "input"),
    Rule("client-setting", "input"),
    Rule("client-timeout", "input"),
    Rule("nothing-to-launch", "input"),
    Rule("computed-entry", "input"),
    Rule("conflict", "input"),
    Rule("cannot-express", "input"),
)

RULES: dict[str, Rule] = {rule.name: rule for rule in _ALL}


def rule_names() -> list[str]:
    return sorted(RULES)


@cache
def rules_on(target: Target, host: HostName | None = None) -> tuple[Rule, ...]:
    return tuple(rule for rule in _ALL if rule.on == target and (host is None or host in rule.hosts))
