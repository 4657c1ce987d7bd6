"""Many files in one command."""

import json
import os
import signal
import sys
from pathlib import Path

import cv2
import pytest

from posewire import PosewireError, SettingsError
from posewire_launch import batch
from posewire_launch.launchfile import load
from posewire_launch.planning import settings_of
from posewire_launch.targets import checked_targets
from tests.media import needs_ffmpeg, pattern, probe
from tools.processes import PATIENCE_S, POSEWIRE, eventually, gone, posewire, started


@pytest.fixture(autouse=True)
def footage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def jobs(*sources, out=(), **run):
    options = {f"run.{key}": value for key, value in run.items()}
    return batch.jobs_of(
        load(None, [], options | {"run.source": sources[0], "run.out": out}), [*sources]
    )


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("old")


@needs_ffmpeg
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_each_file_is_tracked_by_itself_past_a_bad_one_and_only_once():
    odd = os.fsdecode(b"caf\xe9")
    pattern("in/a.mp4", seconds=0.1, sound="sine=d=0.1")
    pattern(f"in/{odd}.mkv", seconds=0.2)
    touch(f"in/bad {odd}.mp4")
    command = ["track", "in", "--out", "out/{name}.jsonl", "--out", "out/{name}.mp4"]
    first = posewire(*command)
    assert (first.returncode, "2 tracked, 1 failed" in first.stderr) == (1, True), first.stderr
    assert "in/bad caf\\xe9.mp4 is not a video" in first.stderr
    written = {file.name: file.stat().st_mtime_ns for file in Path("out").iterdir()}
    assert set(written) == {"a.jsonl", "a.mp4", f"{odd}.jsonl", f"{odd}.mp4"}
    lines = Path(f"out/{odd}.jsonl").read_text().splitlines()
    assert [json.loads(line)["frame"] for line in lines] == list(range(6))
    assert set(probe("out/a.mp4")[0]) == {"video", "audio"}
    Path(f"in/bad {odd}.mp4").unlink()
    again = posewire(*command)
    assert (again.returncode, again.stderr) == (0, "posewire: 2 finished before\n")
    assert {file.name: file.stat().st_mtime_ns for file in Path("out").iterdir()} == written


def test_every_photo_is_drawn_and_named_whatever_its_size(scene_frames):
    sizes = {"a": (64, 48), "b": (160, 120), "c": (48, 64), "d": (320, 240)}
    for name, size in sizes.items():
        cv2.imwrite(f"in/{name}.png", cv2.resize(scene_frames[0][0], size))
    result = posewire("track", "in", "--out", "seen/{name}.jpg", "--out", "{name}.jsonl")
    assert result.returncode == 0, result.stderr
    assert {
        file.stem: cv2.imread(str(file)).shape[1::-1] for file in Path("seen").iterdir()
    } == sizes
    lines = Path("in.jsonl").read_text().splitlines()
    assert [json.loads(line)["source"] for line in lines] == [f"{name}.png" for name in sizes]


@needs_ffmpeg
@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
def test_an_interrupted_file_is_not_taken_for_finished():
    pattern("in/long.mp4", "-s 32x32 -preset ultrafast", seconds=120)
    touch("out/long.jsonl")
    with started(*POSEWIRE, "track", "in", "--out", "out/{name}.jsonl", "--force") as run:
        eventually(lambda: list(Path("out").glob(".*/long.jsonl")), PATIENCE_S)
        family = run.children(recursive=True)
        run.send_signal(signal.SIGTERM)
        assert (run.wait(60), run.stderr.read().splitlines()[-1]) == (143, "posewire: 1 left to do")
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == {"long.jsonl": "old"}
    assert gone(family)


def test_only_the_outputs_that_are_missing_are_made():
    touch("in/a.mp4", "in/b.mp4", "a.csv", "a.txt", "b.csv")
    a, b = map(batch.remaining, jobs("in", out=["{name}.csv", "{name}.txt"]))
    assert (a, b.run.source, b.run.out) == (None, str(Path("in/b.mp4")), ("b.txt",))


def test_bvh_turns_on_3d_and_is_known_by_its_peoples_files():
    touch("in/a.mp4", "in/a_1.mp4", "a_1.bvh")
    done, to_do = jobs("in", out=["{name}.bvh"])
    assert (batch.remaining(done), batch.remaining(to_do)) == (None, to_do)
    assert settings_of(to_do).condensation.body_3d
    with pytest.raises(PosewireError, match=r"a_1\.bvh exists"):
        checked_targets([done])


def test_force_replaces_an_openpose_folders_frames_and_nothing_else():
    touch("a.mp4", "a.openpose/notes", "a.openpose/a_000000000009_keypoints.json")
    (job,) = jobs("a.mp4", out=["{name}.openpose"], force=True)
    with batch.staged(job) as staged:
        touch(f"{staged.run.out[0]}/a_000000000000_keypoints.json")
    assert {file.name for file in Path("a.openpose").iterdir()} == {
        "a_000000000000_keypoints.json",
        "notes",
    }


@pytest.mark.parametrize(
    ("out", "sources"), [("{name}.csv", ["in/a.mp4"]), ("{name}.jpg", ["in"]), ("all.csv", [])]
)
def test_the_outputs_say_whether_a_mixed_folders_videos_or_pictures_are_meant(out, sources):
    touch("in/a.mp4", "in/cover.jpg")
    assert [Path(job.run.source).as_posix() for job in jobs("in", out=[out])] == sources


@pytest.mark.parametrize(
    ("sources", "run", "cause"),
    [
        (["in"], {"out": ["all.csv"]}, "cannot share --out all.csv"),
        (["in"], {"live": True}, "take one file"),
        (["in"], {"out": ["in/{name}.seen.mp4"]}, "among the inputs"),
        (["in/a.mp4", "0"], {}, "0 is no file"),
        (["in/a.mp4", "other/a.mov"], {"out": ["{name}.csv"]}, "both be a.csv"),
        (["in/a.mp4", "in/b.mov"], {"out": ["in/{name}.mp4"], "force": True}, "also an input"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(sources, run, cause):
    touch("in/a.mp4", "in/b.mov", "other/a.mov")
    with pytest.raises(SettingsError, match=cause):
        jobs(*sources, **run)


@pytest.mark.parametrize(
    "settings",
    [
        'run.source = "~/in/a.mp4"\nrun.out = ["in/../in/a.mp4"]',
        'run.source = "in/a.mp4"\nrun.out = ["link.mp4"]',
        'run.source = "in"\nrun.out = ["in/b.png"]',
        'run.source = "in"\nrun.out = ["in/{name}.png"]',
        'ground.trajectory = "path.txt"\nrun.out = ["path.txt"]',
        '[[cameras]]\nrun.out = ["a.mp4"]\n[[cameras]]\nrun.source = "a.cam0.mp4"',
    ],
    ids=["home", "link", "a folder's", "every photo", "a setting's", "another camera's"],
)
def test_force_never_replaces_an_input(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    touch("in/a.mp4", "in/a.jpg", "in/b.png", "a.cam0.mp4", "path.txt")
    os.link("in/a.mp4", "link.mp4")
    Path("site.toml").write_text(settings)
    with pytest.raises(PosewireError, match="also an input"):
        checked_targets(load("site.toml", [], {"run.force": True}))
