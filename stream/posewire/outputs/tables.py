"""JSON Lines, CSV and MOTChallenge."""

import csv
import io
from typing import Any

import msgspec

from posewire.core.skeleton import JOINT_NAMES
from posewire.outputs.base import TextOutput

_GROUND = ("forward_m", "left_m", "forward_m_s", "left_m_s")
_GAIT = ("phase", "heading_deg", "cadence_hz")


class JsonLines(TextOutput):
    def text(self, message: dict[str, Any]) -> str:
        return msgspec.json.encode(message).decode() + "\n"


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name[:1] in "=+-@" else name


class Csv(TextOutput):
    """A row for each person in each frame."""

    heading = (
        ",".join(
            [
                "camera",
                "run",
                "frame",
                "time_ns",
                "id",
                "score",
                "box_x",
                "box_y",
                "box_width",
                "box_height",
            ]
            + [
                f"{joint}_{field}"
                for joint in JOINT_NAMES
                for field in ("x", "y", "confidence", "sigma", "state")
            ]
            + [*_GROUND, *_GAIT]
        )
        + "\r\n"
    )

    def text(self, message: dict[str, Any]) -> str:
        text = io.StringIO()
        for person in message["people"]:
            row = [
                _as_text(message["camera"]),
                message["run"],
                message["frame"],
                message["time_ns"],
                person["id"],
                person["score"],
                *person["box"],
            ]
            for joint, sigma, state in zip(
                person["joints"], person["sigma"], person["state"], strict=True
            ):
                row += [*joint, sigma, state]
            row += (
                person["ground"]["position_m"] + person["ground"]["velocity_m_s"]
                if "ground" in person
                else [""] * len(_GROUND)
            )
            csv.writer(text).writerow(
                row + [person.get("gait", {}).get(name, "") for name in _GAIT]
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
