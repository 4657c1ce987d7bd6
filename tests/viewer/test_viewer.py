import contextlib
import http.client
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from posewire import Subscriber
from tools.processes import (
    PATIENCE_S,
    POSEWIRE,
    eventually,
    first_where,
    free_endpoint,
    free_port,
    publishing,
    started,
)

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
expect.set_options(timeout=60_000)


def status_of(port, path, **headers):
    with (
        contextlib.suppress(ConnectionError),
        contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection,
    ):
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    return None


@contextlib.contextmanager
def page_at(port, *flags):
    eventually(lambda: status_of(port, "/") == 200, PATIENCE_S)
    with (
        sync_playwright() as driver,
        driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, *flags]
        ) as browser,
    ):
        page, faults = browser.new_page(viewport={"width": 1280, "height": 760}), []
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith((f"http://127.0.0.1:{port}/", "data:"))
                or faults.append(request.url)
            ),
        )
        page.goto(f"http://127.0.0.1:{port}/")
        yield page
        assert faults == []


def test_other_hosts_and_origins_are_refused():
    port = free_port()
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with publishing("demo", "--web", "--set", f"run.web_port={port}"):
        assert status_of(port, "/stream", Origin=f"http://127.0.0.1:{port}", **handshake) == 101
        assert status_of(port, "/stream", Origin="http://other.example", **handshake) == 403
        assert status_of(port, "/", Host=f"other.example:{port}") == 403
        assert status_of(port, "/server.py") == 404


@needs_chromium
def test_the_page_shows_people_and_layers_and_its_slider_sets_the_budget():
    port = free_port()
    with (
        publishing(
            "demo", "--web", "--set", f"run.web_port={port}", "--set", "capture.name=<b>door"
        ) as (_, subscriber),
        page_at(port) as page,
    ):
        expect(page.locator("#people")).to_contain_text("people")
        expect(page.locator("#camera")).to_contain_text("<b>door")
        for layer in ("Uncertainty", "Foreground", "Particles", "Part marginals"):
            page.locator("#layers").get_by_text(layer).click()
        page.locator("#budget").fill("2")
        expect(page.locator("#budget-value")).to_have_text("2 ms")
        assert first_where(subscriber, lambda poses: poses.quality.particles == 4)
        expect(page.locator("#nodes tr")).to_have_count(5)


@needs_chromium
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_the_page_can_be_the_camera(clip, tmp_path):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", clip, "-pix_fmt", "yuv420p", tmp_path / "camera.y4m"],
        check=True,
    )
    port, endpoint = free_port(), free_endpoint()
    fake = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={tmp_path / 'camera.y4m'}",
    ]
    with (
        started(
            *POSEWIRE, "track", "browser", "--set", f"run.web_port={port}", "--publish", endpoint
        ),
        page_at(port, *fake) as page,
        Subscriber(endpoint) as subscriber,
    ):
        expect(page.locator("#people")).to_have_text("4 people")
        assert first_where(subscriber, lambda poses: len(poses.people) == 4).size == (640, 480)


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_the_window_opens_and_q_ends_the_run():
    script = (
        '"$@" & window=$(xdotool search --sync --onlyvisible --name "posewire: cam0"); '
        'sleep 1; xdotool mousemove --window "$window" 50 50 windowfocus "$window" key q; wait $!'
    )
    command = [
        "xvfb-run",
        "-a",
        "sh",
        "-c",
        script,
        "sh",
        *POSEWIRE,
        "demo",
        "--publish",
        free_endpoint(),
    ]
    assert subprocess.run(command, timeout=PATIENCE_S, check=False, env=os.environ).returncode == 0
