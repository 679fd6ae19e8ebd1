"""Spells the project root and the home folder in a launch, the way the path mode and the system ask."""

import re

from migrate.command.launcher.launch import HOME, ROOT, WINDOWS_HOME, Launch, Wrapper
from migrate.command.launcher.shell import SHELL
from migrate.command.parser import parse
from migrate.command.path_candidates import path_candidates
from migrate.command.paths import directory_pattern, map_texts, relative_paths, replace_paths, runner_directory
from migrate.model.windows import with_separator
from migrate.rules.context import Context


def finds_root_at_launch(context: Context) -> bool:
    return context.host != "plugin" and (context.floating or context.paths == "portable")


def anchored(launch: Launch, context: Context, wrapper: Wrapper | None, for_windows: bool) -> Launch:
    """Settles every `ROOT` in the launch: it is written out, or else the launch is `rooted`."""
    launch = map_texts(launch, lambda text: with_separator(text, ROOT, "/") if f"{ROOT}\\" in text else text)
    is_full = context.paths == "absolute" and not context.floating
    is_rooted = launch.rooted
    if wrapper and context.host != "plugin" and not is_full and any(ROOT in text for text in launch.texts):
        is_rooted = is_rooted or finds_root_at_launch(context) or _needs_full_root(launch)
    if wrapper and wrapper != SHELL:
        portable = _portable(launch, context, for_windows)
        needs_home = context.paths == "portable" and any(HOME in text for text in portable.texts)
        if is_rooted or needs_home or (wrapper.in_file and (launch.cwd or launch.env_file)):
            return portable
    elif is_rooted:
        return launch._replace(rooted=True)
    root = "${CLAUDE_PROJECT_DIR}" if context.host == "plugin" else context.root if is_full else "."
    if not context.on_windows:
        return map_texts(launch, lambda text: text.replace(ROOT, root))
    # A relative path may be read on another system, but cmd.exe takes a slash for a switch.
    start, separator = (root, "\\") if root != "." else (ROOT, "\\" if parse(launch.argv).step("cmd") else "/")

    def spelled(text: str) -> str:
        text = with_separator(text.replace(ROOT, start), start, separator)
        return with_separator(text, WINDOWS_HOME, "\\").replace(ROOT, root)

    return map_texts(launch, spelled)


def _portable(launch: Launch, context: Context, for_windows: bool) -> Launch:
    """With no path of this clone, and with the separator that every system takes."""

    def spelled(text: str) -> str:
        if len(context.root) > 1 and not context.floating:
            text = directory_pattern(context.root).sub(ROOT, text)
        if not for_windows:
            return text
        text = re.sub(f"(?i){re.escape(WINDOWS_HOME)}", HOME, text)
        return with_separator(with_separator(text, ROOT, "/"), HOME, "/")

    launch = map_texts(launch, spelled)._replace(rooted=True)
    if not for_windows or parse(launch.argv).step("cmd"):  # cmd.exe takes a slash for a switch.
        return launch
    paths = [slot for slot in relative_paths(launch) if slot.is_proven or (slot.is_dotted and not slot.is_unlikely)]
    return replace_paths(launch, paths, lambda path: path.replace("\\", "/"))


def _needs_full_root(launch: Launch) -> bool:
    """Whether `.` may mean something else: after a change of directory, in a container, or inside other text."""
    uses = sum(text.count(ROOT) for text in launch._replace(cwd=None, env_file=None).texts)
    is_at_root = launch.cwd in (None, ROOT) and not parse(launch.argv).unknown
    own = runner_directory(launch)
    stays = bool(own and own.text == ROOT)
    from_root = [slot for slot in path_candidates(launch) if slot.text.startswith(ROOT) and not slot.is_unlikely]
    return uses > sum(is_at_root and (stays or not slot.moved) for slot in from_root)
