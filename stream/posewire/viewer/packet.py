"""One frame for a page: the length of a JSON header, the header, and a JPEG."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import msgspec
import numpy as np

from posewire.core.messages import Feedback, Proposals, Sighting
from posewire.viewer import layers

_LONGEST_SIDE_PX = 1280


@dataclass(eq=False)
class Snapshot:
    """All that can be shown of a frame. Nothing is encoded until a page wants it."""

    poses: dict[str, Any]
    image: np.ndarray
    period_s: float = 1 / 30
    proposals: Proposals | None = None
    sightings: list[Sighting] = field(default_factory=list)
    feedback: Feedback | None = None

    @cached_property
    def _jpeg(self) -> bytes:
        zoom = min(1, _LONGEST_SIDE_PX / max(self.image.shape))
        small = cv2.resize(self.image, None, fx=zoom, fy=zoom)
        return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

    def packet(self, wanted: frozenset[str] = frozenset()) -> bytes:
        """With the `wanted` layers, and no others."""
        header: dict[str, Any] = {"poses": self.poses, "pictures": [], "particles": []}
        if "foreground" in wanted and self.proposals and self.proposals.probability is not None:
            header["pictures"] += [
                layers.foreground(self.proposals.probability, self.poses["size"])
            ]
        if "marginals" in wanted:
            header["pictures"] += layers.marginals(self.sightings)
        if feedback := self.feedback:
            header["control"] = {
                "budget_ms": 1000 * feedback.budget_s,
                "rung": feedback.rung,
                "rungs": feedback.rungs,
                "hopeless": feedback.hopeless,
            }
            if "particles" in wanted and feedback.particles is not None:
                header["particles"] = feedback.particles.astype(float).round(1).tolist()
        text = msgspec.json.encode(header)
        return len(text).to_bytes(4, "little") + text + self._jpeg
