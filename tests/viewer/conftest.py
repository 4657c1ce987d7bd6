import contextlib
import shutil

import cv2
import pytest
from playwright.sync_api import expect

from posewire.demo.world import demo_scene
from tests.viewer.scripted import ScriptedRun
from tools.browser import chromium
from tools.processes import free_port

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Its camera shows a still of the demo, ten times a second."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    still = cv2.cvtColor(demo_scene().render(0)[0], cv2.COLOR_BGR2YUV_I420)
    film = tmp_path_factory.mktemp("camera") / "still.y4m"
    film.write_bytes(b"YUV4MPEG2 W640 H480 F10:1 Ip A1:1 C420\nFRAME\n" + still.tobytes())
    with chromium(
        "--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"
    ) as browser:
        yield browser


@pytest.fixture
def context(browser):
    """Any error in a page fails the test, and so does a request to anywhere else."""
    faults = []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1100, "height": 760}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", check)
        yield context
    assert faults == []


@pytest.fixture
def visit(context):
    def open_page(port):
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}/")
        return page

    return open_page


@pytest.fixture
def start():
    with contextlib.ExitStack() as runs:
        yield lambda port=None, **options: runs.enter_context(
            contextlib.closing(ScriptedRun(port or free_port(), **options))
        )
