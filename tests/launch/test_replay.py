import itertools

import pytest

from posewire import PosewireError
from posewire_launch.replaying import in_order, replay
from tests.outputs.test_formats import write
from tests.test_subscriber import message


def test_several_cameras_recordings_are_merged_by_time_and_stay_in_step(tmp_path):
    paths = [tmp_path / "door.jsonl", tmp_path / "hall.jsonl"]
    write(paths[0], *(message(n, camera="door", time_ns=100 + 10 * n) for n in range(3)))
    write(paths[1], message(7, camera="hall", time_ns=105))
    played = itertools.islice(in_order(paths, pytest.fail, loop=True), 8)
    assert [f"{each['camera']} {each['frame']} {each['time_ns']}" for each in played] == [
        *("door 0 100", "hall 7 105", "door 1 110", "door 2 120"),
        *("door 3 130", "hall 8 135", "door 4 140", "door 5 150"),
    ]


def test_two_recordings_of_one_camera_are_refused(tmp_path):
    write(tmp_path / "a.jsonl", message(0))
    with pytest.raises(PosewireError, match="both of the camera cam0"):
        replay([tmp_path / "a.jsonl"] * 2, "", loop=False, speed=1)
