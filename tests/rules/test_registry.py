"""The registry agrees with the manual and with the names that other code uses, and is cheap to load."""

import subprocess
import sys

import pytest

from migrate.model import rule_name
from migrate.rules.registry import RULES, rule_names
from migrate.rules.rule import RaisedRule
from tests.support.project import REPOSITORY


def test_the_registry_and_the_pages_are_equal():
    assert sorted(path.stem for path in (REPOSITORY / "migrate/rules/manual").glob("*.md")) == rule_names()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_rule_has_its_function_unless_a_reader_raises_it(rule):
    assert isinstance(rule, RaisedRule) or rule.check.__name__ == rule.name.replace("-", "_")


def test_each_shared_name_is_a_rule():
    assert {name for constant, name in vars(rule_name).items() if constant.isupper()} <= RULES.keys()


def test_the_registry_loads_no_client_and_no_parser_of_code_or_yaml():
    code = "import sys, migrate.rules.registry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    heavy = ("migrate.clients.known", "migrate.clients.registry", "libcst", "ast_grep_py", "ruamel", "mcp")
    assert [name for name in loaded if name.startswith(heavy)] == []
    assert [name for name in loaded if name.startswith("migrate.budgets.")] == ["migrate.budgets.leads"]
