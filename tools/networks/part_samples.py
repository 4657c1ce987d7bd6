"""Training crops for the part network, framed as the tracker will frame them."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.networks.crops import CROP_SIZE, OUTSIDE, crop_window
from posewire.skeleton import HIPS, JOINTS, MIRRORED, SHOULDERS, flesh_corners, stature
from tools.networks import augment
from tools.networks.corpus import Person, Picture
from tools.networks.sampler import Sampler

NOBODY_SHARE = 0.22
SIZE = np.array(CROP_SIZE)
MASK_SIZE = (CROP_SIZE[0] // 4, CROP_SIZE[1] // 4)
UNBOUNDED = np.array([-1e6, -1e6, 1e6, 1e6])
_LEANS = 6 * [0.06] + 5 * [0.3] + [1.0]  # radians; the last is for people who bend or lie


class PartSample(NamedTuple):
    """Positions are in crop pixels; -1 marks a mask or a visibility that is not known."""

    pixels: np.ndarray
    joints: np.ndarray
    trust: np.ndarray
    visible: np.ndarray
    corners: np.ndarray
    box_trust: float
    mask: np.ndarray
    present: float


def _to_crop(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scale and shift from source pixels to the crop round `corners`."""
    window = crop_window(np.concatenate([corners[:2], corners[2:] - corners[:2]]))
    zoom = SIZE / window[2:]
    return zoom, -window[:2] * zoom - 0.5


def _within(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return ((points >= corners[:2]) & (points <= corners[2:])).all(1)


def _blank_beyond(pixels: np.ndarray, frame: np.ndarray) -> None:
    left, top, right, bottom = np.maximum(frame + 0.5, 0).astype(int)
    pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = OUTSIDE[0] * (
        pixels.ndim == 3
    )


class PartSampler(Sampler):
    def __call__(self) -> PartSample:
        if self.rng.random() < NOBODY_SHARE:
            return self._nobody()
        people = self.pick_source([source.share for source in self.sources]).people
        while True:
            person = self.pick(people)
            width, height = person.corners[2:] - person.corners[:2]
            inverted = (
                person.joints[SHOULDERS, 1].mean() > person.joints[HIPS, 1].mean()
                and person.trust[HIPS].all()
            )
            if inverted and self.rng.random() < 0.7:  # gymnasts would take more than their share
                continue
            # A box without joints is a distant walker, worth learning, or a crowd, which is not.
            if (person.trust > 0).sum() >= 4 or (height > 1.7 * width and self.rng.random() < 0.6):
                return self._somebody(person)

    def _frame_edge(self, corners: np.ndarray, joints: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Sometimes the frame ends inside the body, most often below the shoulders."""
        frame, draw, extent = UNBOUNDED.copy(), self.rng.random(), corners[2:] - corners[:2]
        if draw < 0.2 and known[SHOULDERS].all():
            shoulders = joints[SHOULDERS, 1].max()
            frame[3] = shoulders + self.rng.uniform(0.03, 0.9) * (corners[3] - shoulders)
        elif draw < 0.24:
            frame[0] = corners[0] + self.rng.uniform(0, 0.5) * extent[0]
        elif draw < 0.28:
            frame[2] = corners[2] - self.rng.uniform(0, 0.5) * extent[0]
        elif draw < 0.36:
            frame[1] = corners[1] + self.rng.uniform(0, 0.5) * extent[1]
            frame[3] = corners[3] - self.rng.uniform(-0.4, 0.35) * extent[1]
        return frame if (known & _within(joints, frame)).sum() >= 4 else UNBOUNDED

    def _somebody(self, person: Person) -> PartSample:
        rng, known = self.rng, person.trust > 0
        height = stature(person.joints, known)
        posed = known.sum() >= 6 and height > 0
        angle = rng.normal(0, self.pick(_LEANS)) if posed else 0.0
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        order, corners = np.arange(JOINTS), person.corners
        if posed:
            corners = corners - flesh_corners(person.joints, known, height)
        if rng.random() < 0.5:
            turn, order, corners = turn * [-1, 1], MIRRORED, corners[[2, 1, 0, 3]] * [-1, 1, -1, 1]
        joints = (person.joints @ turn.T)[order]
        trust = person.trust[order]
        visible = person.visible[order]
        known, frame = trust > 0, UNBOUNDED
        if posed:  # the box follows the joints that stay in view, and keeps its own margins
            whole = corners + flesh_corners(joints, known, height)
            frame = self._frame_edge(whole, joints, known)
            near = known & _within(joints, frame + 0.1 * height * np.array([-1, -1, 1, 1]))
            corners = np.where(
                frame != UNBOUNDED, whole, corners + flesh_corners(joints, near, height)
            )
            corners = corners.clip(np.tile(frame[:2], 2), np.tile(frame[2:], 2))

        extent = np.maximum(corners[2:] - corners[:2], 4)
        spread = 0.055 if rng.random() < 0.65 else 0.14  # from a track, or from the detector
        centre = (corners[:2] + corners[2:]) / 2 + rng.normal(0, spread, 2).clip(
            -0.3, 0.3
        ) * np.sqrt(extent * extent.mean())
        half = extent / 2 * np.exp(rng.normal(0, 1.6 * spread) + rng.normal(0, 1.3 * spread, 2))
        zoom, shift = _to_crop(np.concatenate([centre - half, centre + half]))
        to_crop = np.column_stack([zoom[:, None] * turn, shift])
        joints = joints * zoom + shift
        corners, frame = (each * np.tile(zoom, 2) + np.tile(shift, 2) for each in (corners, frame))

        pixels, mask, in_picture = self._staged(person, to_crop, corners)
        cover = self._cover(pixels, corners)
        pixels = augment.degraded(augment.recoloured(pixels, rng), rng, coarsest=0.3)
        if in_picture is not None:
            pixels = cv2.copyTo(pixels, in_picture, np.full_like(pixels, OUTSIDE[0]))
        _blank_beyond(pixels, frame)

        inside = _within(joints, frame.clip(-0.5, np.tile(SIZE, 2) - 0.5))
        column, row = joints.clip(0, SIZE - 1).astype(int).T
        covered = cover[row, column] > 0.5
        visible = np.nan_to_num(np.where(known & (covered | ~inside), 0, visible), nan=-1)
        if mask is None:
            mask = np.full(MASK_SIZE[::-1], -1.0)
        else:
            _blank_beyond(mask, frame)
            mask = cv2.resize(mask * (1 - cover), MASK_SIZE, interpolation=cv2.INTER_AREA)
        box_trust = (1.0 if person.true_box else 0.5) * (1.0 if abs(angle) < 0.2 else 0.5)
        return PartSample(
            pixels,
            joints,
            trust * inside * np.where(covered, 0.5, 1),
            visible,
            corners,
            box_trust,
            mask,
            1.0,
        )

    def _staged(self, person: Person, to_crop: np.ndarray, corners: np.ndarray) -> tuple:
        """The crop, the person's mask, and where the crop lies within their picture."""
        if person.mask is not None and self.rng.random() < 0.5:
            pixels = self.scenery(CROP_SIZE)
            for _ in range(self.rng.integers(3)):
                self._paste_beside(pixels, corners, self.rng.uniform(0.25, 1), 0.85)
            return pixels, augment.paste(pixels, person.image, person.mask, to_crop), None
        pixels = cv2.warpAffine(person.image, to_crop, CROP_SIZE, borderMode=cv2.BORDER_REPLICATE)
        mask = (
            None
            if person.mask is None
            else cv2.warpAffine(person.mask, to_crop, CROP_SIZE) / np.float32(255)
        )
        return (
            pixels,
            mask,
            cv2.warpAffine(np.ones(person.image.shape[:2], np.uint8), to_crop, CROP_SIZE),
        )

    def _paste_beside(
        self, pixels: np.ndarray, corners: np.ndarray, gap: float, size: float
    ) -> np.ndarray:
        extent = corners[2:] - corners[:2]
        height = max(extent[1], 40) * size * self.rng.uniform(0.8, 1.25)
        offset = [
            self.rng.choice([-1, 1]) * gap * max(extent[0], 0.35 * height),
            (height - extent[1]) / 2 + self.rng.normal(0, 8),
        ]
        return self.paste_someone(pixels, corners[:2] + extent / 2 + offset, height)[0]

    def _cover(self, pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """Sometimes put a passer-by or an object in front; returns its opacity."""
        draw, cover = self.rng.random(), np.zeros(CROP_SIZE[::-1], np.float32)
        if draw < 0.12:
            return self._paste_beside(pixels, corners, self.rng.uniform(0.4, 1), 1.15)
        if draw < 0.37:
            width, height = self.pick([(10, 100), (70, 22), (30, 36), (22, 22)]) * self.rng.uniform(
                0.6, 1.3, 2
            )
            x, y = SIZE * self.rng.uniform([0.1, 0.25], [0.9, 0.95])
            region = np.s_[
                max(0, int(y - height / 2)) : int(y + height / 2),
                max(0, int(x - width / 2)) : int(x + width / 2),
            ]
            pixels[region], cover[region] = self.scenery(CROP_SIZE)[region], 1
        return cover

    def _empty_box(self, image: np.ndarray, people: np.ndarray) -> np.ndarray | None:
        """A box that frames nobody, though it may hold a piece of someone or lie beside them."""
        limit = np.array(image.shape[1::-1])
        heights = np.exp(self.rng.uniform(np.log(0.08), 0, 12)) * limit[1]
        extents = np.minimum(
            heights[:, None]
            * np.column_stack([np.exp(self.rng.uniform(-1.3, 0.3, 12)), np.ones(12)]),
            limit,
        )
        lows = self.rng.random((12, 2)) * (limit - extents)
        shared = (
            (
                np.minimum((lows + extents)[:, None], people[:, 2:])
                - np.maximum(lows[:, None], people[:, :2])
            )
            .clip(0)
            .prod(2)
        )
        areas = (people[:, 2:] - people[:, :2]).prod(1)
        overlap = shared / (areas + extents.prod(1)[:, None] - shared)
        holds_head = (
            (people[:, 1] > (lows[:, 1] - 0.3 * extents[:, 1])[:, None])
            & (shared > 0.4 * extents.prod(1)[:, None])
        ).any(1)
        fit = np.flatnonzero((overlap.max(1, initial=0) < 0.12) & ~holds_head)
        if not len(fit):
            return None
        best = fit[overlap.max(1, initial=0)[fit].argmax()] if self.rng.random() < 0.35 else fit[0]
        return np.concatenate([lows[best], lows[best] + extents[best]])

    def _nudged(self, corners: np.ndarray, spread: float) -> np.ndarray:
        return corners + self.rng.normal(0, spread, 4) * np.tile(corners[2:] - corners[:2], 2)

    def _decoy(self) -> tuple[Picture, np.ndarray]:
        """A box round an animal, round an earlier mistake, or anywhere that nobody is."""
        if self.animals and self.rng.random() < 0.18:
            picture, corners = self.pick(self.animals)
            return picture, self._nudged(corners, 0.12)
        while self.mistakes is not None and self.rng.random() < 0.8:
            index, *corners, belief = self.pick(self.mistakes)
            if self.rng.random() < 0.2 + belief:
                return self.exhaustive[int(index)], self._nudged(np.array(corners), 0.07)
        while True:
            picture = self.pick(self.scenes if self.rng.random() < 0.2 else self.exhaustive)
            if (box := self._empty_box(picture.image, picture.corners)) is not None:
                return picture, box

    def _nobody(self) -> PartSample:
        picture, box = self._decoy()
        zoom, shift = _to_crop(box)
        pixels = cv2.warpAffine(
            picture.image,
            np.column_stack([np.diag(zoom), shift]),
            CROP_SIZE,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if self.rng.random() < 0.15:  # someone has just walked out of this box
            self._paste_beside(pixels, np.array([28.0, 13, 68, 115]), self.rng.uniform(1.1, 1.5), 1)
        pixels = augment.degraded(augment.recoloured(pixels, self.rng), self.rng, coarsest=0.3)
        _blank_beyond(pixels, np.concatenate([shift, shift + zoom * picture.image.shape[1::-1]]))
        # People's crops often reach past their picture, so that must not be what gives them away.
        slack = self.rng.exponential(4, 4) * [-1, -1, 1, 1]
        edges = box * np.tile(zoom, 2) + np.tile(shift, 2) + slack
        _blank_beyond(pixels, np.where(self.rng.random(4) < 0.25, edges, UNBOUNDED))
        pixels = pixels[:, :: self.rng.choice([-1, 1])]
        nothing = np.zeros(JOINTS)
        return PartSample(
            pixels,
            np.zeros((JOINTS, 2)),
            nothing,
            nothing,
            np.zeros(4),
            0.0,
            np.full(MASK_SIZE[::-1], -1.0),
            0.0,
        )


def plain_sample(person: Person) -> PartSample:
    """The person as labelled, for validation."""
    zoom, shift = _to_crop(person.corners)
    pixels = cv2.warpAffine(
        person.image, np.column_stack([np.diag(zoom), shift]), CROP_SIZE, borderValue=OUTSIDE
    )
    corners = person.corners * np.tile(zoom, 2) + np.tile(shift, 2)
    unknown = np.full(MASK_SIZE[::-1], -1.0)
    return PartSample(
        pixels,
        person.joints * zoom + shift,
        person.trust,
        np.nan_to_num(person.visible, nan=-1),
        corners,
        1.0,
        unknown,
        1.0,
    )
