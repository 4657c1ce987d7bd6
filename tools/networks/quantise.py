"""Turn a run's networks into the 8-bit ones that ship.

python -m tools.networks.quantise RUN OUT parts_full detector
"""

import logging
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
from tools.networks.train import TASKS

# The stem loses most by rounding. Steps in the outputs would shake joints and tie peaks.
_PRECISE = "/stem/|/cells/|/facts/|/facing/|^/Add"


class Samples(CalibrationDataReader):
    def __init__(self, sampler: Callable[[], Any], count: int) -> None:
        self._batches = (
            {"pixels": planes(np.ascontiguousarray(sampler().pixels))} for _ in range(count)
        )

    def get_next(self) -> dict | None:
        return next(self._batches, None)


def main(run: Path, out: Path, names: list[str], sets: Path = corpora.SETS) -> None:
    logging.disable(logging.WARNING)
    corpus = corpora.load(sets, run, run, run)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            folded = Path(folder) / "folded.onnx"
            quant_pre_process(run / f"{name}.onnx", folded, skip_symbolic_shape=True)
            nodes = [node.name for node in onnx.load(folded).graph.node]
            quantize_static(
                folded,
                out / f"{name}.onnx",
                Samples(TASKS[name].sampler(corpus, 0), 96),
                per_channel=True,
                # Seven-bit weights: eight would overflow on processors without VNNI.
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Gemm"],
                nodes_to_exclude=[node for node in nodes if re.search(_PRECISE, node)],
                calibrate_method=CalibrationMethod.Percentile,
                extra_options={"CalibPercentile": 99.999},
            )


if __name__ == "__main__":
    typer.run(main)
