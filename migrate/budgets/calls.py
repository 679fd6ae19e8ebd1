"""Puts a script's own files together: each client with each request, how long a call can wait, and its proxy."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from migrate.budgets.languages import Language, language_of
from migrate.budgets.reader import REQUEST, SdkFile, SdkOptions, Setting, around
from migrate.budgets.scripts import Script
from migrate.changes.draft import Draft
from migrate.claude.entries import host_of
from migrate.claude.network import proxy_for
from migrate.model.loopback import is_loopback
from migrate.model.source import InputError, Source
from migrate.model.text import counted
from migrate.model.timers import seconds

DEFAULT_RETRIES = 2
_LOOP = re.compile(r"\b(?:for|foreach|while|until|loop)\b|\.(?:each|map|times|forEach|Select)\b")
_RETRY = re.compile(r"(?m)@[\w.]*(?:retry|backoff)|(?:^|;) *(?:retry|redo|goto)\b(?! *[=(:.,])")
_FUNCTION = re.compile(r"\bdef (\w+)|\b(\w+) *=.{0,300}=>|(?<![.\w])(?!if|catch|switch)(\w+)\([^()]*\)[^;=()]*\{")
_CALLS_ONCE = r"\.on(?:ce)?\(.(?:end|close)\b|\.(?:then|catch|finally)\(|new Promise|\.[wW]ithOptions"
_CALLBACK = r"(?:\w\(|,|^ ) *(?:async *)?(?:(?:\([^()]*\)|\w+) *=>|func(?:tion)? *\(|\(\) ->)|\blambda\b|\bdo\b"
_IMPORT_LIST = re.compile(r"\bimport (?:\([^()]*|[\w, ]*\{[^{}]*|.*)|\bexports?\W+\{[^{}]*|\{[^{}]*\} *= *require")
# Part of a client, a request in another form, another library's client, or an import that is computed.
_MAY_CALL = (
    r"(?i)\b(?:CLIENTS)[?!&]?(?:\.|->)(?:messages|beta|completions|post)\b|\bmessages[?!&]?\.(?:create|stream)\b"
    r"|\b(?!\w*error)\w*anthropic\w*(?=\()|\bimport_module\b|\b(?:import|require)\((?=[a-z`])"
)
_VALID_URL = re.compile(r"https?://(?:[\w.-]+|\[::1\])(?::\d{1,4}|:[1-5]\d{4})?(?:/.*)?")


def backoff(retries: float) -> float:
    """The most that the SDKs wait between attempts: 0.5 s, doubling up to 8 s."""
    return sum([0.5, 1, 2, 4][: int(retries)]) + 8 * max(int(retries) - 4, 0)


class Call(NamedTuple):
    timeout: Setting
    retries: Setting
    unless: str  # Code that may change the wait, in a way that cannot be read.
    has_deadline: bool

    @property
    def language(self) -> Language:
        return self.timeout.place.code.language

    @property
    def timeout_retries(self) -> float | None:
        """How often a request that timed out is made again."""
        return self.retries.value if self.language.retries_timeouts else 0

    @property
    def wait(self) -> float | None:
        """The seconds that the call takes if the API never answers."""
        if self.timeout.value is None or self.timeout_retries is None:
            return None
        return self.timeout.value * (1 + self.timeout_retries) + backoff(self.timeout_retries)

    def outlasts(self, budget: float) -> bool:
        return budget < math.inf and (self.wait or 0) >= budget and not self.has_deadline

    def arithmetic(self) -> str:
        retries = int(self.timeout_retries or 0)
        attempts = f"{seconds(self.timeout.value or 0)} \u00d7 {counted(1 + retries, 'attempt')}"
        text = f"{attempts} + {seconds(backoff(retries))} backoff = {seconds(self.wait or 0)}"
        if self.wait == math.inf:
            text = "forever, as it has no timeout"
        if self.unless:
            text += f", unless `{self.unless}` changes that"
        return text


class Program:
    """A script and the project's modules that it imports. A file is parsed only if it can bear on a call."""

    def __init__(self, files: Draft, script: Script) -> None:
        self.sources: list[Source] = []
        self.unread = ""  # A file that could not be read.
        self.language: Language | None = None
        top = os.path.join(os.path.realpath(script.top), "")
        paths = [script.path]
        seen = {script.path}
        for path in paths:  # The list grows as files import others.
            try:
                source = files.read(path)
            except InputError:
                self.unread = os.path.relpath(path, script.path.parent).replace(os.sep, "/")
                continue
            self.sources.append(source)
            self.language = self.language or language_of(source)
            if not self.language:
                continue
            for imported in self.language.imports(source, script):
                if imported not in seen and os.path.realpath(imported).startswith(top):
                    paths.append(imported)
                seen.add(imported)

    def readings(self) -> list[SdkFile]:
        """The files that use the SDK or make a request. Empty if none uses the SDK."""
        users = [each for each in self.sources if self.language and re.search(self.language.uses_sdk, each.text)]
        if not users:
            return []
        others = [each for each in self.sources if REQUEST.search(each.text) and language_of(each)]
        return [source.read_by(SdkFile) for source in dict.fromkeys(users + others)]

    @cached_property
    def _text_without_imports(self) -> str:
        return _IMPORT_LIST.sub("", "\n".join(source.text for source in self.sources))

    def may_repeat(self, request: SdkOptions, *, in_hook: bool) -> bool:
        """Whether the request, or a function that leads to it, is in a loop, retried, called twice or handed on."""
        whole = self._text_without_imports
        places = [(request.code.text, request.end)]
        seen = set()
        for text, offset in places:  # The list grows with the callers of each function.
            heads = around(text[:offset], offset)  # A function that begins further on does not hold it.
            is_handed_on = in_hook and re.search(rf"(?m)^(?!.*(?:{_CALLS_ONCE})).*(?:{_CALLBACK})", heads)
            if is_handed_on or _LOOP.search(around(text, offset)):
                return True
            function = _FUNCTION.search(heads)
            if function and (name := function[function.lastindex or 0]) not in seen:
                seen.add(name)
                as_value = rf"(?:[,\[]|(?<!then)(?<!finally)\()\s*(?:\w+=)?[\w.:]*\b{name}\s*[,)\]]"
                uses = list(re.finditer(rf"(?m)\b{name}(?:\(| *=.*=>| *\}})|^ *{name}$", whole))
                definitions = len(re.findall(rf"\b(?:def|function) {name}\b", whole)) or 1
                if len(uses) > 2 * definitions or (in_hook and re.search(as_value, whole)):
                    return True
                places += [(whole, use.end()) for use in uses]
        return bool(_RETRY.search(request.code.text))

    def unaccounted(self, sdk_files: list[SdkFile], budget: float) -> str:
        """Code that may make a request or lengthen one, and is part of no client or request that was read."""
        files = {file.source: file for file in sdk_files}
        rest = "\n".join(files[each].rest() if each in files else each.text for each in self.sources)
        clients = "|".join(["client", *re.findall(r"(\w+)(?:: *\w+)? *[:|]*= *\0", rest)])
        for found in re.finditer(_MAY_CALL.replace("CLIENTS", clients), rest):
            if not re.search(rf"\b(?:def|function|func|class|const) {re.escape(found[0])}\b", rest):
                return found[0]
        return max(file.long_timeout(budget) for file in files.values())


def calls_in(sdk_files: list[SdkFile]) -> list[Call]:
    """Any client may make any request. With no request in sight, a library makes one."""
    clients = [client for file in sdk_files for client in file.clients]
    requests = [request for file in sdk_files for request in file.requests]
    elsewhere = max((file.loose_options or file.deadline for file in sdk_files), default="")
    calls = []
    for client in clients:
        for request in requests or [SdkOptions(client.code, client.start, client.end)]:
            unless = request.unread or client.unread or elsewhere
            calls.append(Call(*_settings(client, request), unless, request.has_deadline))
    return list(dict.fromkeys(calls))


def _settings(client: SdkOptions, request: SdkOptions) -> tuple[Setting, Setting]:
    language = client.code.language
    default_timeout = language.default_seconds(request.code.text)
    timeout = client.setting("timeout", default_timeout)
    retries = client.setting("retries", DEFAULT_RETRIES)
    if language.only_requests_take_timeout:
        timeout = Setting(default_timeout, request)
        retries = Setting(retries.value, request)
    return request.settings.get("timeout", timeout), request.settings.get("retries", retries)


def bypasses(script: Script, sdk_files: list[SdkFile], env: Mapping[str, str]) -> Iterator[tuple[SdkOptions, str, str]]:
    """Each client that goes round the proxy which its environment names, with what happens and the remedy."""
    variables = {**env, **script.variables}
    url = variables.get("ANTHROPIC_BASE_URL", "")
    if not _VALID_URL.fullmatch(url):
        url = "https://api.anthropic.com"
    proxy = proxy_for(url, variables)
    if not proxy or is_loopback(host_of(url)):
        return
    runtime = [f"{name}={value}" for name, value in variables.items() if name.startswith(("NODE_", "JAVA_", "JDK_"))]
    for file in sdk_files:
        language = file.language
        shebang = file.source.text[:200].partition("\n")[0]
        if re.search(language.sets_proxy, " ".join([shebang, script.words, *runtime, file.text])):
            continue
        sdk = f"{language.title}'s Anthropic SDK"
        names = language.proxy_variables.replace("HTTPS", url.partition(":")[0].upper()).split()
        for client in file.clients:
            # Where every client ignores the proxy, options that we cannot read may be what sets it.
            may_set_it = client.unread and not language.ignores_proxy
            if re.search(language.ignores_proxy, file.text) and not may_set_it:
                remedy = language.proxy_remedy.replace("VARIABLE", proxy.variable)
                yield client, f"This client of {sdk} does not use the proxy in {proxy.variable}.", remedy
            elif not any(variables.get(name) or variables.get(name.lower()) for name in names):
                message = f"{sdk} reads {names[0]}, so it does not use the proxy in {proxy.variable}."
                yield client, message, f"Set {names[0]} to the same address."
