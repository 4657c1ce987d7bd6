"""Each program in examples/ gives the right answer for poses that are written by hand."""

import contextlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from posewire import Joint
from tests.outputs.test_formats import write
from tests.test_subscriber import Publisher, message
from tools.processes import free_endpoint, started

EXAMPLES = Path(__file__).parents[1] / "examples"


def frames(*people):
    """Ten a second, each with person 1 as given, or with nobody."""
    messages = [
        message(index, [1], time_ns=index * 10**8, primary=1) for index in range(len(people))
    ]
    return [
        each | {"people": [] if fields is None else [each["people"][0] | fields]}
        for each, fields in zip(messages, people, strict=True)
    ]


def printed(name, recording, messages):
    write(recording, *messages)
    command = [sys.executable, EXAMPLES / name, *[recording] * (recording.suffix == ".csv")]
    return subprocess.check_output(command, input=recording.read_text(), text=True).splitlines()


@contextlib.contextmanager
def listening(name, messages):
    with (
        contextlib.closing(Publisher(endpoint := free_endpoint())) as publisher,
        started(sys.executable, EXAMPLES / name, endpoint, stdout=subprocess.PIPE) as example,
    ):
        assert publisher.socket.poll(60_000)
        publisher.send(*messages)
        yield (line.strip() for line in example.stdout)


def test_repetitions_are_counted_once_each(tmp_path):
    angles = [5, 72, 68, 72, 30, 40, 30, 60, 5, 100, 10, 100]
    poses = frames(*({"angles_deg": {"left_knee": a, "right_knee": a}} for a in angles))
    assert printed("repetitions.py", tmp_path / "a.jsonl", poses) == ["person 1: 1", "person 1: 2"]


def test_visitors_are_counted_once_each_way_and_timed(tmp_path):
    places = [10, 31, 33, 31, 33, 50, 50, 50, 10, 50]
    poses = frames(*({"box": [x - 4, 10, 8, 30]} for x in places))
    assert printed("visitors.py", tmp_path / "a.jsonl", poses) == [
        "2 in, 1 out",
        "person 1: 0.6 s in the zone",
    ]


def test_occupancy_counts_the_empty_frames(tmp_path):
    pytest.importorskip("pandas")
    assert printed("occupancy.py", tmp_path / "a.csv", frames(None, {}, {}, {})) == [
        "0.75 people on average, and 1 at most",
        "person 1 stayed 0.2 s",
    ]


def test_a_hand_is_noticed_once_it_has_been_held_up():
    joints = np.full((17, 3), 20)
    joints[Joint.RIGHT_WRIST, 1] = 5
    up, down = {"joints": joints.tolist()}, {}
    with listening("raised_hand.py", frames(up, down, *[up] * 6, None, *[up] * 4)) as lines:
        assert [next(lines), next(lines)] == [
            f"person 1 raised a hand in frame {n}" for n in (5, 12)
        ]


def test_the_robot_follows_the_nearest_person_and_stops_when_poses_do():
    poses, still = message(0, [1, 2]), "forward 0.00 m/s, turn 0.00 rad/s"
    for person, place in zip(poses["people"], [[5, 0], [1.6, -1.2]], strict=True):
        person["ground"] = {"position_m": place, "velocity_m_s": [0, 0], "covariance": []}
    with listening("follow.py", [poses]) as lines:
        assert next(line for line in lines if line != still) == "forward 0.50 m/s, turn -0.97 rad/s"
        assert next(lines) == still
