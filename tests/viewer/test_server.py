"""The server's side, with no browser."""

import json
import socket
import time

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from posewire.core.errors import PosewireError
from posewire.viewer.dial import BudgetDial
from posewire.viewer.messages import Webcam
from posewire.viewer.pace import Pace
from posewire.viewer.ports import announcements
from tests.viewer.looking import decoded
from tools.browser import status_of
from tools.processes import free_port


def stream(run):
    return connect(f"ws://127.0.0.1:{run.port}/stream", proxy=None, max_queue=None)


def send(page, kind, **fields):
    page.send(json.dumps({"type": kind, **fields}))


def first(page, **fields):
    """The first message with these values."""
    until_s = time.monotonic() + 60
    while not fields.items() <= (message := decoded(page.recv(30))).items():
        assert time.monotonic() < until_s, "no such message came"
    return message


def test_other_hosts_and_origins_are_refused(start):
    port = start().port
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    assert status_of(port, "/stream", Origin=f"http://127.0.0.1:{port}", **handshake) == 101
    assert status_of(port, "/stream", Origin="http://other.example", **handshake) == 403
    assert status_of(port, "/", Host=f"other.example:{port}") == 403
    assert status_of(port, "/server.py") == status_of(port, "/../server.py") == 404


def test_each_page_is_sent_only_its_own_layers(start):
    run = start()
    with stream(run) as plain, stream(run) as layered:
        send(plain, "ready", layers=["skeletons"])
        send(layered, "ready", layers=["particles"])
        run.show(feedback={"particles": np.array([[1.0, 2.0]])})
        assert first(layered, type="frame")["particles"] == [[1, 2]]
        assert first(plain, type="frame")["particles"] == []


def test_pictures_are_taken_only_from_the_page_that_is_the_camera(start):
    run = start(webcam=Webcam())
    with stream(run) as one, stream(run) as two:
        send(one, "claim")
        first(one, holder="you")
        two.send(b"unclaimed")
        send(two, "claim")
        first(two, type="replaced")
        send(two, "claim", take_over=True)
        first(one, type="replaced")
        one.send(b"replaced")
        send(one, "budget", budget_ms=7)
        first(one, budget_ms=7)
        two.send(b"wanted")
        send(two, "release")
        first(one, holder="nobody")
    assert run.pictures == [b"wanted"]


def test_a_run_that_wants_no_camera_takes_no_pictures(start):
    run = start()
    with stream(run) as page:
        send(page, "claim", take_over=True)
        page.send(b"unwanted")
        send(page, "budget", budget_ms=7)
        assert first(page, budget_ms=7)["holder"] == "nobody"
    assert run.pictures == []


@pytest.mark.parametrize("text", ["[", '{"type": "budget", "budget_ms": -1}', '{"layers": []}'])
def test_a_malformed_request_ends_only_its_own_connection(start, text):
    run = start()
    with stream(run) as good, stream(run) as bad:
        bad.send(text)
        with pytest.raises(ConnectionClosed):
            first(bad, type="nothing")
        run.show()
        assert first(good, state="live")["budget_ms"] == 33


def test_a_chosen_budget_is_told_again_when_capture_forgets_it():
    dial = BudgetDial()
    dial.observe(100, 100)
    assert (dial.budget_ms, dial.unheeded) == (100, False)
    dial.choose(6)
    assert dial.unheeded
    dial.observe(6, 100)
    assert not dial.unheeded
    dial.observe(100, 100)
    assert (dial.budget_ms, dial.unheeded) == (6, True)
    dial.choose(0)
    dial.observe(6, 50)
    assert (dial.budget_ms, dial.unheeded) == (50, True)


def test_a_file_keeps_its_pace_without_rushing_or_waiting_out_long_gaps():
    pace, epoch_s = Pace(), 1_700_000_000
    stamps_s, arrivals_s = [0, 1, 2, 3, 4, 600], [10, 10, 11.5, 20, 20, 21]
    due_s = [
        pace.due_s((epoch_s + stamp_s) * 10**9, now_s)
        for stamp_s, now_s in zip(stamps_s, arrivals_s, strict=True)
    ]
    assert due_s == [10, 11, 12, 20, 21, 26]


def test_viewers_are_announced_by_name_and_only_if_every_port_is_free():
    port = free_port(2)
    assert announcements({"cam0": port}) == [f"viewer at http://127.0.0.1:{port}/"]
    ports = {"door": port, "yard": port + 1}
    assert announcements(ports)[1] == f"viewer of yard at http://127.0.0.1:{port + 1}/"
    with (
        socket.create_server(("127.0.0.1", port + 1)),
        pytest.raises(PosewireError, match=f"port {port + 1}: .*; set run.web_port"),
    ):
        announcements(ports)
