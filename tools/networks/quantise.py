"""Turn a run's networks into the 8-bit ones that ship.

python -m tools.networks.quantise RUN OUT parts_full detector
"""

import logging
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
import typer
from onnxruntime.quantization import (
    CalibrationDataReader,
    CalibrationMethod,
    QuantType,
    quant_pre_process,
    quantize_static,
)

from posewire.networks.session import planes
from tools.networks import corpus as corpora
from tools.networks.balance import even_out_channels, round_weights
from tools.networks.streamline import streamline

# Steps in the outputs would shake joints and tie peaks.
_PRECISE = "/cells/|/facts/|/facing/|^/Add"
_SAMPLES = 96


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


def main(run: Path, out: Path, names: list[str], sets: Path = corpora.SETS) -> None:
    from tools.networks.train import TASKS  # PyTorch, which the rest does without

    logging.disable(logging.WARNING)
    corpus = corpora.load(sets, run, run, run)
    for name in names:
        sampler = TASKS[name].sampler(corpus, 0)
        samples = [planes(np.ascontiguousarray(sampler().pixels)) for _ in range(_SAMPLES)]
        quantise(run / f"{name}.onnx", out / f"{name}.onnx", samples)


if __name__ == "__main__":
    typer.run(main)
