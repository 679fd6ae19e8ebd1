"""The `site` fixture: a real remote server on loopback."""

import runpy
import socket
import threading
import time

import pytest
import uvicorn

from tests.support.project import FIXTURES

SERVERS = FIXTURES / "doctor"


@pytest.fixture(scope="module")
def served():
    site = runpy.run_path(str(SERVERS / "real_server.py"))["Site"]()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site.port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(site, log_config=None, lifespan="on", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        yield site
        server.should_exit = True
        thread.join()


@pytest.fixture
def site(served):
    served.requests.clear()
    return served


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
