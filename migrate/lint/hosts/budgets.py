"""Inspects the Anthropic SDK calls of the scripts that hooks and servers run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.budgets.leads import may_lead_to_script, servers_below
from migrate.lint.files import FileSubject, reporting, rule_steps, unread
from migrate.lint.run import Run
from migrate.model.source import InputError


def scripts(run: Run, paths: Sequence[Path]) -> Iterator[FileSubject]:
    """A script gets the same findings, once, whether it was named, or a module of it, or a config that leads to it."""
    leads = [path for path in paths if may_lead_to_script(run.files, path)]
    served = [found for path in paths for found in servers_below(run.workspace, path)] if run.named else []
    if not leads and not served:
        return
    from migrate.budgets.overruns import overruns_by_file
    from migrate.budgets.project_scripts import programs_for

    faults: dict[Path, InputError] = {}
    for source, places in overruns_by_file(programs_for(run.workspace, leads, served), faults).items():
        yield FileSubject(source, rule_steps("script", lambda _, places=places: [(places,)]))  # type: ignore[misc]
    for error in faults.values():
        yield reporting(unread(error, "warning", "No call in it was checked.")._replace(rule="sdk-timeout"))
