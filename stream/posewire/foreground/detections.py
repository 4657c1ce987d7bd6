"""Reads a MOTChallenge detection file: frame, id, left, top, width, height, confidence, ..."""

import math
import re
from collections import defaultdict

import numpy as np

from posewire.core import limits
from posewire.core.errors import PosewireError
from posewire.core.textfiles import read_text


def _fields(line: str) -> list[str]:
    """A spreadsheet that separates with semicolons or tabs may write decimal commas."""
    line = re.sub("[\"']", "", line).replace("\N{MINUS SIGN}", "-")
    if separator := re.search("[;\t]", line):
        return [field.strip().replace(",", ".") for field in line.split(separator[0])]
    return [field.strip() for field in line.split("," if "," in line else None)]


def read_detections(path: str) -> dict[int, np.ndarray]:
    """Rows of x, y, width, height and probability, by frame; frames and pixels count from 0."""
    rows: dict[int, list[list[float]]] = defaultdict(list)
    for number, line in enumerate(
        read_text(path, "detection file", limits.DETECTION_FILE_BYTES).splitlines(), 1
    ):
        fields = _fields(line)
        is_heading = (
            not rows and number <= 10 and not (len(fields) > 2 and re.match(r"[-+]?\d", fields[0]))
        )
        if not any(fields) or is_heading or line.startswith("#"):
            continue
        try:
            frame, _, x, y, width, height, score = map(float, [*fields, "1"][:7])
            sizes_fit = max(abs(x), abs(y), abs(width), abs(height)) < 10 * limits.FRAME_SIDE_PX
            if not (
                math.isfinite(x + y + width + height + score)
                and sizes_fit
                and frame >= 1
                and frame.is_integer()
            ):
                raise ValueError
        except ValueError:
            raise PosewireError(
                f"{path}, line {number}: expected frame (from 1), id, left, top, width, "
                f"height, confidence; found {line[:80]!r}"
            ) from None
        if width >= 1 and height >= 1:
            rows[int(frame) - 1].append([x - 1, y - 1, width, height, score])
            if len(rows[int(frame) - 1]) > limits.DETECTIONS_A_FRAME:
                raise PosewireError(
                    f"{path}: frame {frame:.0f} is over the limit of "
                    f"{limits.DETECTIONS_A_FRAME} detections"
                )
    if not rows:
        raise PosewireError(f"{path} holds no detections")
    found = {frame: np.array(each) for frame, each in rows.items()}
    scores = np.concatenate([each[:, 4] for each in found.values()])
    if scores.min() < 0 or scores.max() > 1:  # margins or percentages: only their order is known
        scores.sort()
        for each in found.values():
            each[:, 4] = (np.searchsorted(scores, each[:, 4], "right") / len(scores)) ** 0.25
    return found
