"""Puts a script's own files together: each client with each request, how long a call can wait, and its proxy."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from migrate.budgets.languages import Language, language_of
from migrate.budgets.reader import REQUEST, SdkFile, SdkOptions, Setting
from migrate.budgets.scripts import Script
from migrate.changes.draft import Draft
from migrate.claude.entries import host_of
from migrate.claude.network import proxy_for
from migrate.model.loopback import is_loopback
from migrate.model.source import InputError, Source
from migrate.model.text import counted
from migrate.model.timers import seconds

DEFAULT_RETRIES = 2
_VALID_URL = re.compile(r"https?://(?:[\w.-]+|\[::1\])(?::\d{1,4}|:[1-5]\d{4})?(?:/.*)?")


def backoff(retries: float) -> float:
    """The most that the SDKs wait between attempts: 0.5 s, doubling up to 8 s."""
    return sum([0.5, 1, 2, 4][: int(retries)]) + 8 * max(int(retries) - 4, 0)


class Call(NamedTuple):
    timeout: Setting
    retries: Setting
    unread: str  # Code that may change the wait, in a way that cannot be read.
    has_deadline: bool

    @property
    def language(self) -> Language:
        return self.timeout.place.language

    @property
    def timeout_retries(self) -> float | None:
        """How often a request that timed out is made again."""
        if not self.language.retries_timeouts:
            return 0
        return self.retries.value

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
        if self.unread:
            text += f", unless `{self.unread}` changes that"
        return text


class Program:
    """A script and the project's modules that it imports. A file is parsed only if it can bear on a call."""

    def __init__(self, files: Draft, script: Script) -> None:
        self.sources: list[Source] = []
        self.unread_file = ""
        self.language: Language | None = None
        top = os.path.join(os.path.realpath(script.top), "")
        paths = [script.path]
        seen = {script.path}
        for path in paths:  # The list grows as files import others.
            try:
                source = files.read(path)
            except InputError:
                self.unread_file = os.path.relpath(path, script.path.parent).replace(os.sep, "/")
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


def calls_in(sdk_files: list[SdkFile]) -> list[Call]:
    """Any client may make any request. Where the files show no request, a library is taken to make one."""
    clients = [client for file in sdk_files for client in file.clients]
    requests = [request for file in sdk_files for request in file.requests]
    elsewhere = max((file.loose_options or file.deadline for file in sdk_files), default="")
    calls = []
    for client in clients:
        for request in requests or [SdkOptions(client.code, client.start, client.end)]:
            unread = request.unread or client.unread or elsewhere
            calls.append(Call(*_settings(client, request), unread, request.has_deadline))
    return list(dict.fromkeys(calls))


def _settings(client: SdkOptions, request: SdkOptions) -> tuple[Setting, Setting]:
    language = client.language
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
        if re.search(language.sets_proxy, " ".join([shebang, script.runner_words, *runtime, file.text])):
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
