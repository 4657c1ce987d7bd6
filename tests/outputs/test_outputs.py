import csv
import json

import cv2
import numpy as np
import pytest

from tools.processes import posewire


@pytest.fixture(scope="module")
def written(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    outputs = [
        f"--out={folder / 'new' / 'walk'}{ending}"
        for ending in (".jsonl", ".csv", ".txt", ".openpose", ".mp4", ".png")
    ]
    result = posewire("track", clip, "--set", 'capture.name==SUM(1,"é")', *outputs)
    assert result.returncode == 0, result.stderr
    return folder / "new" / "walk", list(
        map(json.loads, (folder / "new" / "walk.jsonl").read_text(encoding="utf-8").splitlines())
    )


def test_csv_has_a_row_for_each_person_and_keeps_a_name_as_text(written):
    path, messages = written
    with path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["id"]]
    assert [(int(row["frame"]), int(row["id"]), float(row["left_wrist_y"])) for row in rows] == [
        (each["frame"], person["id"], person["joints"][9][1])
        for each in messages
        for person in each["people"]
    ]
    assert (rows[0]["camera"], rows[0]["cadence_hz"]) == ('\'=SUM(1,"é")', "")


def test_motchallenge_counts_from_one(written):
    path, messages = written
    person = messages[0]["people"][0]
    np.testing.assert_allclose(
        np.loadtxt(path.with_suffix(".txt"), delimiter=",")[0],
        [1, person["id"], *np.add(person["box"], [1, 1, 0, 0]), person["score"], -1, -1, -1],
        atol=0.01,
    )


def test_openpose_has_a_file_a_frame_in_body_25(written):
    path, messages = written
    assert len(list(path.with_suffix(".openpose").iterdir())) == 45
    found = json.loads(
        (path.with_suffix(".openpose") / "walk_000000000044_keypoints.json").read_text()
    )["people"][0]
    points = np.reshape(found["pose_keypoints_2d"], (25, 3))
    joints = np.array(messages[44]["people"][0]["joints"])
    np.testing.assert_allclose(points[[0, 2, 7, 14, 15]], joints[[0, 6, 9, 15, 2]], atol=0.001)
    np.testing.assert_allclose(points[1, :2], joints[5:7, :2].mean(0), atol=0.001)
    assert not points[19:].any()


def test_the_video_has_every_frame_with_people_drawn_on_it(written, scene_frames):
    path, messages = written
    assert cv2.VideoCapture(str(path.with_suffix(".mp4"))).get(cv2.CAP_PROP_FRAME_COUNT) == 45
    person = max(messages[44]["people"], key=lambda each: each["box"][3])
    x, y = np.rint(person["joints"][13][:2]).astype(int)
    assert (
        cv2.imread(str(path.with_suffix(".png")))[y, x].min()
        > 200
        > scene_frames[44][0][y, x].min()
    )


def test_force_replaces_a_file_but_never_an_input_nor_for_a_failed_start(clip, tmp_path):
    (tmp_path / "old.jsonl").write_text("precious")
    assert posewire("track", "57", "--out", tmp_path / "old.jsonl", "--force").returncode == 1
    assert (tmp_path / "old.jsonl").read_text() == "precious"
    assert posewire("track", clip, "--out", clip, "--force").returncode == 2
    assert (
        posewire(
            "track", clip, "--out", tmp_path / "old.jsonl", "--force", "--seconds", 0.1
        ).returncode
        == 0
    )
    assert len((tmp_path / "old.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("likelihood", ["network", "boosted"])
def test_the_part_sheet_is_drawn(likelihood, scene_frames, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.jpg"), scene_frames[0][0])
    assert (
        posewire(
            "parts",
            tmp_path / "photo.jpg",
            tmp_path / "parts.png",
            "--set",
            f"articulation.likelihood={likelihood}",
        ).returncode
        == 0
    )
    assert cv2.imread(str(tmp_path / "parts.png")).std() > 20
