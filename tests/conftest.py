import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.project import installed, off_path, project  # noqa: E402, F401
from tests.support.signs import skipped_rules_find_nothing  # noqa: E402, F401
