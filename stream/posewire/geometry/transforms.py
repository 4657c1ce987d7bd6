"""A robot's coordinate frames over time, as in ROS's TF: each has a pose in its parent."""

from collections.abc import Sequence

import numpy as np

from posewire.geometry.trajectory import Trajectory, is_pose

_HISTORY = 2000  # poses a frame: seconds' worth, at any odometry's rate
_REWIND_NS = 10**9  # a stamp this much older than the last is a clock that has started again


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, tuple[str, Trajectory]] = {}

    def add(
        self, parent: str, child: str, time_ns: int, pose: Sequence[float], *, fixed: bool = False
    ) -> None:
        """The pose is x, y, z, qx, qy, qz, qw. One that is not a pose is dropped."""
        if not is_pose(pose):
            return
        known_parent, poses = self._links.get(child, (None, Trajectory()))
        if known_parent != parent or fixed or time_ns < poses.times_ns[-1] - _REWIND_NS:
            poses = Trajectory(fixed=fixed)
            self._links[child] = parent, poses
        poses.add(time_ns, pose)
        poses.keep_last(_HISTORY)

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame]
        while frames[-1] in self._links and (parent := self._links[frames[-1]][0]) not in frames:
            frames.append(parent)
        return frames

    def history(self, frame: str) -> Trajectory | None:
        return self._links[frame][1] if frame in self._links else None

    def are_joined(self, first: str, second: str) -> bool:
        return self.lineage(first)[-1] == self.lineage(second)[-1]

    def between(self, base: str, frame: str, time_ns: int) -> np.ndarray | None:
        """The pose of `frame` in `base`, to which it is joined; None if a link is out of date."""
        above_base = self.lineage(base)
        shared = next(each for each in self.lineage(frame) if each in above_base)
        there, back = self._up_to(shared, frame, time_ns), self._up_to(shared, base, time_ns)
        return None if there is None or back is None else np.linalg.solve(back, there)

    def _up_to(self, ancestor: str, frame: str, time_ns: int) -> np.ndarray | None:
        pose = np.eye(4)
        while frame != ancestor:
            frame, poses = self._links[frame]
            # A joint that never moves is often published seldom.
            if (link := poses.at(poses.times_ns[-1] if poses.is_still else time_ns)) is None:
                return None
            pose = link @ pose
        return pose
