"""3D joints as the rotations of an animator's skeleton.

Its axes are BVH's: x right, y up and z towards the camera. At rest it stands in a T, facing z.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from posewire.condensation.body import bones as body
from posewire.condensation.body.bones import cross, unit

FROM_CAMERA = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # right, away, up, as row vectors
EULER_ORDER = "ZXY"
X, Y, Z = np.eye(3)
_WAIST_M, _NAPE_M = 0.08, 0.04  # Blender has no bones of no length
_STRAIGHT = 0.2  # the sine of the bend below which a limb says little about its own twist


class Link(NamedTuple):
    """It starts `fixed_m` and `share` of `bone`'s length from its parent, along `towards`."""

    name: str
    parent: str
    towards: np.ndarray = Y
    bone: int = 0
    share: float = 0.0
    fixed_m: float = 0.0

    def offset(self, lengths: np.ndarray) -> np.ndarray:
        return self.towards * (self.fixed_m + self.share * lengths[self.bone])


class _Limb(NamedTuple):
    names: tuple[str, str, str]
    parent: str
    across: int  # the bone that it hangs from an end of
    outward: np.ndarray
    upper: int
    rest: np.ndarray
    hinge: np.ndarray  # at rest


_LIMBS = [
    limb
    for side, out, arm, leg in zip(
        ("Left", "Right"), (1, -1), body.UPPER_ARMS, body.THIGHS, strict=True
    )
    for limb in (
        _Limb(
            (f"{side}Arm", f"{side}ForeArm", f"{side}Hand"),
            "Chest",
            body.COLLAR,
            out * X,
            arm,
            out * X,
            -out * Y,
        ),
        _Limb(
            (f"{side}UpLeg", f"{side}Leg", f"{side}Foot"), "Hips", body.PELVIS, out * X, leg, -Y, X
        ),
    )
]
_LINKS = [
    Link("Hips", ""),
    Link("Spine", "Hips", fixed_m=_WAIST_M),
    Link("Chest", "Spine", Y, body.SPINE, 1, -_WAIST_M),
    Link("Neck", "Chest", fixed_m=_NAPE_M),
    Link("Head", "Neck", Y, body.NECK, 1, -_NAPE_M),
    *(
        link
        for limb in _LIMBS
        for link in (
            Link(limb.names[0], limb.parent, limb.outward, limb.across, 0.5),
            Link(limb.names[1], limb.names[0], limb.rest, limb.upper, 1),
            Link(limb.names[2], limb.names[1], limb.rest, limb.upper + 1, 1),
        )
    ),
]
# Where the links without children end.
TIPS = {
    "Head": 0.12 * Y,
    "LeftHand": 0.1 * X,
    "RightHand": -0.1 * X,
    **dict.fromkeys(("LeftFoot", "RightFoot"), 0.15 * Z - 0.06 * Y),
}


def children(name: str) -> list[Link]:
    return [link for link in _LINKS if link.parent == name]


def _descendants(name: str) -> list[Link]:
    return [each for link in children(name) for each in (link, *_descendants(link.name))]


LINKS = _descendants("")  # depth first, as a BVH file has them


def _turn(exact: np.ndarray, rough: np.ndarray, rest: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Rotations that take `rest`'s first axis along `exact`, and its second towards `rough`."""
    first = unit(exact)
    third = unit(cross(first, rough))
    return np.stack([first, cross(third, first), third], -1) @ np.array([*rest, cross(*rest)])


def _orientations(bones: np.ndarray) -> dict[str, np.ndarray]:
    pelvis, collar, spine, neck, gaze, brow = bones[:, :6].swapaxes(0, 1)
    hips, chest = _turn(pelvis, spine, (X, Y)), _turn(collar, spine, (X, Y))
    found = {
        "": np.tile(np.eye(3), (len(bones), 1, 1)),
        "Hips": hips,
        "Spine": _turn(spine - _WAIST_M * hips @ Y, collar + pelvis, (Y, X)),
        "Chest": chest,
        "Neck": _turn(neck - _NAPE_M * chest @ Y, collar, (Y, X)),
        "Head": _turn(brow, gaze, (X, Z)),
    }
    for limb in _LIMBS:
        upper, lower = unit(bones[:, limb.upper]), unit(bones[:, limb.upper + 1])
        # A straight limb keeps the twist that it has after the shortest swing from rest.
        rest, hinge = found[limb.parent] @ limb.rest, found[limb.parent] @ limb.hinge
        along = np.maximum(1 + (rest * upper).sum(1, keepdims=True), 1e-3)
        swung = hinge - (hinge * upper).sum(1, keepdims=True) / along * (rest + upper)
        bend = cross(upper, lower)
        hinge = bend * (bend * bend).sum(1, keepdims=True) + _STRAIGHT**3 * swung
        for name, bone in zip(limb.names, (upper, lower, lower), strict=True):
            found[name] = _turn(bone, hinge, (limb.rest, limb.hinge))
    return found


def euler_deg(bones: np.ndarray) -> np.ndarray:
    """Bones (frames, 14, 3) as each of LINKS' rotation from its parent: (frames, links, 3)."""
    found = _orientations(bones)
    local = np.stack([found[link.parent].swapaxes(1, 2) @ found[link.name] for link in LINKS], 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # the angles are right, if not unique
        angles = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_euler(EULER_ORDER, degrees=True)
    return angles.reshape(len(bones), len(LINKS), 3)
