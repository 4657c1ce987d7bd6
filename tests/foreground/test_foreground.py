import cv2
import numpy as np
import pytest

from posewire import PosewireError
from posewire.core.boxes import overlaps
from posewire.core.messages import Feedback, Frame
from posewire.core.validation import checked
from posewire.demo.world import Scene
from posewire.foreground.detections import read_detections
from posewire.foreground.stage import ForegroundStage
from posewire.settings import Settings

EMPTY, BOX = Scene().empty(), np.array([[300.0, 200, 60, 160]])


def with_block(image, colour=(30, 40, 160)):
    return cv2.rectangle(image.copy(), BOX[0].astype(int).tolist(), colour, -1)


def watch(images, people=BOX[:0], **foreground):
    """Ten frames a second, with `people` tracked from the tenth."""
    settings = checked(
        {"foreground": {"detector": False, **foreground}, "articulation": {"verify": False}},
        Settings,
    )
    stage = ForegroundStage(settings)
    return [
        stage.step(
            Frame(index, index * 10**8, image),
            [Feedback(frame=index - 1, boxes=people, quality=settings.best_quality)]
            * (index >= 10),
        )
        for index, image in enumerate(images)
    ]


def in_box(proposals):
    return cv2.resize(proposals.probability, (640, 480))[220:340, 310:350].mean() / 255


def test_someone_who_arrives_is_foreground_and_is_proposed():
    last = watch([EMPTY] * 10 + [with_block(EMPTY)])[-1]
    assert in_box(last) > 0.95
    assert last.probability[:100].mean() < 5
    assert overlaps(last.boxes, BOX)[0].item() > 0.85


def test_a_shadow_is_not_foreground():
    shaded = EMPTY.copy()
    shaded[200:360, 300:360] = 0.7 * shaded[200:360, 300:360]
    assert in_box(watch([EMPTY] * 10 + [shaded])[-1]) < 0.3


def test_a_tracked_person_who_stands_still_is_kept_and_an_object_is_absorbed():
    images = [EMPTY] * 10 + [with_block(EMPTY)] * 60
    assert in_box(watch(images, BOX, adapt_s=1)[-1]) > 0.95
    assert in_box(watch(images, adapt_s=1)[-1]) < 0.1


def test_a_picture_of_the_empty_scene_serves_from_the_first_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), EMPTY)
    assert in_box(watch([with_block(EMPTY)], background=str(tmp_path / "empty.png"))[0]) > 0.95


def test_the_cameras_motion_is_measured_and_the_background_follows_it():
    wide = Scene(size=(900, 600)).empty()
    results = watch(
        [
            np.ascontiguousarray(wide[60 + 2 * step : 540 + 2 * step, 9 * step : 640 + 9 * step])
            for step in range(15)
        ]
    )
    for each in results[1:]:
        np.testing.assert_allclose(each.motion @ (320, 240, 1), (311, 238), atol=0.7)
    assert not any(len(each.boxes) for each in results)


def test_a_still_camera_with_noise_has_no_motion():
    rng = np.random.default_rng(0)
    for each in watch(
        [cv2.add(EMPTY, rng.integers(0, 10, EMPTY.shape, np.uint8)) for _ in range(8)]
    ):
        np.testing.assert_array_equal(each.motion, np.eye(2, 3))


@pytest.mark.parametrize(
    "change",
    [
        lambda image: np.full_like(image, 200),
        lambda image: cv2.blur(image, (45, 3)),
        lambda image: image[::-1, ::-1, ::-1].copy(),
        lambda image: image // 2,
    ],
    ids=["blank wall", "blur", "cut", "light"],
)
def test_a_sudden_change_gives_no_ghosts(change):
    results = watch([EMPTY] * 10 + [change(EMPTY)] * 5)
    assert not any(len(each.boxes) for each in results)
    assert all(np.isfinite(each.motion).all() for each in results)


CLEAN = "1,-1,11.5,21,30,60,0.9,-1,-1,-1\n3,-1,41,21,30,60,0.5,-1,-1,-1\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        "Detections,,\n\nframe,id,left,top,width,height,conf\n" + CLEAN + ",,,,,\n",
        CLEAN.replace("11.5", '"11.5"'),
    ],
)
def test_detections_as_spreadsheets_save_them_give_the_same_result(saved, tmp_path):
    (tmp_path / "det.txt").write_bytes(saved.encode())
    found = read_detections(str(tmp_path / "det.txt"))
    assert {frame: rows.tolist() for frame, rows in found.items()} == {
        0: [[10.5, 20, 30, 60, 0.9]],
        2: [[40, 20, 30, 60, 0.5]],
    }


def test_a_bad_detection_names_its_line(tmp_path):
    (tmp_path / "det.txt").write_text(CLEAN + "4,-1,oops,21,30,60,0.5\n")
    with pytest.raises(PosewireError, match="line 3"):
        read_detections(str(tmp_path / "det.txt"))
