"""OpenPose's JSON: a folder with a file for each frame, in BODY_25 order."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from posewire.outputs.base import Output

# Each BODY_25 point is the middle of two COCO joints; its last six, the feet, are missing.
_BODY_25 = np.array(
    [
        (j, j) if isinstance(j, int) else j
        for j in (0, (5, 6), 6, 8, 10, 5, 7, 9, (11, 12), 12, 14, 16, 11, 13, 15, 2, 1, 4, 3)
    ]
)
_EMPTY = (
    "face_keypoints_2d",
    "hand_left_keypoints_2d",
    "hand_right_keypoints_2d",
    "pose_keypoints_3d",
    "face_keypoints_3d",
    "hand_left_keypoints_3d",
    "hand_right_keypoints_3d",
)


def _body_25(points: np.ndarray, confidences: np.ndarray, missing: np.ndarray) -> list[float]:
    """COCO's points in 2D or 3D, each followed by its confidence."""
    found = np.column_stack([points[_BODY_25].mean(1), confidences[_BODY_25].min(1)])
    found[missing[_BODY_25].any(1)] = 0
    return np.pad(found.round(3), ((0, 25 - len(found)), (0, 0))).ravel().tolist()


def _person(person: dict[str, Any]) -> dict[str, list]:
    joints, outside = np.array(person["joints"], float), np.array(person["state"]) == "outside"
    keys: dict[str, list] = {
        "person_id": [person["id"]],
        "pose_keypoints_2d": _body_25(joints[:, :2], joints[:, 2], outside),
    } | {key: [] for key in _EMPTY}
    if "joints_3d" in person:
        right, away, up = np.transpose(person["joints_3d"])
        optical = np.column_stack([right, -up, away])  # OpenPose keeps OpenCV's axes
        keys["pose_keypoints_3d"] = _body_25(optical, joints[:, 2], outside)
    return keys


def remove_frames(folder: Path) -> None:
    """Those of an earlier run, which may have been longer; and nothing else in the folder."""
    for stale in folder.iterdir():
        if stale.name.startswith(f"{folder.stem}_") and stale.name.endswith("_keypoints.json"):
            stale.unlink()


class OpenPose(Output):
    _started = False

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        folder = Path(self.target)
        if not self._started:
            folder.mkdir(exist_ok=self.force)
            remove_frames(folder)
            self._started = True
        content = {"version": 1.3, "people": [_person(person) for person in message["people"]]}
        if "source" in message:
            content["source"] = message["source"]
        (folder / f"{folder.stem}_{message['frame']:012d}_keypoints.json").write_text(
            json.dumps(content), encoding="utf-8"
        )
