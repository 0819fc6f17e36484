import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from booktools import browser
from booktools.notebooks import ROOT


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site():
    """The site's address. It is served from a subfolder, as GitHub Pages does."""
    assert (ROOT / "_build/html/index.html").exists(), "run `make book` first"
    handler = partial(QuietHandler, directory=ROOT / "_build")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


@pytest.fixture(scope="session")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def desktop(chromium):
    with chromium.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield context.new_page()


@pytest.fixture
def phone(chromium):
    """A narrow touch screen, in the dark theme."""
    screen = {"viewport": {"width": 400, "height": 800}, "has_touch": True, "color_scheme": "dark"}
    with chromium.new_context(**screen) as context:
        yield context.new_page()
