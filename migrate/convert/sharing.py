"""The unsure values of a conversion, and the user's word that some of them may be shared."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from migrate.convert.translating import Translation
from migrate.lint.run import Run
from migrate.model.outcome import Status
from migrate.model.source import RefusedError
from migrate.model.text import suggestion

_SHORTEST_HINTED = 16
_HINT_LENGTH = 4


class Unsure(NamedTuple):
    """A value that moved to a variable only because it is not plainly harmless."""

    variable: str
    server: str
    status: Status
    value: str
    purpose: str
    draws_warning: bool  # From `check`, once it stands in a shared file.

    @property
    def question(self) -> str:
        hint = f" It starts with {self.value[:_HINT_LENGTH]}." if len(self.value) >= _SHORTEST_HINTED else ""
        return f"{self.server} has {self.purpose}.{hint} May everyone who can read the project see it?"


def unsure_values(items: Iterable[Translation]) -> list[Unsure]:
    """Each variable once for each server that uses it."""
    found: dict[tuple[str, str], Unsure] = {}
    for item in items:
        for each in item.variables:
            if each.verdict != "sure":
                fate = item.fate
                unsure = Unsure(
                    each.name, fate.name, fate.status, each.replaces, each.purpose, each.verdict == "likely"
                )
                found.setdefault((each.name, fate.name), unsure)
    return list(found.values())


def named_values(run: Run, items: list[Translation], names: Collection[str]) -> list[Unsure]:
    """The values that `--share` names. One that is shared already is no mistake, so that a command can be repeated."""
    unsure = unsure_values(items)
    known = [*(each.variable for each in unsure), *run.needless_variables]
    secrets = {each.name for item in items for each in item.variables if each.replaces}
    for name in names:
        if name in secrets and name not in known:
            raise RefusedError(f"{name} stands for a secret, which --share does not take. See --secrets keep.")
        if name not in known:
            raise RefusedError(f"No unsure value would move to a variable `{name}`.{suggestion(name, known)}")
    return [each for each in unsure if each.variable in names]


def share(run: Run, chosen: Collection[Unsure], *, remember: bool = True) -> None:
    """From now on the run leaves these values in their entries. To `remember` keeps `check` from warning of them."""
    run.shared_values.update(each.value for each in chosen)
    servers = [each.server for each in chosen if each.draws_warning]
    if remember and servers:
        from migrate.workspace.choices_file import ignore_for_servers

        run.choices = ignore_for_servers(run.files, run.choices, run.root, "possible-secret", servers)
