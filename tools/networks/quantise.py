"""Turn a run's networks into the 8-bit ones that ship.

python -m tools.networks.quantise RUN OUT parts_full detector
"""

import logging
from pathlib import Path

import numpy as np
import typer

from posewire.networks.session import planes
from tools.networks import corpus as corpora
from tools.networks.eight_bits import quantise, quantise_transformer
from tools.networks.train import TASKS

_SAMPLES = 96


def main(run: Path, out: Path, names: list[str], sets: Path = corpora.SETS) -> None:
    logging.disable(logging.WARNING)
    corpus = corpora.load(sets, run, run, run)
    for name in names:
        source, target = run / f"{name}.onnx", out / f"{name}.onnx"
        if name == "judge":
            quantise_transformer(source, target)
            continue
        sampler = TASKS[name].sampler(corpus, 0)
        samples = [planes(np.ascontiguousarray(sampler().pixels)) for _ in range(_SAMPLES)]
        quantise(source, target, samples)


if __name__ == "__main__":
    typer.run(main)
