"""The hooks in a settings file or the like, and how long Claude Code lets each one run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from migrate.claude.timers import SESSION_END, Timers, is_positive
from migrate.model.node import Document, Node, as_dict
from migrate.model.server import argv_of
from migrate.model.source import Source
from migrate.model.timing import Limit

MAX_SESSION_END_SECONDS = 60
_DEFAULT_SECONDS = 600
_EVENT_SECONDS = {
    "UserPromptSubmit": 30,
    "PreModelSwitch": 30,
    "PostModelSwitch": 30,
    "MessageDisplay": 10,
    "SessionEnd": 1.5,
}
_OWN = "the hook's `timeout`"


class Hook(NamedTuple):
    event: str
    node: Node
    source: Source
    matcher: str

    @property
    def is_skipped(self) -> bool:
        return not is_positive(self.node.data.get("timeout", 1))

    @property
    def is_async(self) -> bool:
        """With `asyncRewake` a hook runs in the background too, but its `timeout` holds."""
        return self.node.data.get("async") is True and self.node.data.get("asyncRewake") is not True

    @property
    def words(self) -> list[str]:
        """With `args`, a program and its arguments. Otherwise one line for a shell."""
        return argv_of(self.node.data | {"type": "stdio"}) or [""]

    @property
    def line(self) -> int:
        return self.source.position(self.node.start)[0]


def hooks_in(settings: Document) -> Iterator[Hook]:
    events = settings.root.find("hooks")
    for event, groups in events.members().items() if events else ():
        for group in groups.children:
            handlers = group.find("hooks")
            nodes = handlers.children if handlers else ()
            matcher = str(as_dict(group.data).get("matcher") or "")
            yield from (Hook(event, node, settings.source, matcher) for node in nodes if isinstance(node.data, dict))


def running_commands(settings: Sequence[Document], documents: Iterable[Document]) -> list[Hook]:
    """The command hooks of `documents` that run under these settings files, from the weakest to the strongest."""
    switches = (as_dict(file.root.data).get("disableAllHooks") for file in reversed(settings))
    if next((switch for switch in switches if switch is not None), None) is True:
        return []
    hooks = (hook for file in documents for hook in hooks_in(file))
    return [hook for hook in hooks if hook.node.data.get("type") == "command" and not hook.is_skipped]


def budget(hook: Hook, timers: Timers) -> Limit:
    """For one of `running_commands`."""
    if hook.is_async:
        return Limit("budget", None, "an async hook has no limit")
    if own := hook.node.data.get("timeout"):
        limit = Limit("budget", min(own, 2**31) * 1000, _OWN, _OWN)
    else:
        default = _EVENT_SECONDS.get(hook.event, _DEFAULT_SECONDS)
        limit = Limit("budget", default * 1000, f"the default for {hook.event}", _OWN)
    if hook.event != "SessionEnd":
        return limit
    # The variable caps every SessionEnd hook, and is the limit of one that has no `timeout`.
    shared = timers.variable(SESSION_END, "budget", None)
    if shared.ms:
        return shared if not own or own * 1000 > shared.ms else limit
    if own and own >= MAX_SESSION_END_SECONDS:
        return shared._replace(ms=MAX_SESSION_END_SECONDS * 1000, origin="the most that SessionEnd allows")
    return limit._replace(setting=f"{_OWN} (up to {MAX_SESSION_END_SECONDS})")


def budget_in_plugin(hook: Hook, timers: Timers, settings: Sequence[Document]) -> Limit:
    """A plugin's `timeout` does not lengthen the end of a session. Only the variable or a settings file's hook does."""
    own = budget(hook, timers)
    shared = timers.variable(SESSION_END, "budget", None)
    if hook.event != "SessionEnd" or not own.ms or shared.ms:
        return own
    others = (each for each in running_commands(settings, settings) if each.event == hook.event)
    most = max([_EVENT_SECONDS[hook.event] * 1000, *(budget(each, timers).ms or 0 for each in others)])
    return own if own.ms < most else shared._replace(ms=most, origin="the most that a plugin gets at SessionEnd")
