"""Draws people on a frame."""

import colorsys
from typing import Any

import cv2
import numpy as np

from posewire.core.pixels import FrameError, as_bgr
from posewire.core.poses import Gait, Person, Poses
from posewire.core.skeleton import BONES, LEFT_BONES

_BITS = 3
_FONT = cv2.FONT_HERSHEY_SIMPLEX
Colour = tuple[float, ...]


def colour_of(person: int, saturation: float = 0.8) -> Colour:
    return tuple(
        255 * each
        for each in colorsys.hsv_to_rgb((0.3 + person * 0.618034) % 1, saturation, 1.0)[::-1]
    )


def _fixed(points: np.ndarray) -> list[list[int]]:
    return np.rint(points.clip(-1e5, 1e5) * 2**_BITS).astype(int).tolist()


def label(
    image: np.ndarray, text: str, corner: tuple[int, int], colour: Colour, scale: float
) -> int:
    """Dark text on a coloured tab whose top left is `corner`. Returns the tab's height."""
    (width, height), base = cv2.getTextSize(text, _FONT, scale, 1)
    x, y = min(max(corner[0], 0), max(0, image.shape[1] - width - 6)), max(corner[1], 0)
    cv2.rectangle(image, (x, y), (x + width + 6, y + height + base + 2), colour, -1)
    cv2.putText(image, text, (x + 3, y + height + 1), _FONT, scale, (20, 20, 20), 1, cv2.LINE_AA)
    return height + base + 2


def _skeleton(
    image: np.ndarray, person: int, points: np.ndarray, state: list, thickness: int
) -> None:
    """The left side is the paler, and what is only predicted is thin."""
    fixed = _fixed(points)
    for bone in BONES:
        states = {state[joint] for joint in bone}
        if states != {"outside"} and (states == {"seen"} or min(bone) >= 5):
            colour = colour_of(person, 0.3 if bone in LEFT_BONES else 0.85)
            width = thickness if states == {"seen"} and min(bone) >= 5 else 1
            cv2.line(image, fixed[bone[0]], fixed[bone[1]], colour, width, cv2.LINE_AA, _BITS)
    for joint in range(5, len(fixed)):
        if state[joint] == "seen" and thickness > 1:
            cv2.circle(
                image, fixed[joint], thickness * 2**_BITS, (255, 255, 255), -1, cv2.LINE_AA, _BITS
            )


def _figure(image: np.ndarray, person: Person, gait: Gait, flip: np.ndarray) -> None:
    """The 3D pose, seen from a little above, beside the person."""
    x, y, width, height = person.box
    right, away, up = gait.joints_3d.T * height / 1.9
    points = np.column_stack(
        [x + width + 0.22 * height + right, y + 0.5 * height - up - 0.25 * away]
    )
    _skeleton(image, person.id, points * flip[0] + flip[1], ["seen"] * len(points), 1)


def draw(
    image: np.ndarray, poses: Poses, notes: list[str] | None = None, *, mirror: bool = False
) -> np.ndarray:
    """Draws skeletons, ids and `notes` on a BGR frame, which may have been scaled, and returns it.

    With `mirror` the frame is flipped first, and the text still reads forwards.
    """
    canvas, zoom = as_bgr(image), image.shape[1] / poses.size[0]
    if canvas.shape != image.shape or not image.flags.writeable:
        raise FrameError("to be drawn on, a frame must be writable, of shape (height, width, 3)")
    if mirror:
        cv2.flip(canvas, 1, canvas)
    flip = np.array([[-zoom, zoom], [image.shape[1] - 1, 0]] if mirror else [[zoom, zoom], [0, 0]])
    scale = max(0.4, max(image.shape) / 1500)
    for person in sorted(poses.people, key=lambda each: each.box[1] + each.box[3]):
        _skeleton(
            canvas,
            person.id,
            person.joints[:, :2] * flip[0] + flip[1],
            person.state,
            int(np.clip(zoom * person.box[3] / 60, 1, 6)),
        )
        if person.gait:
            _figure(canvas, person, person.gait, flip)
        x, y = (person.box[:2] + np.array([person.box[2] / 2, 0])) * flip[0] + flip[1]
        distance = f": {np.hypot(*person.ground.position_m):.1f} m" if person.ground else ""
        label(
            canvas,
            f"{person.id}{distance}",
            (int(x - 20 * scale), int(y - 40 * scale)),
            colour_of(person.id, 0.6),
            scale,
        )
    top = 0
    for note in notes or []:
        top += label(canvas, note, (0, top), (235, 235, 235), scale)
    if canvas is not image:  # OpenCV cannot draw on a view such as rgb[..., ::-1]
        image[...] = canvas
    return image


def annotated(
    image: np.ndarray, message: dict[str, Any], notes: list[str] | None = None
) -> np.ndarray:
    """A new picture, for an output."""
    return draw(image.copy(), Poses.from_dict(message), notes)
