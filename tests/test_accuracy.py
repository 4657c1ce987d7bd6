"""Scores that must not fall. Each floor is a little under docs/benchmarks.md, since the last bit of
arithmetic differs between processors, and one doubtful person found or lost moves a score."""

import json

import pytest

from tools.benchmarks.steadiness import wave_lag_frames
from tools.benchmarks.videos import pose_videos, scorer, stream_name, track


@pytest.mark.parametrize(("kind", "floor"), [("single", 68), ("closeup", 55), ("group", 77)])
def test_poses(kind, floor, shared, tmp_path):
    videos = pose_videos(shared, kind)
    track(videos, tmp_path)
    scores = scorer(shared).score_pose(tmp_path, videos[0].parent)
    assert scores["pck"] >= floor
    assert scores["doubles"] < 2
    assert 90 <= scores["covered"] <= 99


@pytest.mark.parametrize(
    ("name", "given", "floor"),
    [("ETH-Sunnyday", False, 63), ("PETS09-S2L1", False, 58), ("ETH-Sunnyday", True, 54)],
)
def test_identities(name, given, floor, shared, tmp_path):
    tracks = shared / "data" / "tracks"
    settings = {"foreground.detections": str(tracks / name / "det.txt")} if given else {}
    track([tracks / name / "video.mp4"], tmp_path, settings)
    assert scorer(shared).score_tracks(tmp_path, tracks)[name]["hota"] >= floor


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("pyfeat_single_face.mp4", 1),
        ("intel_asl_book.mkv", 1),
        ("tfjs_pose_1.mp4", 1),
        ("intel_car.mp4", 0),
    ],
)
def test_the_right_number_of_people_from_the_first_frame(name, people, shared, tmp_path):
    video = shared / "data" / "clips" / name
    track([video], tmp_path)
    lines = (tmp_path / stream_name(video)).read_text().splitlines()
    counts = [len(json.loads(line)["people"]) for line in lines]
    assert counts[0] == people
    assert counts.count(people) >= 0.95 * len(counts)


def test_the_everyday_cases_are_right(shared, tmp_path):
    folder, faults = shared / "data" / "cases", scorer(shared, "cases").faults
    answers = json.loads((folder / "cases.json").read_text())
    track([folder / f"{name}.mp4" for name in answers], tmp_path)
    for name, right in answers.items():
        lines = (tmp_path / f"{name}.jsonl").read_text().splitlines()
        assert (name, faults([json.loads(line)["people"] for line in lines], right)) == (name, [])


def test_a_wave_lags_by_under_a_frame():
    assert wave_lag_frames() < 1
