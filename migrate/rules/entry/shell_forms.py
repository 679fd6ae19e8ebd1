"""What only a shell would expand. Claude Code starts a server without one."""

import re
from collections.abc import Iterator

from migrate.claude.variables import AMBIENT, NAME, PLUGIN_VARIABLE
from migrate.command.parser import command_of
from migrate.command.path_candidates import is_free_text
from migrate.model.finding import Problem, Severity, label
from migrate.model.node import KeyPath, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.entry.intent import is_handed_on, named, outside_code, rewriting
from migrate.rules.entry.variables import without_editor_forms
from migrate.secrets.names import is_secret_name, words

_SHELL_FORM = re.compile(
    # After a letter or one of these marks, a dollar is part of a password, a pattern or a query.
    r"(?<![\w$\\!#%^&*+?])\$(?i:env:)?(?P<plain>[A-Z_][A-Z0-9_]*+)(?![\w(])"
    r"|\$\{(?P<dashed>[A-Z_][A-Z0-9_]*)-(?P<default>[^${}]*)\}"
)
# A client that expands these may leave an unset one as it is, so `pa$word` can have been just that.
_ANY_DOLLAR = re.compile(rf"(?:(?<![A-Za-z0-9])|(?=\$[A-Z_][A-Z0-9_]+\b))\$(?P<plain>{NAME})")
_DOLLAR_IN_A_WORD = re.compile(rf"\$(?P<plain>{NAME})")
_WINDOWS_FORM = re.compile(r"%(?P<plain>[A-Z][A-Z0-9_]{2,}|(?:Local)?AppData|UserProfile|ProgramFiles|SystemRoot)%")
_NEVER_EXPANDS = re.compile(
    rf"(?P<nested>\$\{{{NAME}:-[^{{}}]*\$\{{[^{{}}]*\}}\}}?)|\$\{{(?!{NAME}(?:\}}|:-))[^{{}}]+\}}"
)
_SUBSTITUTION = re.compile(r"\$\([A-Za-z<./~][^()]*+[()]|^`[A-Za-z][^`]*`$")
_SCHEME = re.compile(r"(?:(?<![\w-])[\w-]++: ?)?(?:Bearer|Basic|Token) ", re.IGNORECASE)


def _value(server: Server, field: KeyPath, text: str) -> str | None:
    """The value in a text, less `Bearer`. None where it may be meant as it stands."""
    name, value = named(server, field, text)
    if is_free_text(name) or is_handed_on(server, field):
        return None
    return value[scheme.end() :] if (scheme := _SCHEME.match(value)) else value


def _are_variables(server: Server, field: KeyPath, text: str, pattern: re.Pattern[str]) -> bool:
    """Whether each match can only be a variable, unlike `$ROOT.items`, `%ADMIN%` or the password `$ECRET1`."""
    value = _value(server, field, text)
    if value is None or (field[0] != "headers" and " " in value and value[0] not in "$%"):
        return False
    key, env = named(server, field, text)[0], as_dict(server.entry.get("env"))
    is_token = bool(_SCHEME.search(text[:200])) or (is_secret_name(key) and "PASS" not in key.upper())
    namesake = "_".join(words(key))
    authority = re.match(r"[\w+]+://[^/?]*", value)

    def is_variable(match: re.Match[str]) -> bool:
        name, following = match["plain"], value[match.end() : match.end() + 1]
        if not name or (AMBIENT.fullmatch(name.upper()) and following in ("", "/", "\\", ":", ";")):
            return True
        if following in (".", "[", " ") or (name in env and name != key and not server.is_remote):
            return False  # A member of something, a sentence, or the server's own way to read its `env`.
        is_telling = "_" in name.strip("_") or name == namesake or is_secret_name(name) or following == "\\"
        return is_telling or (is_token and name.isalpha()) or bool(authority and match.start() < authority.end())

    return all(map(is_variable, pattern.finditer(value)))


def shell_variable(server: Server, context: Context) -> Iterator[Problem]:
    def translate(match: re.Match[str]) -> str:
        return f"${{{match['plain']}}}" if match["plain"] else f"${{{match['dashed']}:-{match['default']}}}"

    for field, text in outside_code(server):
        patterns = [_ANY_DOLLAR, _SHELL_FORM, _DOLLAR_IN_A_WORD] if context.dialect.expands_dollar else [_SHELL_FORM]
        cmd_expands_it = field[0] == "args" and command_of(server).step("cmd")
        if "%" in text and not cmd_expands_it and not re.search(r"%[0-9A-F]{2}(?![A-Z_])", text):
            patterns.append(_WINDOWS_FORM)
        for pattern in patterns:
            if change := rewriting(field, text, pattern, translate):
                old, new, rewrite = change
                message = f"Claude Code passes `{old}` on as text."
                if pattern is _ANY_DOLLAR or _are_variables(server, field, text, pattern):
                    yield Problem(field, message, f"Use `{new}`.", rewrite)
                else:
                    remedy = f"If it means a variable, use `{new}`."
                    yield Problem(field, message, remedy, rewrite._replace(safe=False), "warning")
                break


def _severity(is_mistake: bool, context: Context) -> Severity:
    return "error" if is_mistake and not context.policy.worked_elsewhere else "warning"


def unexpanded_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in outside_code(server):
        if not _NEVER_EXPANDS.search(text):
            continue
        rest = _SHELL_FORM.sub("", without_editor_forms(text))
        # A plugin's own variables are filled in first, so they may stand in a default.
        rest = PLUGIN_VARIABLE.sub("", rest.replace("${CLAUDE_PROJECT_DIR}", "") if context.host == "plugin" else rest)
        if form := _NEVER_EXPANDS.search(rest):
            # `${1}` and `${a.b}` may be the server's own template.
            is_variable = _value(server, field, text) == form[0] and bool(re.match(rf"\$\{{{NAME}[-:]", form[0]))
            is_mistake = bool(form["nested"]) or server.is_remote or is_variable
            message = f"Claude Code passes `{form[0]}` on as text."
            remedy = "Only ${NAME} and ${NAME:-default} expand, and a default cannot hold another variable."
            yield Problem(field, message, remedy, severity=_severity(is_mistake, context))


def command_substitution(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in outside_code(server):
        if _SUBSTITUTION.search(text):
            value = _value(server, field, text) or ""
            whole = _SUBSTITUTION.match(value)
            is_mistake = server.is_remote or bool(whole and whole[0][0] == "$" and value[whole.end() :][:1] in "/:")
            script = "a script" if context.on_windows else "a `sh -c` script"
            way = "`headersHelper`" if server.is_remote else script
            message = f"No shell runs the command in `{label(field)}`; the server gets it as text."
            remedy = f"Use a ${{VARIABLE}}, or run it from {way}."
            yield Problem(field, message, remedy, severity=_severity(is_mistake, context))
