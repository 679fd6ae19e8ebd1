"""What only a shell would expand. Claude Code starts a server without one."""

import re
from collections.abc import Iterator

from migrate.claude.variables import NAME, PLUGIN_VARIABLE, is_ambient
from migrate.command.parser import command_of
from migrate.command.path_candidates import is_free_text
from migrate.model.finding import Problem, Severity, fix, label
from migrate.model.node import KeyPath
from migrate.model.patterns import lazy
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.entry.texts import is_handed_on, name_and_value, outside_code, substitution
from migrate.rules.entry.variables import without_editor_forms
from migrate.secrets.names import is_secret_name, words

_SHELL_FORM = lazy(
    # After a letter or one of these marks, a dollar is part of a password, a pattern or a query.
    r"(?<![\w$\\!#%^&*+?])\$(?i:env:)?(?P<plain>[A-Z_][A-Z0-9_]*+)(?![\w(])"
    r"|\$\{(?P<dashed>[A-Z_][A-Z0-9_]*)-(?P<default>[^${}]*)\}"
)
# A client that expands these may leave an unset one as it is, so `pa$word` can have been just that.
_ANY_DOLLAR = lazy(rf"(?:(?<![A-Za-z0-9])|(?=\$[A-Z_][A-Z0-9_]+\b))\$(?P<plain>{NAME})")
_DOLLAR_IN_A_WORD = lazy(rf"\$(?P<plain>{NAME})")
_WINDOWS_FORM = lazy(r"%(?P<plain>[A-Z][A-Z0-9_]{2,}|(?:Local)?AppData|UserProfile|ProgramFiles|SystemRoot)%")
_PERCENT_ENCODED = r"%[0-9A-F]{2}(?![A-Z_])"
_NEVER_EXPANDS = lazy(rf"(?P<nested>\$\{{{NAME}:-[^{{}}]*\$\{{[^{{}}]*\}}\}}?)|\$\{{(?!{NAME}(?:\}}|:-))[^{{}}]+\}}")
_SUBSTITUTION = lazy(r"\$\([A-Za-z<./~][^()]*+[()]|^`[A-Za-z][^`]*`$")
_SCHEME = lazy(r"(?:(?<![\w-])[\w-]++: ?)?(?:Bearer|Basic|Token) ", re.IGNORECASE)


def _value(server: Server, field: KeyPath, text: str) -> str | None:
    """The value in a text, less `Bearer`. None where it may be meant as it stands."""
    name, value = name_and_value(server, field, text)
    if is_free_text(name) or is_handed_on(server, field):
        return None
    if scheme := _SCHEME.match(value):
        return value[scheme.end() :]
    return value


def _are_variables(server: Server, field: KeyPath, text: str, pattern: re.Pattern[str]) -> bool:
    """Whether each match can only be a variable, unlike `$ROOT.items`, `%ADMIN%` or the password `$ECRET1`."""
    value = _value(server, field, text)
    if value is None or (field[0] != "headers" and " " in value and value[0] not in "$%"):
        return False
    key, _ = name_and_value(server, field, text)
    is_token = bool(_SCHEME.search(text[:200])) or (is_secret_name(key) and "PASS" not in key.upper())
    namesake = "_".join(words(key))
    authority = re.match(r"[\w+]+://[^/?]*", value)
    for match in pattern.finditer(value):
        is_in_authority = bool(authority and match.start() < authority.end())
        if not _is_variable(server, match, key, namesake, is_token, is_in_authority):
            return False
    return True


def _is_variable(
    server: Server, match: re.Match[str], key: str, namesake: str, is_token: bool, is_in_authority: bool
) -> bool:
    name = match["plain"]
    after = match.string[match.end() : match.end() + 1]
    if not name or (is_ambient(name.upper()) and after in ("", "/", "\\", ":", ";")):
        return True
    if after in (".", "[", " "):  # A member of something, or a sentence.
        return False
    if name != key and not server.is_remote and name in server.env:
        return False  # It may be the server's own way to read its `env`.
    is_telling = "_" in name.strip("_") or name == namesake or is_secret_name(name) or after == "\\"
    return is_telling or is_in_authority or (is_token and name.isalpha())


def _as_reference(match: re.Match[str]) -> str:
    if match["plain"]:
        return f"${{{match['plain']}}}"
    return f"${{{match['dashed']}:-{match['default']}}}"


def shell_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in outside_code(server):
        patterns = [_SHELL_FORM]
        if context.dialect.expands_dollar:
            patterns = [_ANY_DOLLAR, _SHELL_FORM, _DOLLAR_IN_A_WORD]
        if "%" in text and not re.search(_PERCENT_ENCODED, text):
            cmd_expands_it = field[0] == "args" and command_of(server).step("cmd")
            if not cmd_expands_it:
                patterns.append(_WINDOWS_FORM)
        for pattern in patterns:
            change = substitution(field, text, pattern, _as_reference)
            if not change:
                continue
            message = f"Claude Code passes `{change.old}` on as text."
            if pattern is _ANY_DOLLAR or _are_variables(server, field, text, pattern):
                yield Problem(field, message, f"Use `{change.new}`.", fix(change.edit))
            else:
                remedy = f"If it means a variable, use `{change.new}`."
                yield Problem(field, message, remedy, fix(change.edit, safe=False), "warning")
            break


def _severity(is_mistake: bool, context: Context) -> Severity:
    if is_mistake and not context.policy.worked_elsewhere:
        return "error"
    return "warning"


def unexpanded_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in outside_code(server):
        if not _NEVER_EXPANDS.search(text):
            continue
        rest = _SHELL_FORM.sub("", without_editor_forms(text))
        # A plugin's own variables are filled in first, so they may stand in a default.
        if context.scope == "plugin":
            rest = rest.replace("${CLAUDE_PROJECT_DIR}", "")
        if form := _NEVER_EXPANDS.search(PLUGIN_VARIABLE.sub("", rest)):
            # `${1}` and `${a.b}` may be the server's own template.
            is_variable = _value(server, field, text) == form[0] and bool(re.match(rf"\$\{{{NAME}[-:]", form[0]))
            is_mistake = bool(form["nested"]) or server.is_remote or is_variable
            message = f"Claude Code passes `{form[0]}` on as text."
            remedy = "Only ${NAME} and ${NAME:-default} expand, and a default cannot hold another variable."
            yield Problem(field, message, remedy, severity=_severity(is_mistake, context))


def command_substitution(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in outside_code(server):
        if not _SUBSTITUTION.search(text):
            continue
        value = _value(server, field, text) or ""
        found = _SUBSTITUTION.match(value)
        is_whole = found and value.startswith("$") and value[found.end() :][:1] in ("", "/", ":")
        if server.is_remote:
            way = "`headersHelper`"
        elif context.on_windows:
            way = "a script"
        else:
            way = "a `sh -c` script"
        message = f"No shell runs the command in `{label(field)}`; the server gets it as text."
        remedy = f"Use a ${{VARIABLE}}, or run it from {way}."
        yield Problem(field, message, remedy, severity=_severity(server.is_remote or bool(is_whole), context))
