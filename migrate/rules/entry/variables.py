"""Variables in the forms of other clients."""

import re
from collections.abc import Iterator

from migrate.claude.variables import NAME, REFERENCE, steers_claude_code
from migrate.clients.vocabulary import field_meant
from migrate.command.bridges import resolved_by_bridge
from migrate.command.launcher.launch import HOME, ROOT, WINDOWS_HOME
from migrate.command.parser import command_of, is_set_by_script
from migrate.command.path_candidates import is_free_text
from migrate.model.finding import Fix, Problem, Variable, label
from migrate.model.node import KeyPath, as_dict, leaves
from migrate.model.patterns import lazy
from migrate.model.server import Dialect, Prompt, Server
from migrate.model.windows import with_separator
from migrate.rules.context import Context
from migrate.rules.entry.texts import code_fields, is_handed_on, name_and_value, substitution, variable_texts
from migrate.rules.launch.relaunch import for_windows

_FOREIGN = lazy(r"\$\{\{[^{}]*\}\}|\$\{[^{}]*\}|(?<!\$)\{(?:env|file):[^{}]*\}")
_FROM_ENVIRONMENT = lazy(
    rf"\$?\{{(?:env:|localEnv:|containerEnv:|(?:process\.)?env\.|\{{\s*(?:secrets|env)\.)({NAME})(?::-?([^{{}}]*+))?\s*\}}\}}?",
    re.IGNORECASE | re.ASCII,
)
_MAY_BE_FOREIGN = lazy(r"\{(?![A-Z0-9_]++\})|\{CLAUDE_PROJECT_DIR")
_ANY_FORM = rf"\$\{{[^${{}}]*\}}|\$(?P<dollar>{NAME})|%(?P<percent>{NAME})%|^~(?=/|$)"
_LAUNCH_FIELDS = ("command", "args", "env", "cwd", "envFile", "url", "headers")
_ROOT_NAMES = {"workspaceRoot", "cwd", "localWorkspaceFolder", "containerWorkspaceFolder"}
_BASENAMES = {"workspaceFolderBasename", "workspaceRootFolderName", "localWorkspaceFolderBasename"}
_EDITOR_STATE = lazy(
    r"\$\{(?:(?:config|command|input|env|file|extensionInstallFolder|workspaceFolder\w*+):(?!-)[^{}]*|file(?:[A-Z]\w*)?"
    r"|relativeFile\w*|lineNumber|columnNumber|selectedText|execPath|execInstallFolder|workspaceFolderBasename)\}"
    r"|\$\{\{[^{}]*\}\}|(?<!\$)\{file:[^{}]*\}"
)
# No shell, language or template has these. In one, any other form may be its own: `${file}`, `{env:e}`.
_UNMISTAKABLE = (
    r"\$\{(?:(?:input|config|command|env|localEnv|containerEnv):[A-Za-z_]|\w*[wW]orkspace[A-Z]|userHome\}|pathSeparator\}"
    r"|/\}|\{\s*(?:secrets|env)\.)"
)
_NEVER_EXPANDED = "Claude Code expands no variable in {}, so `{}` stays as text."


def without_editor_forms(text: str) -> str:
    return _EDITOR_STATE.sub("", _FROM_ENVIRONMENT.sub("", text))


def newly_expanded(server: Server, context: Context) -> Iterator[Problem]:
    dialect = context.dialect
    if dialect.expands_braces and dialect.expands_only is None:
        return
    relayed = resolved_by_bridge(server.written)
    now = "\0".join(text for _, text in server.texts)
    launch = {key: value for key, value in server.written.items() if field_meant(key) in _LAUNCH_FIELDS}
    for field, value in leaves(launch):
        forms = {found[0]: found for found in re.finditer(_ANY_FORM, str(value))}
        for form, found in forms.items():
            reference = REFERENCE.fullmatch(form)
            if reference and reference["name"] in relayed:
                continue
            difference = _difference(found, now, dialect)
            if not difference:
                continue
            message = f"{dialect.title} {difference}"
            remedy = f"Check that `{label(field)}` should get its value."
            if (
                reference
                and reference["default"] is None
                and is_set_by_script(server.written, field, reference["name"])
            ):
                name = reference["name"]
                message = f"The script sets {name}, but Claude Code fills in `{form}` first if it has that variable."
                remedy = f"Write `${name}`, which only the shell expands."
            yield Problem(field, message, remedy, severity="warning", offset=server.first.node_at(field).lead)


def _difference(found: re.Match[str], now: str, dialect: Dialect) -> str | None:
    """How the source client and Claude Code differ on a form. `now` holds the texts as the rules have left them."""
    form = found[0]
    reference = REFERENCE.fullmatch(form)
    if dialect.expands_only is None:
        if reference and reference["name"].isupper():
            return f"does not document expanding `${{{reference['name']}}}`; Claude Code expands it."
        return None
    if reference:
        gets_value = True
    elif name := found["dollar"] or found["percent"]:
        gets_value = f"${{{name}}}" in now
    elif form == "~":
        gets_value = found.string not in now
    else:
        gets_value = form not in now
    if gets_value and not re.fullmatch(dialect.expands_only, form):
        return f"passed `{form}` on as text; in Claude Code the server gets a value instead."
    return None


class _EditorForms:
    """Translates the forms in one text. `needed` collects the variables that stand in for inputs."""

    def __init__(self, server: Server, context: Context, field: KeyPath, text: str, on_windows: bool = False) -> None:
        self.server = server
        self.context = context
        self.on_windows = on_windows
        self.needed: dict[str, Variable] = {}
        self.is_code = field in code_fields(server)
        name, _ = name_and_value(server, field, text)
        # A template, a pattern, or what may be a line of code for something that we cannot see into.
        self.is_free_text = is_free_text(name) or (" " in text and is_handed_on(server, field))

    def is_own_syntax(self, form: str) -> bool:
        """Whether the form belongs to the script or template that it stands in, and not to a client."""
        if not self.is_code and not self.is_free_text:
            return False
        if self.context.policy.worked_elsewhere:
            if re.match(r"\{(?:env:[A-Z_][A-Z_0-9]|file:[./~])", form):
                return False
        elif self.is_code and form.startswith("${env:"):
            return bool(command_of(self.server).step("powershell"))
        if form == "${CLAUDE_PROJECT_DIR}":  # A server's environment has it, so a shell fills it in.
            return self.is_code
        return not re.match(_UNMISTAKABLE, form)

    def translate(self, match: re.Match[str]) -> str:
        form = match[0]
        if self.is_own_syntax(form):
            return form
        if variable := _FROM_ENVIRONMENT.fullmatch(form):
            return _reference(variable[1], variable[2])
        name, _, argument = form[2:-1].partition(":")
        if name == "input":
            return self._input(argument) or form
        if name in ("pathSeparator", "/"):
            return "\\" if self.on_windows else "/"
        if name == "userHome":
            return WINDOWS_HOME if self.on_windows else HOME
        folder = _folder(name, argument, self.context)
        return form if folder is None else folder

    def _input(self, identifier: str) -> str | None:
        from migrate.secrets.scanner import is_pasted_token  # A clean `check` does not load the scanner.

        prompt = self.context.dialect.prompts.get(identifier, Prompt())
        if not identifier or identifier.startswith("-") or prompt.computed:
            return None
        if is_pasted_token(identifier):  # Left as it is, it moves out like any other secret.
            return None
        name = self.context.variable_names.for_purpose((identifier, prompt.description), identifier)
        purpose = prompt.description or f"the answer to the input `{identifier}`"
        default = None if prompt.password else prompt.default
        if default and "}" in default:
            default = None
            purpose += " (its default cannot be written as one)"
        if default is None and re.search(r"(?i)(?<!not )\boptional\b", prompt.description):
            default = ""
        self.needed[name] = Variable(name, purpose, optional=default is not None, is_secret=prompt.password)
        return _reference(name, default)


def _reference(name: str, default: str | None) -> str:
    if default is None:
        return f"${{{name}}}"
    return f"${{{name}:-{default}}}"


def _folder(name: str, argument: str, context: Context) -> str | None:
    """What a variable for a workspace folder or its name becomes. `argument` names one of several folders."""
    folder = context.dialect.folders.get(argument) if argument else context.root
    if name in _BASENAMES and folder and not context.floating:
        return re.split(r"[/\\]", folder)[-1]
    if name == "workspaceFolder" and argument and folder:
        return ROOT if folder == context.root else folder
    is_root = name in _ROOT_NAMES or (name == "CLAUDE_PROJECT_DIR" and context.scope != "plugin")
    if is_root and not argument:
        return ROOT
    return None


def _with_foreign_forms(server: Server) -> list[tuple[KeyPath, str]]:
    return [(field, text) for field, text in variable_texts(server) if _MAY_BE_FOREIGN.search(text)]


def editor_variable(server: Server, context: Context) -> Iterator[Problem]:
    texts = _with_foreign_forms(server)
    if not texts:
        return
    written = set(_FOREIGN.findall(str(server.written)))
    on_windows = for_windows(server, context)
    for field, text in texts:
        forms = _EditorForms(server, context, field, text, on_windows)
        if on_windows:
            text = with_separator(text, "${userHome}", "\\")
        change = substitution(field, text, _FOREIGN, forms.translate)
        if not change:
            continue
        old, new, edit = change
        message = f"Claude Code does not expand `{old}`."
        prompt = context.dialect.prompts.get(old.removeprefix("${input:").removesuffix("}"))
        if prompt and prompt.setting:
            message = f"{prompt.setting} takes a value that you supply."
        elif old not in written:  # A client's reader put it in place of a form of its own.
            message = f"{context.dialect.title} fills in `{old}` in its own way."
            if old.startswith("${input:"):
                message = f"{context.dialect.title} fills in a value in `{label(field)}`, and Claude Code cannot."
        if new == ROOT:
            remedy = "Use the project root."
        elif steers_claude_code(new[2:-1]):
            remedy = "Use the form `${NAME}`."  # `reserved-variable` gives the name.
        else:
            remedy = f"Use `{new}`."
        # Another name for the root is one mistake, which `workspace-variable` reports.
        is_root = all(forms.translate(match) in (match[0], ROOT) for match in _FOREIGN.finditer(text))
        translated = Fix((edit,), variables=tuple(forms.needed.values()))
        yield Problem(field, message, remedy, translated, "note" if is_root else "error")


def unsupported_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in _with_foreign_forms(server):
        forms = _EditorForms(server, context, field, text)
        for form in dict.fromkeys(_EDITOR_STATE.findall(text)):
            if not forms.is_own_syntax(form):
                message = f"`{form}` has no equivalent in Claude Code, so `{label(field)}` would not get its value."
                yield Problem(field, message, "Write the value itself, or a ${VARIABLE} that holds it.", fatal=True)
    for name in ("env", "headers"):
        for key in as_dict(server.entry.get(name)):
            if found := _FOREIGN.search(key):
                message = _NEVER_EXPANDED.format(f"the names under `{name}`", found[0])
                yield Problem((name, key), message, "Write the value itself.", fatal=True)
    for key, value in as_dict(server.entry.get("oauth")).items():
        found = _FOREIGN.search(str(value))
        if found and key != "clientSecret":
            message = _NEVER_EXPANDED.format(f"`oauth.{key}`", found[0])
            yield Problem(("oauth", key), message, "Write the value itself.")
