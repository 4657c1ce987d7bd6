"""Counts the images that were published and never came. ROS 2 does not number them."""

import numpy as np

_WINDOW_S = 5.0
_WORTH_SAYING = 0.05
_PAUSE_NS = 2 * 10**9  # a longer gap is a camera that stopped


class Losses:
    """Gaps between stamps tell; so does `CameraInfo`, which is small, and so is seldom lost."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._infos = 0
        self._since_s: float | None = None

    def hear_image(self, stamp_ns: int) -> None:
        self._stamps.append(stamp_ns)

    def hear_info(self) -> None:
        self._infos += 1

    def count(self, now_s: float) -> tuple[int, int] | None:
        """Now and then, if many were lost since last time: how many, and out of how many."""
        if self._since_s is None or not (self._stamps or self._infos):
            self._since_s = now_s
        if now_s - self._since_s < _WINDOW_S:
            return None
        gaps, came = np.diff(self._stamps), len(self._stamps)
        gaps = gaps[(gaps > 0) & (gaps < _PAUSE_NS)]
        skipped = (
            np.maximum(np.round(gaps / np.quantile(gaps, 0.3)) - 1, 0).sum() if len(gaps) else 0
        )
        lost = max(int(skipped), self._infos - came - 1)
        self._stamps, self._infos, self._since_s = [], 0, now_s
        return (lost, lost + came) if lost > max(2, _WORTH_SAYING * (lost + came)) else None
