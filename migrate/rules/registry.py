"""Every rule. Each has a page in `manual/`. Rules of one kind run in the order in which they stand here."""

from functools import cache

from migrate.model import rule_name
from migrate.rules import exceptions
from migrate.rules.across_files import ignored_timer, misplaced_config, sdk_timeout, timer_unit, unused_launcher
from migrate.rules.entry.command_line import (
    bridge,
    command_with_arguments,
    docker_env,
    docker_flags,
    mangled_switch,
    misplaced_flag,
)
from migrate.rules.entry.credentials import client_secret, literal_secret, placeholder, possible_secret
from migrate.rules.entry.fields import foreign_field, ignored_field
from migrate.rules.entry.program import not_a_program
from migrate.rules.entry.references import blanked_credential, own_env_reference, plugin_variable, reserved_variable
from migrate.rules.entry.restrictions import allowed_tools, auto_approval, blocked_tools, ignored_disabled
from migrate.rules.entry.shell_forms import command_substitution, shell_variable, unexpanded_variable
from migrate.rules.entry.transport import (
    bad_url,
    editor_sign_in,
    hosted_connector,
    missing_type,
    unknown_type,
    wrong_transport,
)
from migrate.rules.entry.values import misplaced_timer, short_timeout, wrong_value_type
from migrate.rules.entry.variables import editor_variable, newly_expanded, unsupported_variable
from migrate.rules.entry.whitespace import single_backslash, stray_whitespace
from migrate.rules.launch.directory import ignored_cwd, ignored_env_file, launch_directory
from migrate.rules.launch.paths import home_path, machine_path, relative_path, workspace_variable
from migrate.rules.launch.systems import plugin_shell, unportable_home, windows_entry
from migrate.rules.launch.wrappers import inline_wrapper, launcher_file
from migrate.rules.names import invalid_name, name_clash, reserved_name
from migrate.rules.rule import DocumentKind, DocumentRule, EntryRule, FormatName, ProjectRule, RaisedRule, Rule
from migrate.rules.structure import comment, duplicate_key, encoding, invalid_entry, trailing_comma, wrapper
from migrate.rules.subagents import subagent_servers, subagent_variable
from migrate.rules.workflows import (
    action_dropped_config,
    action_old_input,
    action_quoting,
    action_tools,
    action_unread_servers,
)

_CONFIG: tuple[FormatName, ...] = ("config",)
# The formats in which Claude Code's launch directory is the user's choice.
_LAUNCHED: tuple[FormatName, ...] = ("config", "subagent")

# Each sees the entry as those above have left it: its shape first, then its text, then how it starts.
ENTRY_RULES = [
    EntryRule("newly-expanded", newly_expanded, formats=_CONFIG),
    EntryRule("foreign-field", foreign_field, evidence="key", shapes=True),
    EntryRule("unknown-type", unknown_type, shapes=True),
    EntryRule("missing-type", missing_type, evidence="key", shapes=True, exceptions=exceptions.TYPE_OF_COMPUTED_URL),
    EntryRule(rule_name.WRONG_TRANSPORT, wrong_transport, "will not start", shapes=True),
    EntryRule("wrong-value-type", wrong_value_type),
    EntryRule(rule_name.NOT_A_PROGRAM, not_a_program, "will not start", evidence="command", halts=True),
    EntryRule("single-backslash", single_backslash),
    EntryRule("stray-whitespace", stray_whitespace),
    EntryRule(rule_name.COMMAND_WITH_ARGUMENTS, command_with_arguments, "will not start"),
    EntryRule("mangled-switch", mangled_switch, "will not start"),
    EntryRule("misplaced-flag", misplaced_flag, evidence="command"),
    EntryRule("docker-flags", docker_flags, "will not start", evidence="command"),
    EntryRule("editor-variable", editor_variable, exceptions={"program": exceptions.unless_fix_writes_root}),
    EntryRule("shell-variable", shell_variable),
    EntryRule(rule_name.UNSUPPORTED_VARIABLE, unsupported_variable),
    EntryRule("unexpanded-variable", unexpanded_variable),
    EntryRule("plugin-variable", plugin_variable),
    EntryRule("command-substitution", command_substitution),
    EntryRule("bridge", bridge, evidence="command"),
    EntryRule("own-env-reference", own_env_reference),
    EntryRule("docker-env", docker_env, "still works", evidence="command"),
    EntryRule("bad-url", bad_url, "will not start"),
    EntryRule(rule_name.HOSTED_CONNECTOR, hosted_connector, "machine", formats=_CONFIG),
    EntryRule("editor-sign-in", editor_sign_in, formats=_CONFIG),
    EntryRule(
        rule_name.BLANKED_CREDENTIAL, blanked_credential, "machine", exceptions={"subagent": exceptions.only_in_headers}
    ),
    EntryRule("reserved-variable", reserved_variable, "still works", formats=_CONFIG),
    EntryRule(
        rule_name.LITERAL_SECRET, literal_secret, "still works", exceptions={"subagent": exceptions.secret_in_subagent}
    ),
    EntryRule(rule_name.POSSIBLE_SECRET, possible_secret, "still works"),
    EntryRule("client-secret", client_secret, formats=_CONFIG),
    EntryRule(rule_name.PLACEHOLDER, placeholder, "will not start"),
    EntryRule("ignored-cwd", ignored_cwd, evidence="key", exceptions={"program": exceptions.unless_entry_has_root}),
    EntryRule(
        "ignored-env-file", ignored_env_file, evidence="key", exceptions={"program": exceptions.unless_entry_has_root}
    ),
    EntryRule("workspace-variable", workspace_variable, exceptions={"program": exceptions.build_path_in_program}),
    EntryRule("home-path", home_path),
    EntryRule("machine-path", machine_path, "machine", formats=_LAUNCHED),
    EntryRule("relative-path", relative_path, "machine", formats=_LAUNCHED, follows="workspace-variable"),
    EntryRule("launch-directory", launch_directory, "machine", formats=_LAUNCHED, evidence="command"),
    EntryRule("unportable-home", unportable_home, "machine", formats=_LAUNCHED),
    EntryRule("windows-entry", windows_entry, "machine", formats=_CONFIG),
    EntryRule("inline-wrapper", inline_wrapper, "still works", formats=_CONFIG),
    EntryRule("launcher-file", launcher_file, "will not start", formats=_CONFIG),
    EntryRule("plugin-shell", plugin_shell, "still works", formats=_CONFIG),
    EntryRule("short-timeout", short_timeout, "still works"),
    EntryRule("misplaced-timer", misplaced_timer, "still works"),
    EntryRule(
        rule_name.IGNORED_DISABLED, ignored_disabled, "still works", restricts=True, exceptions=exceptions.NO_OFF_LIST
    ),
    EntryRule(
        rule_name.BLOCKED_TOOLS, blocked_tools, "still works", restricts=True, exceptions=exceptions.OWN_DENY_LIST
    ),
    EntryRule(rule_name.ALLOWED_TOOLS, allowed_tools, "still works", restricts=True),
    EntryRule("auto-approval", auto_approval, "still works"),
    EntryRule("ignored-field", ignored_field, "still works", evidence="key"),
    EntryRule("subagent-variable", subagent_variable, formats=("subagent",)),
]
# This one judges what the others have left of the entry.
LAST_ENTRY_RULE = EntryRule(rule_name.INVALID_ENTRY, invalid_entry)

DOCUMENT_RULES = [
    DocumentRule("reserved-name", reserved_name, ("names",)),
    DocumentRule("name-clash", name_clash, ("names",)),
    DocumentRule("invalid-name", invalid_name, ("names",), "still works"),
    DocumentRule(rule_name.ENCODING, encoding, ("config",)),
    DocumentRule(rule_name.COMMENT, comment, ("config", "inline config")),
    DocumentRule(rule_name.TRAILING_COMMA, trailing_comma, ("config", "inline config")),
    DocumentRule(
        rule_name.DUPLICATE_KEY,
        duplicate_key,
        ("config", "inline config", "program servers", "subagent servers"),
        exceptions={"program servers": exceptions.only_reported, "subagent servers": exceptions.only_reported},
    ),
    DocumentRule(
        rule_name.WRAPPER,
        wrapper,
        ("config", "inline config", "program servers"),
        exceptions={"program servers": exceptions.list_in_program},
    ),
    DocumentRule("subagent-servers", subagent_servers, ("front matter",)),
    DocumentRule("action-old-input", action_old_input, ("workflow",)),
    DocumentRule("action-quoting", action_quoting, ("workflow",)),
    DocumentRule("action-dropped-config", action_dropped_config, ("workflow",)),
    DocumentRule("action-unread-servers", action_unread_servers, ("workflow",)),
]

PROJECT_RULES = [
    ProjectRule("unused-launcher", unused_launcher, "config", "still works"),
    ProjectRule(rule_name.MISPLACED_CONFIG, misplaced_config, "never loaded"),
    ProjectRule("timer-unit", timer_unit, "settings", "still works"),
    ProjectRule("ignored-timer", ignored_timer, "settings", "still works"),
    ProjectRule("action-tools", action_tools, "workflow"),
    ProjectRule(rule_name.SDK_TIMEOUT, sdk_timeout, "root", "machine"),
]

_RAISED_RULES = [
    RaisedRule(rule_name.SYNTAX_ERROR),
    RaisedRule(rule_name.UNREADABLE_FILE),
    RaisedRule(rule_name.FILE_TOO_LARGE),
    RaisedRule(rule_name.CLIENT_SETTING),
    RaisedRule(rule_name.CLIENT_TIMEOUT),
    RaisedRule(rule_name.NOTHING_TO_LAUNCH),
    RaisedRule(rule_name.COMPUTED_ENTRY),
    RaisedRule(rule_name.CONFLICT),
    RaisedRule(rule_name.CANNOT_EXPRESS),
]

_ALL: list[Rule] = [*ENTRY_RULES, LAST_ENTRY_RULE, *DOCUMENT_RULES, *PROJECT_RULES, *_RAISED_RULES]
RULES = {rule.name: rule for rule in _ALL}
ENTRY_RULE_NAMED = {rule.name: rule for rule in [*ENTRY_RULES, LAST_ENTRY_RULE]}


def rule_names() -> list[str]:
    return sorted(RULES)


@cache
def entry_rules(file_format: FormatName) -> list[EntryRule]:
    return [rule for rule in ENTRY_RULES if file_format in rule.formats]


@cache
def document_rules(kind: DocumentKind) -> list[DocumentRule]:
    return [rule for rule in DOCUMENT_RULES if kind in rule.kinds]
