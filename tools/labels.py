"""Reads COCO-format keypoint files, whatever their own joints are."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posewire.core.posture import flesh_corners, stature
from posewire.core.skeleton import JOINT_NAMES, JOINTS

POINT_NAMES = (*JOINT_NAMES, "neck", "head_top")
# PARSE names its joints by the side of the picture, and in the order of LSP's.
_PARSE = [
    "lank",
    "lkne",
    "lhip",
    "rhip",
    "rkne",
    "rank",
    "lwr",
    "lelb",
    "lsho",
    "rsho",
    "relb",
    "rwr",
    "hbot",
    "htop",
]
_LSP_ORDER = [16, 14, 12, 11, 13, 15, 10, 8, 6, 5, 7, 9, 17, 18]
_INDEX = dict(zip(_PARSE, _LSP_ORDER, strict=True)) | {
    name: i for i, name in enumerate(POINT_NAMES)
}


class Label(NamedTuple):
    file_name: str
    annotation: dict
    points: np.ndarray  # (19, 3): COCO's joints, then the neck and the top of the head


def read_labels(path: Path) -> list[Label]:
    labels = json.loads(path.read_text(encoding="utf-8"))
    files = {image["id"]: Path(image["file_name"]).name for image in labels["images"]}
    names, found = labels["categories"][0].get("keypoints", []), []
    for annotation in labels["annotations"]:
        points = np.zeros((len(POINT_NAMES), 3))
        for name, point in zip(
            names, np.reshape(annotation.get("keypoints", []), (-1, 3)), strict=False
        ):
            if name in _INDEX:
                points[_INDEX[name]] = point
        found.append(Label(files[annotation["image_id"]], annotation, points))
    return found


def body_box(label: Label) -> np.ndarray:
    """The box round the body. Sets of 14 joints box only the joints, so flesh is added."""
    box, known = np.array(label.annotation["bbox"], float), label.points[:, 2] > 0
    if not known[JOINTS:].any():
        return box
    joints, known = label.points[:JOINTS, :2], known[:JOINTS]
    flesh = flesh_corners(joints, known, stature(joints, known))
    low, high = np.minimum(flesh[:2], box[:2]), np.maximum(flesh[2:], box[:2] + box[2:])
    return np.concatenate([low, high - low])


def image_files(*folders: Path) -> dict[str, Path]:
    return {
        path.name: path
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix in (".jpg", ".png")
    }


def is_held_out(file_name: str) -> bool:
    """One training picture in 25 watches training, and calibrates it, instead of taking part."""
    return zlib.crc32(file_name.encode()) % 25 == 0
