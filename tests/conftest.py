import signal

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.project import installed, off_path, project  # noqa: E402, F401

# A shell starts a background job with Ctrl-C ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
