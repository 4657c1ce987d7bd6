"""Turn a run's two networks into the 8-bit ones that ship: python -m tools.networks.quantise
RUN OUT"""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import typer
from onnx.numpy_helper import from_array, to_array
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quant_pre_process,
    quantize_static,
)

from posewire.networks.session import planes
from tools.networks import corpus as corpora
from tools.networks.detector_samples import DetectorSampler
from tools.networks.part_samples import PartSampler


class Samples(CalibrationDataReader):
    def __init__(self, sampler: PartSampler | DetectorSampler, count: int) -> None:
        self._batches = (
            {"pixels": planes(np.ascontiguousarray(sampler().pixels))} for _ in range(count)
        )

    def get_next(self) -> dict | None:
        return next(self._batches, None)


def pad_to_four_channels(path: Path) -> None:
    """onnxruntime's fast eight-bit convolution needs its input channels in fours."""
    graph = (model := onnx.load(path)).graph
    position, stem = next((i, node) for i, node in enumerate(graph.node) if node.op_type == "Conv")
    kernel = next(each for each in graph.initializer if each.name == stem.input[1])
    padding = np.array([[0, 0], [0, 1], [0, 0], [0, 0]])
    kernel.CopyFrom(from_array(np.pad(to_array(kernel), padding), kernel.name))
    graph.initializer.append(from_array(padding.T.ravel(), "padding"))
    graph.node.insert(
        position, onnx.helper.make_node("Pad", [stem.input[0], "padding"], ["padded"])
    )
    graph.node[position + 1].input[0] = "padded"
    del graph.value_info[:]
    onnx.save(model, path)


def main(run: Path, out: Path, sets: Path = corpora.SETS) -> None:
    logging.disable(logging.WARNING)
    corpus = corpora.load(sets, run, run, run)
    for name, sampler in (("parts", PartSampler), ("detector", DetectorSampler)):
        with tempfile.TemporaryDirectory() as folder:
            folded = Path(folder) / "folded.onnx"
            quant_pre_process(run / f"{name}.onnx", folded, skip_symbolic_shape=True)
            pad_to_four_channels(folded)
            quantize_static(
                folded,
                out / f"{name}.onnx",
                Samples(sampler(corpus, 0), 96),
                per_channel=True,
                # Seven-bit weights: eight would overflow on processors without VNNI.
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Gemm"],
                # The outputs keep their precision: steps in them would shake joints and tie peaks.
                nodes_to_exclude=["/network/cells/Conv", "/network/facts/Gemm", "/Add"],
                extra_options={"CalibMovingAverage": True},
            )


if __name__ == "__main__":
    typer.run(main)
