"""Training crops for the part network, framed as the tracker will frame them."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.posture import flesh_corners, lean, stature
from posewire.core.skeleton import JOINTS, MIRRORED, SHOULDERS
from posewire.networks.crops import OUTSIDE, crop_window
from tools.networks import augment
from tools.networks.corpus import Corpus, Person, Picture
from tools.networks.sampler import Sampler

UNBOUNDED = np.array([-1e6, -1e6, 1e6, 1e6])
_LEANS = 7 * [0.07] + 4 * [0.25] + [0.55]  # radians
_QUARTERS = 50 * [0] + 3 * [1, 3] + [2]  # a first look at someone lying down is not yet upright
_HALF_HEAD = 0.065  # of stature


class PartSample(NamedTuple):
    """Positions are in crop pixels; -1 marks a mask, visibility or facing that is not known."""

    pixels: np.ndarray
    joints: np.ndarray
    trust: np.ndarray
    visible: np.ndarray
    corners: np.ndarray
    box_trust: float
    mask: np.ndarray
    present: float
    facing: float  # the probability that they face the camera


def _to_crop(corners: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Scale and shift from source pixels to the crop round `corners`."""
    window = crop_window(np.concatenate([corners[:2], corners[2:] - corners[:2]]))
    zoom = size / window[2:]
    return zoom, -window[:2] * zoom - 0.5


def _within(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return ((points >= corners[:2]) & (points <= corners[2:])).all(1)


def _blank_beyond(pixels: np.ndarray, frame: np.ndarray) -> None:
    left, top, right, bottom = np.maximum(frame + 0.5, 0).astype(int)
    pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = OUTSIDE[0] * (
        pixels.ndim == 3
    )


def _unknown_mask(size: tuple[int, int]) -> np.ndarray:
    return np.full((size[1] // 4, size[0] // 4), -1.0)


def _facing(person: Person) -> float:
    return -1.0 if np.isnan(person.frontness) else 0.5 + 0.5 * np.tanh(3 * person.frontness)


class PartSampler(Sampler):
    def __init__(
        self, corpus: Corpus, seed: int, size: tuple[int, int], nobody_share: float = 0.15
    ) -> None:
        super().__init__(corpus, seed)
        self.size, self._nobody_share = size, nobody_share
        self.unit = size[1] / 128  # the sizes of covers and gaps are given for this height

    def __call__(self) -> PartSample:
        if self.rng.random() < self._nobody_share:
            return self._nobody()
        source = self.pick_source([source.share for source in self.sources])
        while True:
            person = self.pick(source.people)
            if self.rng.random() < self._worth(person):
                return self._somebody(person, source.heads)

    def _worth(self, person: Person) -> float:
        """The chance of keeping someone. Backs are rare, and decide left from right."""
        width, height = person.corners[2:] - person.corners[:2]
        detail = min(1.0, max(width, height) / (0.5 * self.size[1])) ** 2
        if np.count_nonzero(person.trust) >= 4:
            return detail * (1.0 if person.frontness < -0.15 else 0.5)
        # A box without joints is a distant walker, worth learning, or a crowd, which is not.
        return 0.15 * detail * (height > 1.7 * width)

    def _frame_edge(
        self, corners: np.ndarray, joints: np.ndarray, known: np.ndarray, height: float, head: bool
    ) -> np.ndarray:
        """Sometimes the frame ends inside the body, most often below the shoulders."""
        frame, draw, extent = UNBOUNDED.copy(), self.rng.random(), corners[2:] - corners[:2]
        if known[:3].all() and height > 350 and self.rng.random() < (0.8 if head else 0.08):
            reach = self.rng.uniform([0.7, 0.4, 0.7, 0.7], [2.6, 1.6, 2.6, 1.8]) * [-1, -1, 1, 1]
            return np.tile(joints[:3].mean(0), 2) + reach * _HALF_HEAD * height
        if draw < 0.16 and known[SHOULDERS].all():
            shoulders = joints[SHOULDERS, 1].max()
            frame[3] = shoulders + self.rng.uniform(0.03, 0.9) * (corners[3] - shoulders)
        elif draw < 0.2:
            frame[0] = corners[0] + self.rng.uniform(0, 0.5) * extent[0]
        elif draw < 0.24:
            frame[2] = corners[2] - self.rng.uniform(0, 0.5) * extent[0]
        elif draw < 0.35:  # down to the legs alone, as a low robot sees them
            frame[1] = corners[1] + self.rng.uniform(0, 0.62) * extent[1]
            frame[3] = corners[3] - self.rng.uniform(-0.5, 0.3) * extent[1]
        return frame if (known & _within(joints, frame)).sum() >= 4 else UNBOUNDED

    def _angle(self, person: Person) -> float:
        """The tracker sets upright those who lean far, once it knows of them."""
        own = lean(person.joints, person.trust)
        righted = abs(own) > 0.7 and self.rng.random() < 0.65
        return self.rng.normal(-own * righted, 0.2 if righted else self.pick(_LEANS))

    def _somebody(self, person: Person, head: bool) -> PartSample:
        rng, known, size = self.rng, person.trust > 0, np.array(self.size)
        height = stature(person.joints, known)
        posed = known.sum() >= 5 and height > 0
        angle = self._angle(person) if posed else 0.0
        mirror, order = (np.diag([-1, 1]), MIRRORED) if rng.random() < 0.5 else (np.eye(2), ...)
        turn = mirror @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        quarters = round(angle / (np.pi / 2))
        square = mirror @ augment.quarter_turn(quarters)
        corners = augment.turned_corners(person.corners, square)
        if posed:
            corners = corners - flesh_corners(person.joints @ square.T, known, height)
        joints, trust = (person.joints @ turn.T)[order], person.trust[order]
        visible, known, frame = person.visible[order], trust > 0, UNBOUNDED
        if posed:  # the box follows the joints that stay in view, and keeps its own margins
            whole = corners + flesh_corners(joints, known, height)
            frame = self._frame_edge(whole, joints, known, height, head)
            near = known & _within(joints, frame + 0.1 * height * np.array([-1, -1, 1, 1]))
            corners = np.where(
                frame != UNBOUNDED, whole, corners + flesh_corners(joints, near, height)
            )
            corners = corners.clip(np.tile(frame[:2], 2), np.tile(frame[2:], 2))
        camera = augment.quarter_turn(self.pick(_QUARTERS))
        if rng.random() < 0.06:  # from the ceiling, people are foreshortened
            camera = camera * [1, rng.uniform(0.55, 0.85)]
        turn, joints = camera @ turn, joints @ camera.T
        corners, frame = (augment.turned_corners(each, camera) for each in (corners, frame))

        extent = np.maximum(corners[2:] - corners[:2], 4)
        spread = 0.055 if rng.random() < 0.65 else 0.14  # from a track, or from the detector
        centre = (corners[:2] + corners[2:]) / 2 + rng.normal(0, spread, 2).clip(
            -0.3, 0.3
        ) * np.sqrt(extent * extent.mean())
        half = extent / 2 * np.exp(rng.normal(0, 1.6 * spread) + rng.normal(0, 1.3 * spread, 2))
        zoom, shift = _to_crop(np.concatenate([centre - half, centre + half]), self.size)
        to_crop = np.column_stack([zoom[:, None] * turn, shift])
        joints = joints * zoom + shift
        corners, frame = (each * np.tile(zoom, 2) + np.tile(shift, 2) for each in (corners, frame))

        pixels, mask, in_picture = self._staged(person, to_crop, corners)
        if mask is not None and rng.random() < 0.12:
            pixels = augment.against_the_light(pixels, mask, rng)
        cover = self._cover(pixels, corners)
        pixels = self._spoiled(pixels, zoom[1])
        if in_picture is not None:
            pixels = cv2.copyTo(pixels, in_picture, np.full_like(pixels, OUTSIDE[0]))
        _blank_beyond(pixels, frame)

        inside = _within(joints, frame.clip(-0.5, np.tile(size, 2) - 0.5))
        column, row = joints.clip(0, size - 1).astype(int).T
        covered = cover[row, column] > 0.5
        visible = np.nan_to_num(np.where(known & (covered | ~inside), 0, visible), nan=-1)
        if mask is None:
            mask = _unknown_mask(self.size)
        else:
            _blank_beyond(mask, frame)
            mask = cv2.resize(
                mask * (1 - cover), (size // 4).tolist(), interpolation=cv2.INTER_AREA
            )
        askew = abs(angle - quarters * np.pi / 2)
        box_trust = (1.0 if person.true_box else 0.5) * (1.0 if askew < 0.2 else 0.5)
        return PartSample(
            pixels,
            joints,
            trust * inside * np.where(covered, 0.5, 1),
            visible,
            corners,
            box_trust,
            mask,
            1.0,
            _facing(person),
        )

    def _spoiled(self, pixels: np.ndarray, zoom: float) -> np.ndarray:
        """A picture that had to be enlarged is coarse already."""
        if self.rng.random() < 0.25:
            return pixels
        coarsest = min(0.9, 0.3 * max(1, zoom) / self.unit**0.5)
        return augment.degraded(augment.recoloured(pixels, self.rng), self.rng, coarsest)

    def _staged(self, person: Person, to_crop: np.ndarray, corners: np.ndarray) -> tuple:
        """The crop, the person's mask, and where the crop lies within their picture."""
        image = person.image()
        if person.mask is not None and self.rng.random() < 0.5:
            pixels = self.scenery(self.size)
            for _ in range(self.rng.integers(3)):
                self._paste_beside(pixels, corners, self.rng.uniform(0.25, 1), 0.85)
            return pixels, augment.paste(pixels, image, person.mask, to_crop), None
        pixels = cv2.warpAffine(image, to_crop, self.size, borderMode=cv2.BORDER_REPLICATE)
        mask = (
            None
            if person.mask is None
            else cv2.warpAffine(person.mask, to_crop, self.size) / np.float32(255)
        )
        return (
            pixels,
            mask,
            cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_crop, self.size),
        )

    def _paste_beside(
        self, pixels: np.ndarray, corners: np.ndarray, gap: float, size: float
    ) -> np.ndarray:
        extent = corners[2:] - corners[:2]
        height = max(extent[1], 40 * self.unit) * size * self.rng.uniform(0.8, 1.25)
        offset = [
            self.rng.choice([-1, 1]) * gap * max(extent[0], 0.35 * height),
            (height - extent[1]) / 2 + self.rng.normal(0, 8 * self.unit),
        ]
        return self.paste_someone(pixels, corners[:2] + extent / 2 + offset, height)[0]

    def _cover(self, pixels: np.ndarray, corners: np.ndarray | None) -> np.ndarray:
        """Sometimes put a passer-by or an object in front; returns its opacity."""
        draw, cover = self.rng.random(), np.zeros(self.size[::-1], np.float32)
        if corners is not None and draw < 0.1:
            return self._paste_beside(pixels, corners, self.rng.uniform(0.4, 1), 1.15)
        if draw < 0.28:
            width, height = self.pick(
                [(10, 100), (22, 200), (70, 22), (30, 36), (22, 22)]
            ) * self.rng.uniform(0.6 * self.unit, 1.3 * self.unit, 2)
            x, y = self.size * self.rng.uniform([0.1, 0.25], [0.9, 0.95])
            region = np.s_[
                max(0, int(y - height / 2)) : int(y + height / 2),
                max(0, int(x - width / 2)) : int(x + width / 2),
            ]
            flat = self.rng.random() < 0.3  # as a pole or a door is
            pixels[region] = (
                self.rng.normal(self.rng.uniform(20, 235), 8, 3).clip(0, 255)
                if flat
                else self.scenery(self.size)[region]
            )
            cover[region] = 1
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

    def _piece_of(self, corners: np.ndarray) -> np.ndarray:
        whole = corners[2:] - corners[:2]
        extent = whole * self.rng.uniform(0.35, 0.75, 2)
        low = corners[:2] + self.rng.uniform([0, 0.4], 1) * (whole - extent)
        return np.concatenate([low, low + extent])

    def _decoy(self) -> tuple[np.ndarray, np.ndarray]:
        """A picture, and a box round an animal, round an earlier mistake, or where nobody is."""
        if self.animals and self.rng.random() < 0.3:
            picture, corners = self.pick(self.animals)
            if self.rng.random() < 0.5:  # or only its head would give an animal away
                corners = self._piece_of(corners)
            return picture.image(), self._nudged(corners, 0.12)
        while self.mistakes is not None and self.rng.random() < 0.8:
            index, *corners, belief = self.pick(self.mistakes)
            if self.rng.random() < 0.2 + belief:
                return self.exhaustive[int(index)].image(), self._nudged(np.array(corners), 0.07)
        while True:
            picture: Picture = self.pick(
                self.scenes if self.rng.random() < 0.3 else self.exhaustive
            )
            image = picture.image()
            if (box := self._empty_box(image, picture.corners)) is not None:
                return image, box

    def _nobody(self) -> PartSample:
        image, box = self._decoy()
        camera = augment.quarter_turn(self.pick(_QUARTERS))
        box = augment.turned_corners(box, camera)
        zoom, shift = _to_crop(box, self.size)
        to_crop = np.column_stack([zoom[:, None] * camera, shift])
        if self.rng.random() < 0.3:  # people's crops are often tilted, too
            tilt = cv2.getRotationMatrix2D(np.divide(self.size, 2), self.rng.normal(0, 20), 1)
            to_crop = tilt @ np.vstack([to_crop, [0, 0, 1]])
        pixels = cv2.warpAffine(image, to_crop, self.size, borderMode=cv2.BORDER_REPLICATE)
        if self.rng.random() < 0.12:  # someone has just walked out of this box
            left = np.tile(self.size, 2) * [0.3, 0.1, 0.7, 0.9]
            self._paste_beside(pixels, left, self.rng.uniform(1.1, 1.5), 1)
        self._cover(pixels, None)  # or a cover would itself be a sign of somebody
        pixels = self._spoiled(pixels, zoom[1])
        in_picture = cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_crop, self.size)
        pixels = cv2.copyTo(pixels, in_picture, np.full_like(pixels, OUTSIDE[0]))
        # People's crops often reach past their picture, so that must not be what gives them away.
        slack = self.rng.exponential(4 * self.unit, 4) * [-1, -1, 1, 1]
        edges = box * np.tile(zoom, 2) + np.tile(shift, 2) + slack
        cut_off = self.rng.random(4) < self.pick([0.2, 0.2, 0.2, 0.2, 0.8])
        _blank_beyond(pixels, np.where(cut_off, edges, UNBOUNDED))
        return PartSample(
            pixels=pixels[:, :: self.rng.choice([-1, 1])],
            joints=np.zeros((JOINTS, 2)),
            trust=np.zeros(JOINTS),
            visible=np.zeros(JOINTS),
            corners=np.zeros(4),
            box_trust=0.0,
            mask=_unknown_mask(self.size),
            present=0.0,
            facing=-1.0,
        )


def plain_sample(person: Person, size: tuple[int, int]) -> PartSample:
    """The person as labelled, for validation."""
    zoom, shift = _to_crop(person.corners, size)
    to_crop = np.column_stack([np.diag(zoom), shift])
    return PartSample(
        pixels=cv2.warpAffine(person.image(), to_crop, size, borderValue=OUTSIDE),
        joints=person.joints * zoom + shift,
        trust=person.trust,
        visible=np.nan_to_num(person.visible, nan=-1),
        corners=person.corners * np.tile(zoom, 2) + np.tile(shift, 2),
        box_trust=1.0,
        mask=_unknown_mask(size),
        present=1.0,
        facing=_facing(person),
    )
