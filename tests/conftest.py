import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.project import installed, off_path, project  # noqa: E402, F401
