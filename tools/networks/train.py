"""Train one of the networks. Run it again to resume; it exports as it goes.

python -m tools.networks.train parts RUN --labels LABELS --images IMAGES --samples 3000000
python -m tools.networks.train detector RUN ... --start-from RUN/parts.pt
python -m tools.networks.train parts RUN ... --refine stream/posewire/models/parts.onnx
"""

import signal
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
import typer
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from tools.networks import corpus as corpora
from tools.networks.depthwise import accelerate
from tools.networks.detector_task import DETECTOR
from tools.networks.judge_task import JUDGE
from tools.networks.part_task import FULL, LIGHT
from tools.networks.restore import restore
from tools.networks.task import Task

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HALF_PRECISION = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
SAVE_EVERY_S = 300
BATCHES_A_STEP = 2  # a larger batch would not fit the processor's cache
TASKS = {"parts": LIGHT, "parts_full": FULL, "detector": DETECTOR, "judge": JUDGE}


def stacked(samples: list) -> tuple:
    columns = zip(*samples, strict=True)
    return type(samples[0])(*(torch.from_numpy(np.stack(column)) for column in columns))


def on_device(batch: tuple) -> tuple:
    pixels, *rest = (each.to(DEVICE).float() for each in batch)
    return type(batch)(pixels.permute(0, 3, 1, 2), *rest)


class Batches(IterableDataset):
    def __init__(self, task: Task, corpus: corpora.Corpus, seed: int) -> None:
        self.task, self.corpus, self.seed = task, corpus, seed

    def __iter__(self) -> Iterator[tuple]:
        worker = get_worker_info()
        sampler = self.task.sampler(self.corpus, self.seed + (worker.id if worker else 0))
        while True:
            yield stacked([sampler() for _ in range(self.task.batch)])


class Optimiser:
    """Muon for the matrices inside the network, which it trains in fewer steps; AdamW for the
    rest."""

    def __init__(self, network: nn.Module, decay: float) -> None:
        trained = {
            name: weight for name, weight in network.named_parameters() if weight.requires_grad
        }
        self.inner = [
            weight
            for name, weight in trained.items()
            if name.startswith(("trunk", "summary")) and weight.ndim > 1 and weight.shape[1] > 1
        ]
        # Muon takes only matrices; these are views of the channels-last kernels.
        self.matrices = [nn.Parameter(self._flat(weight.data)) for weight in self.inner]
        rest = [
            weight for weight in trained.values() if all(weight is not each for each in self.inner)
        ]
        self.parts = [
            torch.optim.Muon(
                self.matrices,
                weight_decay=decay,
                momentum=0.9,
                ns_steps=4,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(rest, weight_decay=0.005, fused=True),
        ]

    @staticmethod
    def _flat(kernel: torch.Tensor) -> torch.Tensor:
        return kernel.movedim(1, -1).flatten(1)

    def step(self, rate: float) -> None:
        for matrix, weight in zip(self.matrices, self.inner, strict=True):
            matrix.grad = self._flat(weight.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def export(task: Task, network: nn.Module, path: Path) -> None:
    width, height = task.size
    axes = {"pixels": {2: "height", 3: "width"}} if task.any_size else None
    example = torch.zeros(1, 3, height, width, device=DEVICE)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            task.exported(network).eval(),
            (example,),
            path,
            dynamo=False,
            opset_version=17,
            input_names=["pixels"],
            output_names=task.outputs,
            dynamic_axes=axes,
        )


def main(
    kind: Literal["parts", "parts_full", "detector", "judge"],
    run: Path,
    labels: Path = typer.Option(help="The folder that the sets' label files are under."),
    images: Path = typer.Option(help="The folder that the sets' images are under."),
    sets: Path = corpora.SETS,
    samples: int = typer.Option(3_000_000, help="In all; the rate falls to zero by then."),
    rate: float = 2e-3,
    decay: float = 0.05,
    start_from: Path | None = typer.Option(None, help="A checkpoint to take the trunk from."),
    refine: Path | None = typer.Option(None, help="An exported network to train further."),
    threads: int = 1,
    workers: int = typer.Option(1, help="Processes that make samples; a GPU needs many."),
) -> None:
    if kind == "judge" and (refine or start_from):
        raise typer.BadParameter("the judge always starts from its backbone")
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    task = TASKS[kind]
    run.mkdir(parents=True, exist_ok=True)
    corpus, checkpoint = (corpora.load(sets, labels, images, run), run / f"{kind}.pt")
    network = task.network(pretrained=not (checkpoint.exists() or start_from or refine)).to(
        DEVICE, memory_format=torch.channels_last
    )
    average = AveragedModel(
        network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True
    ).eval()
    optimiser, seen = Optimiser(network, decay), 0
    stateful = [network, average, *optimiser.parts]
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE)
        seen = saved["seen"]
        for each, state in zip(stateful, saved["states"], strict=True):
            each.load_state_dict(state)
    elif refine:
        sampler = task.sampler(corpus, 0)
        restore(network, refine, on_device(stacked([sampler() for _ in range(256)])).pixels)
    elif start_from:
        weights = torch.load(start_from, DEVICE)["states"][0]
        network.load_state_dict(
            {name: value for name, value in weights.items() if name.startswith("trunk")},
            strict=False,
        )
    if DEVICE.type == "cpu":
        accelerate(network)
    ahead = {"prefetch_factor": 16, "multiprocessing_context": "fork"} if workers else {}
    batches = iter(DataLoader(Batches(task, corpus, seen), None, num_workers=workers, **ahead))
    held_out = task.validation_samples(corpus)
    validation = [stacked(held_out[at : at + 64]) for at in range(0, len(held_out), 64)]

    @torch.compile
    def losses(batch: tuple) -> dict[str, torch.Tensor]:
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HALF_PRECISION):
            outputs = network(batch.pixels)
        return task.losses(outputs, batch)

    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stopping.append(number))
    network.train()
    while seen < samples and not stopping:
        started, history = time.monotonic(), defaultdict(list)
        while seen < samples and not stopping and time.monotonic() < started + SAVE_EVERY_S:
            network.zero_grad()
            for _ in range(BATCHES_A_STEP):
                parts = losses(on_device(next(batches)))
                (sum(parts.values()) / BATCHES_A_STEP).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
            seen += BATCHES_A_STEP * task.batch
            optimiser.step(
                rate * min(seen / (100 * task.batch), 1, max(0.01, (1 - seen / samples) / 0.7))
            )
            if seen // (BATCHES_A_STEP * task.batch) % 4 == 0:
                average.update_parameters(network)
            for name, value in parts.items():
                history[name].append(value.item())
        torch.save(
            {"seen": seen, "states": [each.state_dict() for each in stateful]},
            checkpoint.with_suffix(".part"),
        )
        checkpoint.with_suffix(".part").replace(checkpoint)
        export(task, average.module, run / f"{kind}.onnx")
        with torch.no_grad():
            score = np.average(
                [
                    task.validation_score(average(each.pixels), each)
                    for each in map(on_device, validation)
                ],
                weights=[len(each.pixels) for each in validation],
            )
        means = " ".join(f"{name} {np.mean(values):.3f}" for name, values in history.items())
        print(f"{time.strftime('%X')} {seen} samples: {means}; held out {score:.1f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
