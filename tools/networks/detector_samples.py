"""Training windows for the detector, with its targets on the grid of cells."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.networks.crops import OUTSIDE
from tools.networks import augment
from tools.networks.corpus import Picture
from tools.networks.sampler import Sampler

SIZE, STRIDE = (192, 160), 8
SHORTEST_PX = 16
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
        sliver = width * height < 0.3 * (whole[2:] - whole[:2]).prod() and (
            top > whole[1] or min(width, height) < 40
        )
        if height < SHORTEST_PX or not 4 < width < 2.5 * height or sliver:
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
    picture: Picture, zoom: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window's pixels, where it lies within the picture, and its people's corners."""
    to_window = np.column_stack([np.diag(zoom), shift])
    image = picture.image if zoom[1] > 0.45 else cv2.blur(picture.image, (2, 2))
    inside = cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_window, SIZE)
    people = np.sort(picture.corners.reshape(-1, 2, 2) * zoom + shift, axis=1).reshape(-1, 4)
    return cv2.warpAffine(image, to_window, SIZE, borderValue=OUTSIDE), inside, people


class DetectorSampler(Sampler):
    def __call__(self) -> DetectorSample:
        rng, staged = self.rng, self.rng.random() < 0.3
        picture = self.pick(
            self.scenes
            if staged
            else self.pick_source([each.scene_share for each in self.sources]).pictures
        )
        limit, size = np.array(picture.image.shape[1::-1]), np.array(SIZE)
        zoom = (size / limit).max() * augment.log_uniform(rng, 0.8, 2.2)
        focus = rng.random(2) * limit
        if len(picture.corners) and rng.random() < 0.7:
            left, top, right, bottom = self.pick(picture.corners)
            zoom = np.clip(
                augment.log_uniform(rng, 22, 330) / max(bottom - top, 1),
                0.8 * (size / limit).min(),
                3,
            )
            focus = np.array([(left + right) / 2, top + min((bottom - top) / 2, 50 / zoom)])
        zoom = zoom * np.array([rng.uniform(0.85, 1.15), 1])
        slack = size - limit * zoom
        shift = np.clip(
            size * rng.uniform(0.2, 0.8, 2) - focus * zoom,
            np.minimum(slack, 0),
            np.maximum(slack, 0),
        )
        if rng.random() < 0.5:
            zoom[0], shift[0] = -zoom[0], size[0] - shift[0]
        pixels, inside, people = placed(picture, zoom, shift)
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
            corners = self.paste_someone(pixels, centre, height)[1]
            shared = (
                (np.minimum(people[:, 2:], corners[2:]) - np.maximum(people[:, :2], corners[:2]))
                .clip(0)
                .prod(1)
            )
            people = np.vstack(
                [people[shared < 0.85 * (people[:, 2:] - people[:, :2]).prod(1)], corners]
            )
        return people
