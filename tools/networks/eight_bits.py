"""An exported network in eight bits."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import (
    CalibrationDataReader,
    CalibrationMethod,
    QuantType,
    quant_pre_process,
    quantize_dynamic,
    quantize_static,
)

from tools.networks.balance import even_out_channels, round_weights
from tools.networks.streamline import streamline

# Steps in the outputs would shake joints and tie peaks.
_PRECISE = "/cells/|/facts/|/facing/|^/Add"


class Samples(CalibrationDataReader):
    def __init__(self, samples: list[np.ndarray]) -> None:
        self._batches = ({"pixels": pixels} for pixels in samples)

    def get_next(self) -> dict | None:
        return next(self._batches, None)


def quantise(source: Path, out: Path, samples: list[np.ndarray]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder) / "folded.onnx"
        quant_pre_process(source, folded, skip_symbolic_shape=True)
        model = onnx.load(folded)
    precise = [node.name for node in model.graph.node if re.search(_PRECISE, node.name)]
    even_out_channels(model, samples)
    round_weights(model, samples, precise)
    quantize_static(
        model,
        out,
        Samples(samples),
        per_channel=True,
        reduce_range=True,  # to the steps that the weights were rounded to
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Gemm"],
        nodes_to_exclude=precise,
        calibrate_method=CalibrationMethod.Percentile,
        extra_options={"CalibPercentile": 99.999},
    )
    streamline(model := onnx.load(out))
    onnx.save(model, out)


def quantise_transformer(source: Path, out: Path) -> None:
    """Its activations have no steady range, so their steps are set anew for each picture."""
    quantize_dynamic(source, out, ["MatMul"], per_channel=True, reduce_range=True)
