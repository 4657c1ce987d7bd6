"""Cuts motion capture into gait cycles, and renders their silhouettes from all round."""

import re
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from posewire.condensation.body.gait import STEP_S
from posewire.condensation.body.silhouettes import ELEVATION, seen, standardised
from posewire.core.skeleton import ANKLES, HIPS, MIRRORED
from posewire.demo import figure
from posewire.demo.motion import turned
from tools.mocap import Trial

HELD_OUT_SUBJECTS = (5, 8, 12, 49)
_MOST_CYCLES_A_SUBJECT = 9
_PX_A_METRE = 40


class Cycle(NamedTuple):
    """From one moment when the left foot is furthest ahead to the next, STEP_S apart."""

    subject: int
    poses: np.ndarray  # (steps + 1, 17, 3): from the hips, with x forward
    phases: np.ndarray
    cadence_hz: float
    speed_m_s: float

    def mirrored(self) -> "Cycle":
        return self._replace(poses=self.poses[:, MIRRORED] * [1, -1, 1], phases=self.phases + 0.5)


def is_gait(trial: Trial) -> bool:
    activity = trial.activity.lower()
    return bool(re.search("walk|run", activity)) and not re.search(
        "navigate|leap|stealth|uneven|stop", activity
    )


def in_body_frame(trial: Trial) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Poses from the hips with x along the way that they travel; that heading; and their speed."""
    hips = trial.joints[:, HIPS].mean(1)
    velocity = gaussian_filter1d(
        np.gradient(hips[:, :2], axis=0) * trial.rate_hz, 0.25 * trial.rate_hz, axis=0
    ) @ [1, 1j]
    poses = np.array(
        [
            turned(pose, -heading)
            for pose, heading in zip(trial.joints - hips[:, None], np.angle(velocity), strict=True)
        ]
    )
    return gaussian_filter1d(poses, 2, axis=0), np.angle(velocity), np.abs(velocity)


def cycles(trials: list[Trial]) -> list[Cycle]:
    found = []
    for trial in filter(is_gait, trials):
        poses, _, speeds = in_body_frame(trial)
        lead, step = poses[:, ANKLES[0], 0] - poses[:, ANKLES[1], 0], round(trial.rate_hz * STEP_S)
        for side, phase in ((1, 0.0), (-1, 0.5)):
            for start, end in pairwise(
                find_peaks(side * lead, height=0.2, distance=0.5 * trial.rate_hz)[0]
            ):
                frames = np.arange(start, min(end + step, len(poses)), step)
                if (
                    speeds[frames].min() > 0.5
                    and end - start < 1.8 * trial.rate_hz
                    and np.abs(np.diff(poses[frames], axis=0)).max() < 0.25
                ):
                    found.append(
                        Cycle(
                            trial.subject,
                            poses[frames],
                            phase + (frames - start) / (end - start),
                            trial.rate_hz / (end - start),
                            speeds[frames].mean(),
                        )
                    )
    by_subject = [
        [cycle for cycle in found if cycle.subject == subject]
        for subject in sorted({cycle.subject for cycle in found})
    ]
    return [cycle for own in by_subject for cycle in own[:: 1 + len(own) // _MOST_CYCLES_A_SUBJECT]]


def silhouette(pose: np.ndarray, heading: float) -> np.ndarray:
    """The standardised silhouette of a body-frame pose."""

    def project(points: np.ndarray) -> np.ndarray:
        flat = seen(points, np.zeros(())) * _PX_A_METRE + (48 + 48j)
        return np.column_stack(
            [flat.real, flat.imag, _PX_A_METRE * (1 - 0.01 * points[:, 1] * np.cos(ELEVATION))]
        )

    polygons = figure.outlines(turned(pose, heading), figure.Outfit(*[(0, 0, 0)] * 4), project)
    mask = np.zeros((96, 96), np.uint8)
    figure.paint(mask, polygons, mask=True)
    return standardised(
        cv2.GaussianBlur(mask, (5, 5), 1), np.array([-0.5, -0.5, 96, 96]), figure.extent(polygons)
    )
