import asyncio
import subprocess
import sys
import time

import pytest
import zmq

from posewire import Subscriber
from posewire.core import limits
from posewire.core.poses import pack
from tools.processes import eventually, first_where, free_endpoint, posewire, publishing


def message(frame, ids=(), **fields):
    people = [
        {
            "id": who,
            "score": 1,
            "box": [0, 0, 9, 9],
            "joints": [[1, 2, 1]] * 17,
            "sigma": [1] * 17,
            "state": ["seen"] * 17,
        }
        for who in ids
    ]
    usual = {
        "v": 1,
        "camera": "cam0",
        "run": "a",
        "frame": frame,
        "time_ns": 0,
        "size": [64, 48],
        "latency_ms": 1,
        "quality": {"particles": 1, "labels": 1},
        "primary": None,
    }
    return usual | {"people": people} | fields


class Publisher:
    def __init__(self, endpoint):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.XPUB)
        self.socket.bind(endpoint)

    def send(self, *messages):
        assert self.socket.poll(10_000), "nobody has subscribed"
        for each in messages:
            self.socket.send(each if isinstance(each, bytes) else pack(each))

    def close(self):
        self.context.destroy(0)


@pytest.fixture
def wire():
    endpoint = free_endpoint()
    publisher = Publisher(endpoint)
    yield endpoint, publisher
    publisher.close()


def test_reports_drops_and_people_entering_and_leaving_for_its_camera(wire):
    with Subscriber(wire[0], camera="cam0", newest_only=False) as subscriber:
        wire[1].send(
            message(0, [1]),
            message(1, [7], camera="cam01"),
            message(4, [1, 2]),
            message(5, [2], new_field=3),
            message(0, [2], run="b"),
        )
        heard = [
            (subscriber.receive(10).frame, subscriber.entered, subscriber.left, subscriber.dropped)
            for _ in range(4)
        ]
    assert heard == [(0, [1], [], 0), (4, [2], [], 3), (5, [], [1], 3), (0, [2], [2], 3)]


def test_someone_who_is_hidden_for_a_while_enters_only_once(wire):
    with Subscriber(wire[0], newest_only=False) as subscriber:
        wire[1].send(message(0, [1]), message(1), message(2, [1, 2]), message(3, [1, 2]))
        heard = [
            subscriber.receive(10) and (subscriber.entered, subscriber.left, subscriber.returned)
            for _ in range(4)
        ]
    assert heard == [([1], [], []), ([], [1], []), ([2], [], [1]), ([], [], [])]


def test_a_sleeper_wakes_to_the_newest_pose(wire):
    with Subscriber(wire[0]) as subscriber:
        wire[1].send(*map(message, range(300)))
        time.sleep(1)
        assert subscriber.receive(10).frame == 299


def test_malformed_oversized_and_unknown_messages_are_counted_and_dropped(wire):
    with Subscriber(wire[0], newest_only=False) as subscriber:
        short = message(3, [1])
        short["people"][0]["joints"] = [[1, 2, 3]]
        wire[1].send(
            b"poses/cam0 junk",
            b"poses/cam0",
            message(1, v=2),
            message(2, padding=bytes(limits.MESSAGE_BYTES)),
            short,
            message(9),
        )
        assert (subscriber.receive(10).frame, subscriber.malformed) == (9, 5)


def test_tells_of_silence_once_and_survives_the_publishers_restart(wire):
    told = []
    with Subscriber(wire[0], silence_s=0.2, on_silence=told.append) as subscriber:
        wire[1].close()
        assert subscriber.receive(0.7) is None
        assert (len(told), subscriber.silent) == (1, True)
        again = Publisher(wire[0])
        assert (
            eventually(
                lambda: again.socket.send(pack(message(3))) or subscriber.receive(0.05)
            ).frame
            == 3
        )
        assert not subscriber.silent
        again.close()


def test_works_with_asyncio(wire):
    async def first_two(subscriber):
        stream = aiter(subscriber)
        return [(await asyncio.wait_for(anext(stream), 10)).frame for _ in range(2)]

    with Subscriber(wire[0], newest_only=False) as subscriber:
        wire[1].send(message(0), message(1))
        assert asyncio.run(first_two(subscriber)) == [0, 1]


def test_importing_it_loads_neither_opencv_nor_numba():
    program = (
        "import sys; from posewire import Subscriber; print({'cv2', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_client_with_the_wrong_key_gets_nothing_and_is_told_why(tmp_path):
    for name in ("ours", "theirs"):
        assert posewire("keys", tmp_path / name).returncode == 0
    (tmp_path / "theirs" / "server.key").write_bytes(
        (tmp_path / "ours" / "server.key").read_bytes()
    )
    with publishing(
        "demo", "--loop", "--set", f"run.keys={tmp_path / 'ours'}", keys=str(tmp_path / "ours")
    ) as (run, welcome):
        for keys in (str(tmp_path / "theirs"), ""):
            told = []
            with Subscriber(
                run.args[-1], keys=keys, silence_s=1, on_silence=told.append
            ) as stranger:
                assert stranger.receive(1.5) is None
            assert "keys" in told[0]
        assert first_where(welcome, lambda poses: poses.people)
