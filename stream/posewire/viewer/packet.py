"""One frame for the page: the length of a JSON header, the header, and a JPEG."""

import base64
from typing import Any

import cv2
import msgspec
import numpy as np

from posewire.core.messages import Feedback, Proposals, Sighting

_LONGEST_SIDE_PX = 1280


def _layer(strength: np.ndarray, colour: tuple[int, int, int], box: list[float]) -> dict[str, Any]:
    png = cv2.imencode(
        ".png", np.dstack([np.full((*strength.shape, 3), colour, np.uint8), strength])
    )[1]
    return {"box": box, "url": "data:image/png;base64," + base64.b64encode(png.tobytes()).decode()}


def packet(
    header: dict[str, Any],
    image: np.ndarray,
    layers: set[str],
    proposals: Proposals | None,
    sightings: list[Sighting],
    feedback: Feedback | None,
) -> bytes:
    pictures, particles = [], []
    if "foreground" in layers and proposals and proposals.probability is not None:
        pictures.append(
            _layer(
                cv2.threshold(proposals.probability, 140, 150, cv2.THRESH_BINARY)[1],
                (255, 200, 60),
                [0, 0, *image.shape[1::-1]],
            )
        )
    if "marginals" in layers:
        pictures += [
            _layer(each.marginals, (40, 170, 255), each.window.tolist())
            for each in sightings
            if each.marginals is not None
        ]
    if "particles" in layers and feedback and feedback.particles is not None:
        particles = feedback.particles.astype(float).round(1).tolist()
    text = msgspec.json.encode(
        header
        | {
            "pictures": pictures,
            "particles": particles,
            "budget_ms": 1000 * feedback.budget_s if feedback else 0,
        }
    )
    zoom = min(1, _LONGEST_SIDE_PX / max(image.shape))
    return (
        len(text).to_bytes(4, "little")
        + text
        + cv2.imencode(
            ".jpg", cv2.resize(image, None, fx=zoom, fy=zoom), [cv2.IMWRITE_JPEG_QUALITY, 85]
        )[1].tobytes()
    )
