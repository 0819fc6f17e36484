"""A stored notebook in JupyterLab: before it is run, and after."""

import os
import secrets
import socket
import subprocess
import sys
import time

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from booktools import notebooks, store

pytestmark = pytest.mark.site
SLIDER = """
from logitbook.figures import figure, slider

def draw(slope):
    fig, ax = figure()
    ax.plot([0, 1], [0, slope])
    return fig

slider(draw, [1, 2, 3], label="$m$", caption="Lines of slope $m$.", alt="A rising line.")
"""


@pytest.fixture
def lab(tmp_path):
    notebooks.write(new_notebook(cells=[new_code_cell(SLIDER)]), tmp_path / "lines.ipynb")
    store.store(tmp_path / "lines.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex()
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options, *offline],
        cwd=tmp_path,
        env=os.environ | private | {"JUPYTER_TOKEN": token},
    )
    try:
        while not listening(port):
            assert server.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/lab/tree/lines.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_slider_works_once_its_cell_is_run(desktop, lab):
    desktop.set_default_timeout(120_000)
    desktop.goto(lab)
    desktop.get_by_text("Run this cell to draw the slider").wait_for()
    desktop.get_by_text("| Idle").wait_for()
    desktop.locator(".jp-Cell .cm-content", has_text="def draw").click()
    desktop.keyboard.press("Control+Enter")

    figure = desktop.locator("figure.slider")
    figure.get_by_role("slider").click(position={"x": 2, "y": 5})
    desktop.keyboard.press("ArrowRight")
    expect(figure.locator("img:visible")).to_have_attribute("data-value", "2")
    desktop.locator(".jp-OutputArea .jp-RenderedMarkdown mjx-container").first.wait_for()
