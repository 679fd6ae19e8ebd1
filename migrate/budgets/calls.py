"""Puts a script's own files together: each client with each request, and how long such a call can wait."""

import math
import os
import re
from typing import NamedTuple

from migrate.budgets.code import Code, around
from migrate.budgets.languages import Language, language_of
from migrate.budgets.model import Script
from migrate.budgets.reader import REQUEST, SdkFile, SdkOptions, Setting
from migrate.changes.draft import Draft
from migrate.model.source import InputError, Source
from migrate.model.text import counted
from migrate.model.timers import seconds

DEFAULT_RETRIES = 2
_LOOP = re.compile(r"\b(?:for|foreach|while|until|loop)\b|\.(?:each|map|times|forEach|Select)\b")
_FUNCTION = re.compile(r"\bdef (\w+)|(\w+) *=.*=>|(?<![.\w])(?!if|catch|switch)(\w+)\([^()]*\)[^;=()]*\{")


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
    def wait(self) -> float | None:
        """In seconds, if the API never answers."""
        retries = self.retries.value if self.language.retries_timeouts else 0
        if self.timeout.value is None or retries is None:
            return None
        return self.timeout.value * (1 + retries) + backoff(retries)

    def outlasts(self, budget: float) -> bool:
        return budget < math.inf and (self.wait or 0) >= budget and not self.has_deadline

    def arithmetic(self) -> str:
        retries = int(self.retries.value or 0) if self.language.retries_timeouts else 0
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
        self.is_whole = True  # False if a file could not be read.
        self.language: Language | None = None
        top = os.path.join(os.path.realpath(script.top), "")
        paths, seen = [script.path], {script.path}
        for path in paths:  # It grows as files import others.
            try:
                source = files.read(path)
            except InputError:
                self.is_whole = False
                continue
            self.sources.append(source)
            self.language = self.language or language_of(source)
            for imported in self.language.imports(source, script) if self.language else ():
                if imported not in seen and os.path.realpath(imported).startswith(top):
                    paths.append(imported)
                seen.add(imported)

    def readings(self) -> list[SdkFile]:
        """Empty if no file uses the SDK."""
        users = [each for each in self.sources if self.language and re.search(self.language.uses_sdk, each.text)]
        others = [each for each in self.sources if users and REQUEST.search(each.text) and language_of(each)]
        return [source.read_by(_read) for source in dict.fromkeys(users + others)]

    def may_repeat(self, request: SdkOptions) -> bool:
        """Whether the request is in a loop, or in a function that is retried, called twice or called in a loop."""
        function = _FUNCTION.search(request.blocks)
        call = re.compile(rf"\b{function[function.lastindex or 0]}\(" if function else "(?!)")
        uses = [around(each.text, use.start()) for each in self.sources for use in call.finditer(each.text)]
        is_retried = re.search(r"@[\w.]*(?:retry|backoff)", request.code.text)
        return bool(len(uses) > 2 or is_retried or _LOOP.search("\n".join([request.blocks, *uses])))


def _read(source: Source) -> SdkFile:
    language = language_of(source)
    assert language
    return SdkFile(Code(source, language))


def calls_in(readings: list[SdkFile]) -> list[Call]:
    """Any client may make any request. With no request in sight, a library makes one."""
    requests = [request for reading in readings for request in reading.requests]
    elsewhere = max((reading.change or reading.deadline for reading in readings), default="")
    calls = []
    for client in (client for reading in readings for client in reading.clients):
        for request in requests or [SdkOptions(client.code, client.start, client.end)]:
            unless = request.unread or client.unread or elsewhere
            calls.append(Call(*_settings(client, request), unless, request.has_deadline))
    return list(dict.fromkeys(calls))


def _settings(client: SdkOptions, request: SdkOptions) -> tuple[Setting, Setting]:
    language = client.code.language
    default_timeout = language.default_seconds(request.code.text)
    timeout = client.settings.get("timeout", Setting(None if client.unread else default_timeout, client))
    retries = client.settings.get("retries", Setting(None if client.unread else DEFAULT_RETRIES, client))
    if language.only_requests_take_timeout:
        timeout, retries = Setting(default_timeout, request), Setting(retries.value, request)
    return request.settings.get("timeout", timeout), request.settings.get("retries", retries)
