"""Someone else's top-down model, which places the joints in a box that our networks found."""

from pathlib import Path

import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.networks.alignment import Alignment
from posewire.networks.crops import crop_window, cut
from posewire.networks.downloads import MAKERS_MODELS, fetched
from posewire.networks.heatmaps import Heatmaps
from posewire.networks.session import planes, session
from posewire.settings import CustomModel

_STRIDE = 4  # input pixels a cell, for SimCC
_FLOOR = 0.001


class MakersModel:
    """It gives Gaussian bumps of height up to 1, or SimCC's scores along x and along y."""

    def __init__(self, model: CustomModel, provider: str = "cpu") -> None:
        path = fetched(model.path) if model.path in MAKERS_MODELS else Path(model.path)
        self._run = session(path, provider)
        self._mean, self._std = np.array([model.mean, model.std], np.float32)[:, :, None, None]
        self.size = self._run.input_size or model.size
        shapes = self._run.output_shapes(self.size)
        self._simcc = len(shapes) >= 2 and len(shapes[0]) == len(shapes[1]) == 3
        if not (self._simcc or len(shapes[0]) == 4) or shapes[0][1] < JOINTS:
            raise PosewireError(
                f"{model.path} must give heatmaps of shape (1, 17, height, width), or SimCC scores "
                f"of shape (1, 17, bins) along x and along y, not {', '.join(map(str, shapes))}"
            )
        self._order = (
            1 if model.channels == "bgr" or (model.channels == "auto" and self._simcc) else -1
        )
        self.shape = (
            (self.size[1] // _STRIDE, self.size[0] // _STRIDE) if self._simcc else shapes[0][2:]
        )
        self._alignment = Alignment(self.size[0] / self.shape[1])

    def __call__(
        self, image: np.ndarray, box: np.ndarray, quarters: int = 0, *, mirrored_too: bool = False
    ) -> tuple[Heatmaps, np.ndarray]:
        """The heatmaps, and the height of each one's peak."""
        aspect = self.size[0] / self.size[1]
        window = crop_window(box, (aspect, aspect), quarters)
        pixels = planes(cut(image, window, self.size, quarters))[:, :: self._order]
        learning = self._alignment.learning and not self._simcc
        bumps = self._bumps(pixels)
        other = self._bumps(pixels[..., ::-1]) if mirrored_too or learning else bumps
        if learning:
            self._alignment.compare(bumps, _turned_back(other))
        bumps = self._alignment.centred(bumps)
        if mirrored_too:
            bumps = (bumps + _turned_back(self._alignment.centred(other))) / 2
        # Bumps are wider than errors.
        logits = 2 * np.log(np.maximum(bumps, _FLOOR, dtype=np.float32, order="C"))
        return Heatmaps(window, quarters, logits), bumps.max((1, 2))

    def _bumps(self, pixels: np.ndarray) -> np.ndarray:
        outputs = self._run(np.ascontiguousarray((pixels - self._mean) / self._std))
        if not self._simcc:
            return outputs[0][0, :JOINTS]
        along_x, along_y = (
            _at_cells(scores[0, :JOINTS], side)
            for scores, side in zip(outputs, self.size, strict=False)
        )
        heights = np.sqrt(along_x.max(1) * along_y.max(1)) + 1e-6
        return along_y[:, :, None] * along_x[:, None] / heights[:, None, None]


def _turned_back(bumps: np.ndarray) -> np.ndarray:
    return bumps[MIRRORED, :, ::-1]


def _at_cells(scores: np.ndarray, side_px: int) -> np.ndarray:
    """SimCC's scores along one axis, at the middle of each cell."""
    cells = side_px // _STRIDE
    middles_px = (np.arange(cells) + 0.5) * side_px / cells - 0.5
    bins = np.rint(middles_px * scores.shape[1] / side_px).astype(int)
    return np.maximum(scores[:, bins], 0)
