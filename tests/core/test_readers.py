"""Whatever is done to a good input, each reader gives a result or a named error."""

import contextlib
import json

import numpy as np
import pytest

from posewire import Poses, PosewireError
from posewire.core import limits
from posewire.core.messages import Parts
from posewire.core.poses import pack, unpack
from posewire.core.recording import read_recording
from posewire.foreground.detections import read_detections
from posewire.geometry.calibration import read_calibration
from posewire.runtime.bus import codec
from posewire.runtime.warm_up import script
from posewire.settings import Settings
from posewire_launch.launchfile import BUILT_IN, load
from tests.foreground.test_foreground import CLEAN
from tests.geometry.test_ground import ROS
from tests.test_subscriber import message

LAUNCH = (
    '[run]\nout = ["a.csv"]\n[articulation]\ncrops = 3\nalso.colour = 0.5\n[[cameras]]\n'
    'run.source = "a.mp4"\n'
)
SPLINTERS = [
    b"",
    b"\n",
    b"\0",
    b"-",
    b"nan",
    b"1e999",
    b"[",
    b"{",
    b'"',
    b":",
    b"=",
    b".",
    b"\xff",
    b"9" * 30,
    b"[]",
    b"&a ",
    b"null",
]
FILES = {
    "detections": (CLEAN, read_detections),
    "calibration": (ROS, read_calibration),
    "launch": (LAUNCH, lambda path: load(str(path), [], {})),
    "recording": (f"{json.dumps(message(0, [1]))}\n" * 2, lambda path: list(read_recording(path))),
}


def damaged(good, count=600):
    rng = np.random.default_rng(0)
    for _ in range(count):
        bad = bytearray(good)
        for _ in range(rng.integers(1, 4)):
            start = rng.integers(min(len(bad), rng.choice([300, 10**6])))
            bad[start : start + rng.integers(4)] = (
                SPLINTERS[rng.integers(len(SPLINTERS))] if rng.random() < 0.7 else rng.bytes(1)
            )
        yield bytes(bad)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_refused_by_name(kind, tmp_path):
    (good, read), refusals = FILES[kind], []
    for content in damaged(good.encode()):
        (tmp_path / "file").write_bytes(content)
        try:
            read(tmp_path / "file")
        except PosewireError as error:
            refusals.append(str(error))
    assert 100 < len(refusals) < 600
    assert all(refusals)


@pytest.mark.parametrize(
    ("good", "read"),
    [
        (pack(message(0, [1])), lambda wire: Poses.from_dict(unpack(wire))),
        (
            codec.encode(script(0, Settings().best_quality)[1]["parts"][0]),
            lambda wire: codec.decode(wire, Parts),
        ),
    ],
    ids=["public", "internal"],
)
def test_a_damaged_message_is_read_or_refused(good, read):
    survivors = []
    for content in damaged(good, 2000):
        with contextlib.suppress(ValueError):
            survivors.append(read(content))
    assert len(survivors) < 1800
    assert read(good).frame == 0


@pytest.mark.parametrize("kind", ["calibration", "launch"])
def test_a_file_saved_on_windows_gives_the_same_result_and_a_huge_one_is_refused(kind, tmp_path):
    good, read = FILES[kind]
    for name, content in {
        "clean": good.encode(),
        "windows": good.replace("\n", "\r\n").encode("utf-8-sig"),
        "huge": b"#" * (limits.TEXT_FILE_BYTES + 1),
    }.items():
        (tmp_path / name).write_bytes(content)
    assert read(tmp_path / "windows") == read(tmp_path / "clean")
    with pytest.raises(PosewireError, match="over the limit"):
        read(tmp_path / "huge")


def test_later_settings_win_and_paths_are_found_beside_the_launch_file(tmp_path):
    (tmp_path / "site.toml").write_text(LAUNCH)
    (tmp_path / "a.mp4").touch()
    (camera,) = load(
        str(tmp_path / "site.toml"),
        ["articulation.crops=5", "capture.name=007", "condensation.evidence=[flow,edges]"],
        {"run.live": True},
    )
    assert (camera.articulation.crops, camera.articulation.also, camera.capture.name) == (
        5,
        {"colour": 0.5},
        "007",
    )
    assert (camera.condensation.evidence, camera.run.live, camera.run.source) == (
        ("flow", "edges"),
        True,
        str(tmp_path / "a.mp4"),
    )


def test_the_built_in_launch_files_load():
    assert {file.stem: len(load(file.stem, [], {})) for file in BUILT_IN.iterdir()} == {
        "webcam": 1,
        "robot": 1,
        "overhead": 1,
    }
