"""OpenPose's JSON: a folder with a file for each frame, in BODY_25 order."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from posewire.outputs.base import Output

# Each BODY_25 point is the middle of two COCO joints; its last six, the feet, are missing.
_BODY_25 = [
    (j, j) if isinstance(j, int) else j
    for j in (0, (5, 6), 6, 8, 10, 5, 7, 9, (11, 12), 12, 14, 16, 11, 13, 15, 2, 1, 4, 3)
]
_EMPTY = (
    "face_keypoints_2d",
    "hand_left_keypoints_2d",
    "hand_right_keypoints_2d",
    "pose_keypoints_3d",
    "face_keypoints_3d",
    "hand_left_keypoints_3d",
    "hand_right_keypoints_3d",
)


def _body_25(person: dict[str, Any]) -> list[float]:
    points: list[float] = []
    for pair in _BODY_25:
        (x, y, confidence), (other_x, other_y, other_confidence) = (
            person["joints"][joint] for joint in pair
        )
        missing = any(person["state"][joint] == "outside" for joint in pair)
        points += (
            [0, 0, 0]
            if missing
            else [
                round((x + other_x) / 2, 3),
                round((y + other_y) / 2, 3),
                min(confidence, other_confidence),
            ]
        )
    return points + [0] * 18


class OpenPose(Output):
    _started = False

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        folder = Path(self.target)
        if not self._started:
            folder.mkdir(exist_ok=self.force)
            for stale in folder.iterdir():  # an earlier, longer run's frames
                if stale.name.startswith(f"{folder.stem}_") and stale.name.endswith(
                    "_keypoints.json"
                ):
                    stale.unlink()
            self._started = True
        people: list[dict[str, list]] = [
            {"person_id": [person["id"]], "pose_keypoints_2d": _body_25(person)}
            | {key: [] for key in _EMPTY}
            for person in message["people"]
        ]
        (folder / f"{folder.stem}_{message['frame']:012d}_keypoints.json").write_text(
            json.dumps({"version": 1.3, "people": people}), encoding="utf-8"
        )
