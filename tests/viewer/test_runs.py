"""The viewer on the real five processes."""

import json
import signal
import socket
import time

import cv2
from playwright.sync_api import expect

from posewire.demo.world import demo_scene
from tests.viewer.looking import decoded, shown, until
from tools.browser import status_of
from tools.processes import (
    PATIENCE_S,
    POSEWIRE,
    eventually,
    free_endpoint,
    free_port,
    node_of,
    posewire,
    started,
)


def test_a_file_plays_at_its_own_pace_loses_no_frames_and_stays_until_ctrl_c(visit, tmp_path):
    port, out = free_port(), tmp_path / "poses.jsonl"
    (folder := tmp_path / "stills").mkdir()
    for index in range(12):  # more than capture may run ahead by
        cv2.imwrite(str(folder / f"{index}.jpg"), demo_scene((320, 240)).render(index / 4)[0])
    settings = "--set", f"run.web_port={port}", "--set", "capture.fps=4"
    with started(*POSEWIRE, "track", folder, "--web", "--out", out, *settings) as run:
        tries_s = [time.monotonic()]
        eventually(lambda: tries_s.append(time.monotonic()) or status_of(port), PATIENCE_S)
        page = visit(port)
        expect(page.locator("#state")).to_have_text("Finished")
        assert time.monotonic() - tries_s[-2] >= 11 / 4  # since the port was last found shut
        shown(page, 11)
        eventually(lambda: out.exists() and out.read_text().count("\n") == 12)
        eventually(lambda: len(run.children()) == 1)
        page.reload()
        shown(page, 11)
        run.send_signal(signal.SIGINT)
        expect(page.locator("#state")).to_have_text("Stopped")
        assert run.wait(PATIENCE_S) == 130
        assert f"viewer at http://127.0.0.1:{port}/" in run.stderr.read()
    assert [json.loads(line)["frame"] for line in out.read_text().splitlines()] == [*range(12)]


def test_the_page_is_the_camera_and_its_budget_outlasts_a_restart_of_capture(context):
    context.grant_permissions(["camera"])
    port, endpoint = free_port(), free_endpoint()
    settings = "--set", f"run.web_port={port}", "--set", "capture.fps=5"
    with started(*POSEWIRE, "track", "browser", "--publish", endpoint, *settings) as run:
        eventually(lambda: status_of(port), PATIENCE_S)
        page, headers = context.new_page(), []

        def record(data):
            if (message := decoded(data))["type"] == "frame":
                headers.append(message)

        def next_frame(condition):
            seen = len(headers)
            return until(page, lambda: any(map(condition, headers[seen:])))

        def has_budget(header):
            return header.get("control", {}).get("budget_ms") == 150

        page.on("websocket", lambda stream: stream.on("framereceived", record))
        page.goto(f"http://127.0.0.1:{port}/")
        for layer in ("Foreground", "Particles", "Part marginals"):
            page.locator("#layers").get_by_text(layer).click()
        next_frame(
            lambda header: (
                header["poses"]["people"]
                and header["particles"]
                and {each["layer"] for each in header["pictures"]} == {"foreground", "marginals"}
            )
        )
        expect(page.locator("#size")).to_have_text("640 × 480")  # noqa: RUF001
        expect(page.locator("#nodes tr")).to_have_count(5)
        page.locator("#budget").fill("150")
        next_frame(has_budget)

        node_of(run, "capture").kill()
        last = headers[-1]["poses"]["frame"]
        next_frame(lambda header: has_budget(header) and header["poses"]["frame"] > last + 15)

        page.get_by_role("button", name="Stop the camera").click()
        expect(page.locator("#state")).to_have_text("No frames")


def test_a_taken_port_is_an_error_and_no_viewer_is_announced():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = posewire("track", "demo://", "--web", "--set", f"run.web_port={port}")
    assert result.returncode == 1
    assert f"cannot serve the viewer on port {port}" in result.stderr
    assert "viewer at" not in result.stderr
