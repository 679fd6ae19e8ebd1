"""Writes docs/rules.md from the pages in migrate/rules/manual. A test fails when it is out of date."""

from pathlib import Path

from migrate.rules.manual import page
from migrate.rules.registry import rule_names

TARGET = Path(__file__).resolve().parent.parent / "docs" / "rules.md"
INTRODUCTION = """\
# Rules

Each finding names its rule. `migrate explain RULE` prints [that rule's page](../migrate/rules/manual), with the reason
and the remedy. To skip a rule, pass `--ignore RULE`, or list it in [`.migrate.toml`](team.md#migratetoml).

An **error** means that Claude Code will not load something, or will do what the author did not mean. A **warning**
means that it works but is fragile, or that Claude Code passes over what may be there for another client, such as an
unknown field or a `servers` block beside `mcpServers`. The finding says whether `migrate fix` can repair it.

| Rule | What is wrong |
|---|---|
"""


def rules_page() -> str:
    rows = [f"| `{name}` | {page(name).summary} |\n" for name in rule_names()]
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    TARGET.write_text(rules_page(), "utf-8")
