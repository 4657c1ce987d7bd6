"""Paints a clothed figure over a 3D pose, far parts first."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from posewire.core.skeleton import ANKLES, EARS, ELBOWS, EYES, HIPS, KNEES, NOSE, SHOULDERS, WRISTS

Colour = tuple[float, float, float]
Projection = Callable[[np.ndarray], np.ndarray]
"""World points (n, 3) to rows of pixel x, pixel y and pixels a metre, which grows with nearness."""

_SUBPIXEL_BITS = 4
_RING = np.exp(2j * np.pi * np.arange(14) / 14).view(float).reshape(-1, 2)


@dataclass(frozen=True)
class Outfit:
    shirt: Colour
    trousers: Colour
    skin: Colour
    hair: Colour
    long_sleeves: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Outfit":
        shirt, trousers = rng.uniform(20, 240, 3), rng.uniform(20, 130, 3)
        skin = np.array([150, 180, 230]) * rng.uniform(0.45, 1.05)
        hair = np.array([25, 45, 70]) * rng.uniform(0.3, 1.6)
        return cls(tuple(shirt), tuple(trousers), tuple(skin), tuple(hair), bool(rng.integers(2)))


def _pieces(joints: np.ndarray, outfit: Outfit) -> list[tuple[list, list[float], Colour]]:
    """Each piece is the convex hull of spheres: their centres, their radii and its colour."""
    head, neck = joints[EARS].mean(0), joints[SHOULDERS].mean(0)
    ahead = np.cross(joints[HIPS[0]] - joints[HIPS[1]], neck - joints[HIPS].mean(0))
    ahead /= np.linalg.norm(ahead) + 1e-9
    gaze, up = joints[NOSE] - head, np.array([0, 0, 1.0])
    pieces = [
        (
            list(joints[SHOULDERS + HIPS] + 0.05 * np.outer([-1, -1, 2, 2], up)),
            [0.09] * 4,
            outfit.shirt,
        ),
        ([neck + 0.05 * up, head], [0.045] * 2, outfit.skin),
        ([head + 0.25 * gaze, head + 0.4 * gaze - 0.05 * up], [0.083, 0.062], outfit.skin),
        ([head - 0.15 * gaze + 0.025 * up], [0.095], outfit.hair),
        ([joints[NOSE]], [0.017], _shaded(outfit.skin, 0.85)),
    ]
    forearm = outfit.shirt if outfit.long_sleeves else outfit.skin
    for side in (0, 1):
        shoulder, elbow, wrist, hip, knee, ankle, eye = (
            joints[pair[side]] for pair in (SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES, EYES)
        )
        sole = ankle - 0.04 * up
        pieces += [
            ([eye], [0.012], (30, 25, 25)),
            ([shoulder, elbow], [0.055, 0.045], outfit.shirt),
            ([elbow, wrist], [0.042, 0.032], forearm),
            ([wrist + 0.15 * (wrist - elbow)], [0.042], outfit.skin),
            ([hip, knee], [0.088, 0.062], outfit.trousers),
            ([knee, ankle], [0.06, 0.043], outfit.trousers),
            ([sole, sole + 0.15 * ahead], [0.045, 0.035], (40, 40, 45)),
        ]
    return pieces


def _shaded(colour: Colour, light: float) -> Colour:
    return colour[0] * light, colour[1] * light, colour[2] * light


def outlines(
    joints: np.ndarray, outfit: Outfit, project: Projection
) -> list[tuple[np.ndarray, Colour]]:
    """The figure as coloured polygons in pixels, in painting order."""
    found = []
    for centres, radii, colour in _pieces(joints, outfit):
        seen = project(np.array(centres))
        rim = seen[:, None, :2] + (seen[:, 2] * radii)[:, None, None] * _RING
        hull = cv2.convexHull(rim.reshape(-1, 2).astype(np.float32))[:, 0]
        found.append((seen[:, 2].mean(), hull, colour))
    return [(hull, colour) for _, hull, colour in sorted(found, key=lambda piece: piece[0])]


def paint(
    image: np.ndarray, polygons: list[tuple[np.ndarray, Colour]], *, mask: bool = False
) -> None:
    for polygon, colour in polygons:
        fixed = np.rint(polygon * 2**_SUBPIXEL_BITS).astype(np.int32)
        if mask:
            cv2.fillConvexPoly(image, fixed, (255,), cv2.LINE_8, _SUBPIXEL_BITS)
        else:
            cv2.fillConvexPoly(image, fixed, colour, cv2.LINE_AA, _SUBPIXEL_BITS)
            cv2.polylines(
                image, [fixed], True, _shaded(colour, 0.78), 1, cv2.LINE_AA, _SUBPIXEL_BITS
            )


def extent(polygons: list[tuple[np.ndarray, Colour]]) -> np.ndarray:
    """The box round the figure: x, y, width, height."""
    points = np.concatenate([polygon for polygon, _ in polygons]).astype(float)
    return np.concatenate([points.min(0), np.ptp(points, axis=0)])
