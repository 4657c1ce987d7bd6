"""Poses over time, and the TUM files that hold them."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from posewire.core import limits
from posewire.core.errors import PosewireError
from posewire.core.textfiles import read_text
from posewire.geometry import rigid

_AHEAD_S = 0.15  # how far a pose is carried past the last one; wheel odometry may come at 10 Hz
_GAP_S, _GAP_STEPS = 0.3, 4  # a hole is longer than both, and is not bridged
_COLUMNS = "t x y z qx qy qz qw"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # but not a spreadsheet's #DIV/0!


def is_pose(numbers: Sequence[float]) -> bool:
    """Whether these are a position and a unit quaternion, give or take their rounding."""
    return math.hypot(*numbers[:3]) < limits.WORLD_M and abs(math.hypot(*numbers[3:]) - 1) < 0.05


class Trajectory:
    """Each pose is x, y, z, qx, qy, qz, qw."""

    def __init__(self, *, fixed: bool = False) -> None:
        self.fixed = fixed  # its last pose holds for all time
        self.times_ns: list[int] = []
        self._poses: list[Sequence[float]] = []

    def add(self, time_ns: int, pose: Sequence[float]) -> None:
        index = bisect_left(self.times_ns, time_ns)
        replaced = slice(index, index + (self.times_ns[index : index + 1] == [time_ns]))
        self.times_ns[replaced], self._poses[replaced] = [time_ns], [pose]

    def keep_last(self, count: int) -> None:
        del self.times_ns[:-count], self._poses[:-count]

    @property
    def is_still(self) -> bool:
        return len(self._poses) == 1 or self._poses[-1] == self._poses[-2]

    def at(self, time_ns: int) -> np.ndarray | None:
        """The 4 x 4 pose, or None where it is not known. No motion is made out of a reset."""
        times, last = self.times_ns, len(self.times_ns) - 1
        if self.fixed:
            return self._matrix(last)
        after = bisect_left(times, time_ns)
        if after <= last and times[after] == time_ns:
            return self._matrix(after)
        if 0 < after <= last and self._is_smooth(after):
            start, step = after - 1, after
        else:  # off an end, or in a break: carry on from the nearest pose
            ends = (index for index in (after - 1, after) if 0 <= index <= last)
            start = min(ends, key=lambda index: abs(times[index] - time_ns), default=-1)
            if start < 0 or abs(times[start] - time_ns) > _AHEAD_S * 1e9:
                return None
            step = start if start < after else start + 1
            if not (0 < step <= last and self._is_smooth(step)):
                return None
        elapsed_s = (time_ns - times[start]) / 1e9
        return rigid.advanced(self._matrix(start), self._rates(step), elapsed_s)

    def _matrix(self, index: int) -> np.ndarray:
        return rigid.from_quaternion(self._poses[index][:3], self._poses[index][3:])

    def _length_s(self, step: int) -> float:
        """A step ends at the pose of its index."""
        return (self.times_ns[step] - self.times_ns[step - 1]) / 1e9

    def _rates(self, step: int) -> np.ndarray:
        return rigid.rates(self._matrix(step - 1), self._matrix(step), self._length_s(step))

    def _is_smooth(self, step: int) -> bool:
        """Whether it is like a step beside it: neither a hole nor a jump."""
        length_s, rates = self._length_s(step), self._rates(step)
        beside = [each for each in (step - 1, step + 1) if 0 < each < len(self.times_ns)]
        return any(
            length_s <= max(_GAP_S, _GAP_STEPS * self._length_s(each))
            and not rigid.is_jump(rates, self._rates(each), length_s)
            for each in beside
        ) or not (beside or rigid.is_jump(rates, None, length_s))


def _row(line: str) -> tuple[int, list[float]]:
    # Between semicolons or tabs, a comma is a decimal point.
    fields = re.split(
        r"[\s,;]+", line.replace(",", ".") if re.search(r"\d\"?[;\t]", line) else line
    )
    fields = [field.strip('"') for field in fields if field]
    if len(fields) != 8:
        raise ValueError(f"it has {len(fields)} values, and needs 8")
    time_s, *pose = map(float, fields)
    if not abs(time_s) < 9e9:
        raise ValueError(f"the time must be in seconds, not {fields[0]}")
    if not is_pose(pose):
        raise ValueError("the position must be finite, and the quaternion of length 1")
    return int(Decimal(fields[0]) * 10**9), pose  # a float would round an epoch's nanoseconds


def read_trajectory(path: str) -> Trajectory:
    trajectory = Trajectory()
    text = read_text(path, "trajectory", limits.TRAJECTORY_FILE_BYTES)
    for number, whole in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", whole).strip()
        names = re.findall(r"\w+", line.lower())
        if not names:
            continue
        try:
            if not trajectory.times_ns and not re.search(r"\d", line):  # a heading
                if len(names) == 8 and [name[-1] for name in names[1:]] != list("xyzxyzw"):
                    raise ValueError("its columns are in another order")
                continue
            trajectory.add(*_row(line))
        except ValueError as error:
            raise PosewireError(
                f"line {number} of the trajectory {path} is not `{_COLUMNS}`: {error}"
            ) from None
    if not trajectory.times_ns:
        raise PosewireError(f"the trajectory {path} has no line of `{_COLUMNS}`")
    trajectory.fixed = len(trajectory.times_ns) == 1
    return trajectory
