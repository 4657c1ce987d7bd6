"""The keys of a person's `angles_deg`."""

ANGLE_NAMES = tuple(
    f"{side}_{joint}"
    for joint in ("shoulder", "elbow", "hip", "knee")
    for side in ("left", "right")
)
