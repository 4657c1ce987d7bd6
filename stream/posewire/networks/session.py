"""Runs an ONNX model on one thread, or on an accelerator."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from posewire.core.compiled import kernel
from posewire.core.errors import PosewireError, SettingsError

_PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "openvino": "OpenVINOExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}


@kernel
def planes(image: np.ndarray) -> np.ndarray:
    """(height, width, 3) bytes as a batch of one: (1, 3, height, width) floats."""
    pixels, count = image.reshape(-1), image.shape[0] * image.shape[1]
    out = np.empty((3, count), np.float32)
    for i in range(count):
        out[0, i], out[1, i], out[2, i] = pixels[3 * i], pixels[3 * i + 1], pixels[3 * i + 2]
    return out.reshape(1, 3, image.shape[0], image.shape[1])


def check_provider(provider: str) -> None:
    present = onnxruntime.get_available_providers()
    if _PROVIDERS[provider] not in present:
        others = ", ".join(short for short, name in _PROVIDERS.items() if name in present)
        raise SettingsError(
            f"the provider {provider} needs another build of onnxruntime; this one has {others}"
        )


class Session:
    def __init__(self, path: Path, provider: str) -> None:
        check_provider(provider)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        if not path.is_file():
            raise PosewireError(f"there is no model file {path}")
        self.path = path
        try:
            self._session = onnxruntime.InferenceSession(path, options, [_PROVIDERS[provider]])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise PosewireError(f"{path} is not an ONNX model that can be run: {error}") from None
        if _PROVIDERS[provider] not in self._session.get_providers():  # it fell back on the CPU
            raise PosewireError(f"the provider {provider} did not start; check its drivers")
        first = self._session.get_inputs()[0]
        self._input, self._takes_bytes = first.name, first.type == "tensor(uint8)"
        sides = first.shape[1:3] if self._takes_bytes else first.shape[2:]
        fixed = len(sides) == 2 and all(isinstance(side, int) for side in sides)
        self.input_size: tuple[int, int] | None = (sides[1], sides[0]) if fixed else None
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._outputs, {self._input: batch})

    def on_picture(self, image: np.ndarray) -> list[np.ndarray]:
        """An 8-bit network takes a picture as it is; one in floating point takes its planes."""
        return self(image[None] if self._takes_bytes else planes(image))

    def output_shapes(self, size: tuple[int, int]) -> list[tuple[int, ...]]:
        """Try the model once on an input of this width and height."""
        try:
            outputs = self.on_picture(np.zeros((size[1], size[0], 3), np.uint8))
        except Exception as error:
            reason = " ".join(str(error).split())
            raise PosewireError(
                f"{self.path} takes no input of {size[0]} x {size[1]}: {reason}"
            ) from None
        return [output.shape for output in outputs]


@cache
def session(path: Path, provider: str = "cpu") -> Session:
    """Sessions hold no state, so trackers in one process share them."""
    return Session(path, provider)
