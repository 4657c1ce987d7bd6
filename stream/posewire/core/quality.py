"""What a frame may spend."""

from typing import Literal

from msgspec import Struct

Effort = Literal["fast", "balanced", "best"]


class Quality(Struct, frozen=True):
    particles: int  # a person
    coarseness: int  # of the labels: 0 is the finest
    crops: int  # people whom articulation looks at in one frame
    detector_period_s: float  # between scans of the same place
    flow: bool = True  # whether joints follow the pixels, or only their own velocity
    effort: Effort = "balanced"
    makers_model: bool = False  # whether `articulation.model` places the joints
