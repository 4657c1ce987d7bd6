"""JSON Lines, CSV and MOTChallenge."""

import csv
import io
from collections.abc import Iterable
from typing import Any

import msgspec

from posewire.core.angles import ANGLE_NAMES
from posewire.core.skeleton import JOINT_NAMES
from posewire.outputs.base import TextOutput

_BOX = ("box_x", "box_y", "box_width", "box_height")
_JOINTS = [
    f"{joint}_{field}"
    for joint in JOINT_NAMES
    for field in ("x", "y", "confidence", "sigma", "state")
]
_PLANES = {
    "ground": ("forward_m", "left_m", "forward_m_s", "left_m_s"),
    "world": ("world_x_m", "world_y_m", "world_x_m_s", "world_y_m_s"),
}
_GAIT = ("phase", "heading_deg", "cadence_hz")
_JOINTS_3D = [
    f"{joint}_{field}_m" for joint in JOINT_NAMES for field in ("right", "away", "up", "sigma")
]
# Users' programs count on this order: add at the end.
_COLUMNS = (
    *("camera", "run", "frame", "time_ns", "id", "score"),
    *_BOX,
    *_JOINTS,
    *_PLANES["ground"],
    *_GAIT,
    *("id_probability", "primary", "source", "stamp_ns"),
    *_PLANES["world"],
    *_JOINTS_3D,
    *(f"{name}_deg" for name in ANGLE_NAMES),
)


class JsonLines(TextOutput):
    def text(self, message: dict[str, Any]) -> str:
        return msgspec.json.encode(message).decode() + "\n"


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.startswith(tuple("=+-@\t\r")) else name


def _cells(person: dict[str, Any], primary: int | None) -> dict[str, Any]:
    cells = {name: person.get(name) for name in ("id", "score", "id_probability")}
    cells["primary"] = int(person["id"] == primary)
    cells.update(zip(_BOX, person["box"], strict=True))
    joints = zip(person["joints"], person["sigma"], person["state"], strict=True)
    cells.update(zip(_JOINTS, _flat(joints), strict=True))
    for plane, columns in _PLANES.items():
        if plane in person:
            motion = person[plane]["position_m"] + person[plane]["velocity_m_s"]
            cells.update(zip(columns, motion, strict=True))
    cells.update((name, person.get("gait", {}).get(name)) for name in _GAIT)
    if "joints_3d" in person:
        joints_3d = zip(person["joints_3d"], person["sigma_3d"], strict=True)
        cells.update(zip(_JOINTS_3D, _flat(joints_3d), strict=True))
    return cells | {f"{name}_deg": each for name, each in person.get("angles_deg", {}).items()}


def _flat(joints: Iterable[tuple]) -> list:
    return [cell for point, *rest in joints for cell in (*point, *rest)]


class Csv(TextOutput):
    """A row for each person in each frame. A frame with nobody has one row, with no `id`."""

    heading = ",".join(_COLUMNS) + "\r\n"

    def text(self, message: dict[str, Any]) -> str:
        frame = {name: message.get(name) for name in ("run", "frame", "time_ns", "stamp_ns")}
        frame |= {name: _as_text(message.get(name, "")) for name in ("camera", "source")}
        people = [_cells(person, message["primary"]) for person in message["people"]]
        text = io.StringIO()
        csv.DictWriter(text, _COLUMNS, extrasaction="ignore").writerows(
            frame | cells for cells in people or [{}]
        )
        return text.getvalue()


class MotChallenge(TextOutput):
    """Frames and pixels count from 1."""

    def text(self, message: dict[str, Any]) -> str:
        rows = ((person["id"], *person["box"], person["score"]) for person in message["people"])
        frame = message["frame"] + 1
        return "".join(
            f"{frame},{who},{x + 1:.2f},{y + 1:.2f},{width:.2f},{height:.2f},{score},-1,-1,-1\n"
            for who, x, y, width, height, score in rows
        )
