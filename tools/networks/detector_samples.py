"""Training windows for the detector, with its targets on the grid of cells."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.networks.crops import OUTSIDE
from tools.networks import augment
from tools.networks.sampler import Sampler

SIZE, STRIDE = (192, 160), 8
SHORTEST_PX = 16
_QUARTERS = 30 * [0] + 3 * [1, 3] + [2]
_X, _Y = np.meshgrid(*((np.arange(side // STRIDE) + 0.5) * STRIDE for side in SIZE))


class DetectorSample(NamedTuple):
    pixels: np.ndarray
    heat: np.ndarray  # 1 at a person's centre, falling away from it
    corners: np.ndarray  # (4, rows, columns): the box that each warm cell belongs to
    box_weight: np.ndarray
    empty_weight: np.ndarray  # how sure we are that nobody unlabelled is there


def with_targets(
    pixels: np.ndarray, people: np.ndarray, empty_weight: np.ndarray
) -> DetectorSample:
    heat, box_weight, corners = np.zeros_like(_X), np.zeros_like(_X), np.zeros((4, *_X.shape))
    in_view = people.clip(0, SIZE * 2)
    for whole, (left, top, right, bottom) in zip(people, in_view, strict=True):
        width, height = right - left, bottom - top
        covered = (left - 4 < _X) & (right + 4 > _X) & (top - 4 < _Y) & (bottom + 4 > _Y)
        # A face that fills the window, or a pair of legs, is a person; a strip of someone is not.
        piece = width * height < 0.3 * (whole[2:] - whole[:2]).prod()
        sliver = piece and min(width, height) < (70 if top > whole[1] else 40)
        if max(width, height) < SHORTEST_PX or min(width, height) <= 4 or sliver:
            empty_weight[covered] = 0
            continue
        empty_weight[covered] = np.maximum(empty_weight[covered], 0.7)
        squared = ((_X - (left + right) / 2) / max(0.15 * width, 3.5)) ** 2 + (
            (_Y - (top + bottom) / 2) / max(0.13 * height, 3.5)
        ) ** 2
        own = np.exp(-0.5 * (squared - squared.min()))
        warm = (own > heat) & (own > 0.25)
        corners[:, warm] = np.array([left, top, right, bottom])[:, None]
        box_weight[warm] = own[warm] / own[own > 0.25].sum()
        heat = np.maximum(heat, own)
    return DetectorSample(pixels, heat, corners, box_weight, empty_weight)


def placed(
    image: np.ndarray, corners: np.ndarray, zoom: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window's pixels, where it lies within the picture, and its people's corners."""
    to_window = np.column_stack([np.diag(zoom), shift])
    image = image if zoom[1] > 0.45 else cv2.blur(image, (2, 2))
    inside = cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_window, SIZE)
    people = np.sort(corners.reshape(-1, 2, 2) * zoom + shift, axis=1).reshape(-1, 4)
    return cv2.warpAffine(image, to_window, SIZE, borderValue=OUTSIDE), inside, people


class DetectorSampler(Sampler):
    def _aim(self, limit: np.ndarray, corners: np.ndarray, head: bool) -> tuple[float, np.ndarray]:
        """A zoom, and the point of the picture that is to be near the window's middle."""
        rng, size = self.rng, np.array(SIZE)
        if not len(corners) or (rng.random() < 0.3 and not head):
            return (size / limit).max() * augment.log_uniform(rng, 0.8, 2.2), rng.random(2) * limit
        left, top, right, bottom = self.pick(corners)
        middle, height = (left + right) / 2, max(bottom - top, 1)
        if head:
            return augment.log_uniform(rng, 160, 480) / height, np.array([middle, top + height / 2])
        if height > max(120, 1.7 * (right - left)) and rng.random() < 0.25:  # their legs alone
            zoom = rng.uniform(170, 330) / height
            return zoom, np.array([middle, top + rng.uniform(0.3, 0.55) * height + 80 / zoom])
        zoom = augment.log_uniform(rng, 22, 330) / max(height, right - left)
        zoom = np.clip(zoom, 0.8 * (size / limit).min(), 3)
        return zoom, np.array([middle, top + min(height / 2, 50 / zoom)])

    def __call__(self) -> DetectorSample:
        rng, staged = self.rng, self.rng.random() < 0.22
        source = self.pick_source([each.scene_share for each in self.sources])
        picture = self.pick(self.scenes if staged else source.pictures)
        image, corners, size = picture.image(), picture.corners, np.array(SIZE)
        zoom, focus = self._aim(np.array(image.shape[1::-1]), corners, source.heads)
        if quarters := self.pick(_QUARTERS):
            turn = augment.quarter_turn(quarters)
            origin = augment.turned_corners(np.array([0, 0, *image.shape[1::-1]]), turn)[:2]
            corners = augment.turned_corners(corners, turn) - np.tile(origin, 2)
            image, focus = np.ascontiguousarray(np.rot90(image, -quarters)), turn @ focus - origin
        squat = rng.uniform(0.6, 0.85) if rng.random() < 0.08 else 1  # as seen from the ceiling
        zoom = zoom * np.array([rng.uniform(0.85, 1.15), squat])
        slack = size - image.shape[1::-1] * zoom
        shift = size * rng.uniform([0.2, 0.3], [0.8, 0.7]) - focus * zoom
        shift = shift.clip(np.minimum(slack, 0), np.maximum(slack, 0))
        if rng.random() < 0.5:
            zoom[0], shift[0] = -zoom[0], size[0] - shift[0]
        pixels, inside, people = placed(image, corners, zoom, shift)
        if not inside.all() and rng.random() < 0.6:
            pixels, inside = cv2.copyTo(pixels, inside, self.scenery(SIZE)), np.ones_like(inside)
        if inside.all() and rng.random() < (0.7 if staged else 0.12):
            people = self._paste_crowd(pixels, people)
        pixels = augment.degraded(augment.recoloured(pixels, rng), rng, coarsest=0.6)
        pixels = cv2.copyTo(pixels, inside, np.full_like(pixels, OUTSIDE[0]))
        return with_targets(pixels, people, np.full_like(_X, 1.0 if picture.everyone else 0.05))

    def _paste_crowd(self, pixels: np.ndarray, people: np.ndarray) -> np.ndarray:
        typical, centre = augment.log_uniform(self.rng, 20, 120), self.rng.random(2) * SIZE
        for height in np.sort(typical * self.rng.uniform(0.8, 1.3, self.rng.integers(1, 6))):
            beside = centre + height * np.array(
                [
                    self.rng.choice([-1, 1]) * self.rng.uniform(0.17, 0.5),
                    self.rng.normal(0.03, 0.06),
                ]
            )
            centre = beside if self.rng.random() < 0.5 else self.rng.random(2) * SIZE
            opacity, corners = self.paste_someone(pixels, centre, height)
            if self.rng.random() < 0.08:
                pixels[:] = augment.against_the_light(pixels, opacity, self.rng)
            shared = (
                (np.minimum(people[:, 2:], corners[2:]) - np.maximum(people[:, :2], corners[:2]))
                .clip(0)
                .prod(1)
            )
            people = np.vstack(
                [people[shared < 0.85 * (people[:, 2:] - people[:, :2]).prod(1)], corners]
            )
        return people
