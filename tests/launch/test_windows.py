"""What Windows lacks, as far as it can be taken away elsewhere."""

from pathlib import Path
from unittest import mock

import msgspec
import pytest
import zmq

from posewire_launch.launchfile import Launch

ROOT = Path(__file__).parents[2]


def test_frames_are_not_timed_by_the_clock_that_ticks_every_16_ms():
    folders = ("launch", "nodes", "stream/posewire/runtime", "stream/posewire/sources")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    coarse = {file.name for file in files if "time.monotonic" in file.read_text(encoding="utf-8")}
    assert coarse <= {"web.py"}  # it only paces a page


def test_a_fleets_camera_needs_no_ipc(monkeypatch):
    pytest.importorskip("ray")
    from posewire_launch.fleet import CameraHost

    monkeypatch.setattr(zmq, "has", lambda _: False)
    with mock.patch("subprocess.Popen") as popen:
        CameraHost(Launch()).stop()
    told = msgspec.json.decode(popen.return_value.stdin.write.call_args.args[0], type=Launch)
    assert told.run.publish.startswith("tcp://127.0.0.1:")
