"""The foreground stage: a frame in; camera motion, a probability map and proposals out."""

import contextlib
import math

import cv2
import numpy as np

from posewire.core.boxes import NO_BOXES, distinct, overlaps
from posewire.core.clock import Clock
from posewire.core.errors import PosewireError
from posewire.core.looks import describe_boxes
from posewire.core.messages import IDENTITY, Feedback, Frame, Proposals, then
from posewire.core.pixels import shrunk
from posewire.foreground import egomotion
from posewire.foreground.background import Background
from posewire.foreground.blobs import blobs, moving_share, person_shaped
from posewire.foreground.cuts import Cuts
from posewire.foreground.detections import read_detections
from posewire.foreground.schedule import Schedule
from posewire.networks.detector import Detector, smallest_person, views
from posewire.settings import Settings

_ALL_VIEWS, _BUDGET_A_VIEW_S = 10**6, 0.03
_AREA, _SILHOUETTE_AREA = 160 * 120, 384 * 288  # limbs need more pixels than blobs do
_NOTHING = np.zeros((0, 5))
_BLOB_SCORE = 0.25  # weaker than most of the detector's, where a network will verify it
_MOVED = 0.3  # the share of a box that a person fills, at least
_MAP_PERIOD_S = 0.09  # where it only tells the detector of something that stirs
_SETTLE_S = 1.0  # the background cannot show movement until it has watched for this long


def _read_background(path: str) -> np.ndarray:
    with contextlib.suppress(OSError, cv2.error):
        if (image := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)) is not None:
            return image
    raise PosewireError(f"cannot read the background picture {path}")


class ForegroundStage:
    def __init__(
        self,
        settings: Settings,
        *,
        map_is_read: bool = True,
        watched: bool = False,
        proposes: bool = True,
    ) -> None:
        self._sends_map = map_is_read or watched  # the map is most of the message
        self._proposes = proposes
        on_every_frame = map_is_read or not settings.foreground.detector
        self._map_period_s = 0.0 if on_every_frame else _MAP_PERIOD_S
        self._clock, self._cuts = Clock(), Cuts()
        self._settings, self._verified = settings.foreground, settings.verifies
        self._given = (
            read_detections(self._settings.detections) if self._settings.detections else None
        )
        self._detector = (
            Detector(self._settings.detector_model, self._settings.provider)
            if self._settings.detector and self._given is None
            else None
        )
        background = self._settings.background
        self._empty_scene = _read_background(background) if background else None
        silhouettes = "silhouette" in settings.articulation.weights
        self._area = _SILHOUETTE_AREA if silhouettes or not self._settings.detector else _AREA
        self._quality, self._people, self._size = settings.best_quality, NO_BOXES, (0, 0)

    def _restart(self, frame: Frame) -> None:
        self._size = frame.size
        zoom = min(1.0, math.sqrt(self._area / (frame.size[0] * frame.size[1])))
        self._small_size = (
            max(12, round(frame.size[0] * zoom)),
            max(12, round(frame.size[1] * zoom)),
        )
        self._scale = np.tile(np.divide(frame.size, self._small_size), 2)
        empty = None if self._empty_scene is None else shrunk(self._empty_scene, self._small_size)
        self._background = Background(self._small_size[::-1], self._settings.adapt_s, empty)
        self._schedule = Schedule(views(frame.size, self._settings.smallest_person_px))
        self._grey: np.ndarray | None = None
        self._mapped_s, self._unmapped = -math.inf, egomotion.STILL
        self._disturbed_s, self._people = self._clock.now_s, NO_BOXES

    def step(self, frame: Frame, feedback: list[Feedback]) -> Proposals:
        if feedback:
            self._people, self._quality = feedback[-1].boxes, feedback[-1].quality
        self._clock.advance(frame.time_ns)
        if frame.size != self._size:
            self._restart(frame)
        small, people = shrunk(frame.image, self._small_size), self._people_mask()
        frame.check()
        motion = self._camera_motion(small, people)
        moved_as_one = motion.matrix is not IDENTITY and motion.trust > 0.5
        photographs = frame.info.file_name is not None
        if cut := self._cuts.is_cut(small, moved_as_one=moved_as_one, photographs=photographs):
            self._restart(frame)
            people[:] = 0
            motion = self._camera_motion(small, people)
        unexplained = self._update_map(small, people, motion)
        found = _NOTHING
        if self._given is not None:
            found = self._given.get(frame.index, _NOTHING)
        elif self._proposes:
            found = self._propose(frame, people, unexplained)
        boxes = np.ascontiguousarray(found[:, :4])
        looks = describe_boxes(frame.image, boxes)
        if not frame.pace.intact():  # the camera's motion is still good, and others add it up
            found, boxes, looks = found[:0], boxes[:0], looks[:0]
        return Proposals(
            frame=frame.index,
            motion=self._in_frame_pixels(motion.matrix),
            cut=cut,
            probability=self._map if self._sends_map else None,
            boxes=boxes,
            scores=found[:, 4].copy(),
            looks=looks,
        )

    def _update_map(self, small: np.ndarray, people: np.ndarray, motion: egomotion.Motion) -> int:
        """If that is due. Returns how many pixels it found to move where nobody is known."""
        now_s, before = self._clock.now_s, self._unmapped
        if motion is not egomotion.STILL:
            self._disturbed_s = now_s
            self._unmapped = egomotion.Motion(
                then(before.matrix, motion.matrix), min(before.trust, motion.trust)
            )
        if now_s - self._mapped_s < self._map_period_s:
            return 0
        self._map, unexplained, changed = self._background.update(
            small, people, self._unmapped, min(now_s - self._mapped_s, _SETTLE_S)
        )
        self._mapped_s, self._unmapped = now_s, egomotion.STILL
        if changed:
            self._disturbed_s = now_s
        return unexplained

    def _people_mask(self) -> np.ndarray:
        """Last frame's people, with room for a step and an outstretched arm."""
        mask = np.zeros(self._small_size[::-1], np.uint8)
        for x, y, width, height in (self._people / self._scale).tolist():
            margin = 1 + 0.1 * height
            cv2.rectangle(
                mask,
                (int(x - margin), int(y - margin / 2)),
                (int(x + width + margin), int(y + height + margin / 2)),
                (255,),
                -1,
            )
        return mask

    def _camera_motion(self, small: np.ndarray, people: np.ndarray) -> egomotion.Motion:
        if self._settings.camera == "static":
            return egomotion.STILL
        before, self._grey = self._grey, cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        if before is None:
            return egomotion.STILL
        return egomotion.estimate(
            before, self._grey, people, may_be_still=self._settings.camera == "auto"
        )

    def _in_frame_pixels(self, matrix: np.ndarray) -> np.ndarray:
        if matrix is IDENTITY:
            return matrix
        return matrix * self._scale[:2, None] / (self._scale[0], self._scale[1], 1)

    def _propose(self, frame: Frame, people: np.ndarray, unexplained: int) -> np.ndarray:
        shortest = (
            0.6 * smallest_person(frame.size, self._settings.smallest_person_px) / self._scale[1]
        )
        now_s, budget_s = self._clock.now_s, frame.pace.budget_s
        blobs_alone, blind = self._detector is None, now_s - self._disturbed_s < _SETTLE_S
        moving = _NOTHING
        if blobs_alone or (unexplained >= shortest and not blind):
            moving = blobs(
                self._map, None if blobs_alone and not self._verified else people, shortest
            )
            moving[:, :4] *= self._scale
        if self._detector is None:
            moving = person_shaped(moving)
            moving[:, 4] = _BLOB_SCORE if self._verified else 0.9
            return moving
        # With no network to verify, the detector is all that measures, so it runs every frame.
        period_s = self._quality.detector_period_s if self._verified else 1e-3
        if not len(self._people) and (blind or len(moving)):  # there is time to look harder
            period_s /= 3
        most_views = max(1, int(budget_s / _BUDGET_A_VIEW_S)) if budget_s else _ALL_VIEWS
        due = self._schedule.due(now_s, period_s, moving[:, :4].copy(), most_views, blind=blind)
        if not due:
            return _NOTHING
        found = np.concatenate([self._detector(frame.image, view) for view in due])
        if not blind:  # on a still camera, that something has moved there is evidence too
            moved = moving_share(self._map, found[:, :4] / self._scale) > _MOVED
            found[moved, 4] = 1 - (1 - found[moved, 4]) * (1 - _BLOB_SCORE)
        if len(moving := person_shaped(moving)):
            moving[:, 4] = _BLOB_SCORE
            missed = overlaps(moving[:, :4].copy(), found[:, :4].copy())[1].max(1, initial=0) < 0.5
            found = np.concatenate([found, moving[missed]])
        return found[distinct(found[:, :4].copy(), found[:, 4], 0.5)]
