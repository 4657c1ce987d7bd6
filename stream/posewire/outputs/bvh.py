"""BVH motion capture, in metres: `me.bvh` writes `me_ID.bvh` for each person."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from posewire.condensation.body.bones import BONES, TO_BONES
from posewire.condensation.body.camera import usual_calibration
from posewire.core.errors import PosewireError
from posewire.core.skeleton import ANKLES, JOINTS
from posewire.outputs import rig
from posewire.outputs.base import Output

_FLUSH_S = 1.0
_LONGEST_GAP_S = 60.0  # a longer absence, or a jump of the clock, is shortened to this
_DISTANCE_S = 0.4  # one camera tells distance poorly, so it is smoothed for this long
_ANKLE_HEIGHT_M, _NEAREST_M = 0.08, 0.2


def _hierarchy(link: rig.Link, lengths: np.ndarray) -> list[str]:
    def offset(vector: np.ndarray) -> str:  # of a fixed width, so that it can be written over
        return "OFFSET " + " ".join(f"{each + 0:9.4f}" for each in vector.clip(-99, 99))

    channels = [] if link.parent else [f"{axis}position" for axis in "XYZ"]
    channels += [f"{axis}rotation" for axis in rig.EULER_ORDER]
    inner = [offset(link.offset(lengths)), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    for child in rig.children(link.name):
        inner += _hierarchy(child, lengths)
    if link.name in rig.TIPS:
        inner += ["End Site", "{", f"\t{offset(rig.TIPS[link.name])}", "}"]
    kind = "JOINT" if link.parent else "ROOT"
    return [f"{kind} {link.name}", "{", *(f"\t{line}" for line in inner), "}"]


def _hips_m(joints_3d: np.ndarray, joints: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Where the body must be to look as it does through a usual lens: right, away and up."""
    rays = usual_calibration(size).rays(joints[:, :2], size) * (1, -1)
    weights = joints[:, 2] ** 2 + 1e-6
    weights /= weights.sum()
    beside = joints_3d[:, ::2] - rays * joints_3d[:, 1:2]  # each ray times the distance, less hips
    spread = rays - weights @ rays
    away = weights @ (spread * beside).sum(1) / (weights @ (spread * spread).sum(1) + 1e-12)
    away = max(away, _NEAREST_M)
    right, up = weights @ (away * rays - beside)
    return np.array([right, away, up])


class _Take:
    """One person's file. It is whole after every flush, so a run that is killed loses little."""

    def __init__(self, path: Path, fps: float, time_s: float) -> None:
        self._path, self._fps, self._start_s = path, fps, time_s
        self._waiting: list[np.ndarray] = []  # each is the bones, then the hips
        self._frames, self._lengths = 0, np.zeros(BONES)
        self._latest: np.ndarray | None = None
        self._origin, self._away_m = np.zeros(3), 0.0

    def add(self, time_s: float, person: dict[str, Any], size: tuple[int, int]) -> None:
        joints_3d = np.array(person["joints_3d"], float)
        hips = _hips_m(joints_3d, np.array(person["joints"], float), size)
        # BVH has a steady rate: frames that are missing repeat the last, and extra ones are left.
        missing = round((time_s - self._start_s) * self._fps) - self._frames - len(self._waiting)
        kept = min(missing, round(_LONGEST_GAP_S * self._fps)) if missing >= -1 else 0
        self._start_s += (missing - kept) / self._fps
        if kept < 0:
            return
        if self._latest is None:
            self._away_m = hips[1]
            self._origin = hips + np.array([0, 0, joints_3d[ANKLES, 2].min() - _ANKLE_HEIGHT_M])
        else:
            self._waiting += [self._latest] * kept
        self._away_m += -math.expm1(-(kept + 1) / self._fps / _DISTANCE_S) * (
            hips[1] - self._away_m
        )
        hips = hips * self._away_m / hips[1] - self._origin
        self._latest = np.vstack([TO_BONES @ joints_3d, hips]) @ rig.FROM_CAMERA
        self._waiting.append(self._latest)

    def flush(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = np.array(self._waiting), []
        bones, hips = waiting[:, :BONES], waiting[:, BONES]
        mode = "r+b" if self._frames else "xb"
        self._frames += len(waiting)
        self._lengths += np.linalg.norm(bones, axis=2).sum(0)
        heading = [
            "HIERARCHY",
            *_hierarchy(rig.LINKS[0], self._lengths / self._frames),
            "MOTION",
            f"Frames: {self._frames:<12}",
            f"Frame Time: {1 / self._fps:.7f}\n",
        ]
        with self._path.open(mode) as file:
            file.write("\n".join(heading).encode())
            file.seek(0, os.SEEK_END)
            np.savetxt(file, np.hstack([hips, rig.euler_deg(bones).reshape(len(hips), -1)]), "%.3f")


class Bvh(Output):
    needs_3d = True

    def __init__(self, target: str, *, force: bool = False) -> None:
        super().__init__(target, force=force)
        self._takes: dict[int, _Take] = {}
        self._flushed_s: float | None = None

    def _path(self, person: int | str) -> Path:
        path = Path(self.target)
        return path.with_stem(f"{path.stem}_{person}")

    def _make_way(self) -> None:
        """An earlier run's people must not be mixed with this one's."""
        for path in sorted(Path(self.target).parent.iterdir()):
            person = path.stem.rpartition("_")[2]
            if person.isdecimal() and path == self._path(person):
                if not self.force:
                    raise PosewireError(f"{path} exists; pass --force to replace it")
                path.unlink()

    def _check(self, person: dict[str, Any]) -> None:
        if "joints_3d" not in person:
            raise PosewireError(f"{self.target} needs joints_3d; track with --3d")
        joints_3d = np.array(person["joints_3d"], float)
        if joints_3d.shape != (JOINTS, 3) or not np.linalg.norm(TO_BONES @ joints_3d, axis=1).all():
            raise PosewireError(f"the joints_3d of person {person['id']} are not a body")

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        time_s = message["time_ns"] / 1e9
        for person in message["people"]:
            self._check(person)
        if self._flushed_s is None:
            self._make_way()
            self._flushed_s = time_s
        for person in message["people"]:
            if person["id"] not in self._takes:
                self._takes[person["id"]] = _Take(self._path(person["id"]), self.fps, time_s)
            self._takes[person["id"]].add(time_s, person, tuple(message["size"]))
        if abs(time_s - self._flushed_s) >= _FLUSH_S:
            self._flush()
            self._flushed_s = time_s

    def _flush(self) -> None:
        for take in self._takes.values():
            take.flush()

    def close(self) -> None:
        self._flush()
