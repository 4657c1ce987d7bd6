"""Label the sets that come without labels, with a larger top-down model as the teacher.

    python -m tools.networks.teach TEACHER.onnx IMAGES [--detector-model M]

Writes `model_labelled.json` for IMAGES/lfw (heads), IMAGES/pets (pictures in which the teacher
finds nobody), and IMAGES/ucf101_frames, which it takes from the videos in IMAGES/ucf101.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.core.boxes import from_corners
from posewire.core.posture import flesh_corners, stature
from posewire.core.skeleton import JOINT_NAMES, JOINTS, MIRRORED
from posewire.networks.crops import crop_window, cut
from posewire.networks.detector import Detector, views
from posewire.networks.session import planes, session

SIZE = (192, 256)
MEAN, STD = np.float32([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]])[:, :, None, None]
SURE, AGREED = 0.35, 0.04  # a heatmap's peak; the mirror's distance, as a share of the window
FRAMES_A_VIDEO, HEADS, PETS = 5, 2500, 5000
HEAD_BOX = np.array([35.0, 20, 180, 230])  # LFW's pictures are all framed alike

Labelled = tuple[dict, list[dict]]  # an image's entry, and its annotations


class Teacher:
    def __init__(self, path: Path) -> None:
        self._run = session(path)

    def _peaks(self, crop: np.ndarray) -> np.ndarray:
        """Rows of x and y, as shares of the crop, and the peak's height."""
        bumps = self._run((planes(np.ascontiguousarray(crop))[:, ::-1] - MEAN) / STD)[0][0]
        fine = np.array([cv2.resize(bump, SIZE, interpolation=cv2.INTER_CUBIC) for bump in bumps])
        y, x = np.divmod(fine.reshape(JOINTS, -1).argmax(1), SIZE[0])
        # Its cells stand for their first pixels, where `resize` takes them for their middles.
        return np.column_stack([(x - 1) / SIZE[0], (y - 1) / SIZE[1], fine.max((1, 2))])

    def __call__(self, image: np.ndarray, box: np.ndarray, *, checked: bool = False) -> np.ndarray:
        """Rows of x, y and score. If `checked`, a joint that the mirror image disputes scores 0."""
        window = crop_window(box, (SIZE[0] / SIZE[1],) * 2)
        crop = cut(image, window, SIZE)
        found = self._peaks(crop)
        if checked:
            mirrored = self._peaks(crop[:, ::-1])[MIRRORED] * [-1, 1, 1] + [1, 0, 0]
            agreed = np.hypot(*(found - mirrored)[:, :2].T) < AGREED
            sure = np.minimum(found, mirrored)[:, 2] > SURE
            found = (found + mirrored) / 2
            found[:, 2] *= agreed & sure
        found[:, :2] = window[:2] + found[:, :2] * window[2:]
        return found


def _annotation(joints: np.ndarray, box: np.ndarray) -> dict:
    known = joints[:, 2:] > 0
    points = np.where(known, np.column_stack([joints[:, :2], np.full(JOINTS, 2)]), 0)
    return {"bbox": box.round(1).tolist(), "keypoints": points.round(1).ravel().tolist()}


def _round(joints: np.ndarray) -> np.ndarray | None:
    known = joints[:, 2] > SURE
    if known.sum() < 9:
        return None
    corners = flesh_corners(joints[:, :2], known, stature(joints[:, :2], known))
    return from_corners(corners)


def _turned(points: np.ndarray, size: tuple[int, int], quarters: int) -> np.ndarray:
    """Where points of a picture of `size` go under `np.rot90`."""
    for _ in range(quarters % 4):
        points, size = np.column_stack([points[:, 1], size[0] - 1 - points[:, 0]]), size[::-1]
    return points


def _athlete(teacher: Teacher, image: np.ndarray, box: np.ndarray) -> dict | None:
    """The teacher expects people upright, so it is shown the turn that suits it best."""
    tries = []
    for quarters in (0, 1, 3) if box[2] > 0.8 * box[3] else (0, 2):
        upright = np.ascontiguousarray(np.rot90(image, quarters))
        ends = _turned(box.reshape(2, 2).cumsum(0), image.shape[1::-1], quarters)
        found = teacher(upright, np.r_[ends.min(0), np.ptp(ends, axis=0)])
        tries.append((found[:, 2].mean(), quarters, upright, found))
    _, quarters, upright, found = max(tries, key=lambda each: each[0])
    if (framed := _round(found)) is None:
        return None
    joints = teacher(upright, framed, checked=True)
    joints[:, :2] = _turned(joints[:, :2], upright.shape[1::-1], -quarters)
    return None if (framed := _round(joints)) is None else _annotation(joints, framed)


def exercises(teacher: Teacher, detector: Detector, videos: Path, out: Path) -> Iterator[Labelled]:
    out.mkdir(exist_ok=True)
    for video in sorted(videos.glob("*.avi")):
        capture = cv2.VideoCapture(str(video))
        step = max(1, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)) // FRAMES_A_VIDEO)
        for index in range(step * FRAMES_A_VIDEO):
            if not capture.grab() or index % step != step // 2:
                continue
            image, name = capture.retrieve()[1], f"{video.stem}_{index}.jpg"
            boxes = detector(image, views(image.shape[1::-1], 0)[0], 0.05)
            if len(boxes) and (found := _athlete(teacher, image, boxes[boxes[:, 4].argmax(), :4])):
                cv2.imwrite(str(out / name), image)
                yield {"file_name": name}, [found]


def heads(teacher: Teacher, folder: Path) -> Iterator[Labelled]:
    # One picture of each sitter, since a few of them have hundreds.
    for path in sorted(folder.glob("*_0001.jpg"))[::2][:HEADS]:
        joints = teacher(cv2.imread(str(path)), HEAD_BOX, checked=True)
        joints[7:, 2] = 0
        if joints[:3, 2].all():
            yield {"file_name": path.name}, [_annotation(joints, HEAD_BOX)]


def pets(teacher: Teacher, detector: Detector, folder: Path) -> Iterator[Labelled]:
    paths = sorted(folder.glob("*.jpg"))
    for path in paths[-PETS * 3 // 4 :] + paths[: PETS // 4]:  # dogs pass for people more often
        image = cv2.imread(str(path))
        size = np.array(image.shape[1::-1])
        boxes = detector(image, views(image.shape[1::-1], 0)[0], 0.25)[:2, :4]
        # A handler has shoulders and arms that the teacher is sure of.
        if all(np.sort(teacher(image, box)[5:, 2])[-4:].mean() < 0.55 for box in boxes):
            yield {"file_name": path.name, "animals": [np.r_[0.1 * size, 0.8 * size].tolist()]}, []


def write(folder: Path, labelled: Iterator[Labelled]) -> None:
    images, people = [], []
    for number, (image, annotations) in enumerate(labelled):
        images.append(image | {"id": number})
        people += [each | {"image_id": number} for each in annotations]
    labels = {"images": images, "annotations": people, "categories": [{"keypoints": JOINT_NAMES}]}
    (folder / "model_labelled.json").write_text(json.dumps(labels), encoding="utf-8")
    print(f"{folder.name}: {len(people)} people in {len(images)} pictures", flush=True)


def main(teacher_model: Path, images: Path, detector_model: str = "") -> None:
    cv2.setNumThreads(0)
    teacher, detector = Teacher(teacher_model), Detector(detector_model)
    frames = images / "ucf101_frames"
    write(frames, exercises(teacher, detector, images / "ucf101", frames))
    write(images / "lfw", heads(teacher, images / "lfw"))
    write(images / "pets", pets(teacher, detector, images / "pets"))


if __name__ == "__main__":
    typer.run(main)
