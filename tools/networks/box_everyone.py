"""Box a set's animals, and the people whom it left out, with facebook/detr-resnet-50.

    python -m tools.networks.box_everyone RUN SET --labels LABELS [--matching PATTERN]

The rest of those pictures then serves as negatives, the animals above all. It needs `transformers`.
Run `mine` afterwards.
"""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from transformers import DetrForObjectDetection

from tools.labels import is_held_out, read_labels
from tools.networks import corpus as corpora
from tools.networks.train import DEVICE, HALF_PRECISION

CLASSES = {"people": [1], "animals": [*range(16, 26), 88]}  # COCO's; the last is the teddy bear
LEAST_SCORE, LONGER_SIDE_PX = 0.6, 416
MEAN, STD = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])


@torch.inference_mode()
def boxes_in(model: DetrForObjectDetection, image: np.ndarray) -> dict[str, list[list[float]]]:
    zoom = LONGER_SIDE_PX / max(image.shape)
    pixels = torch.tensor((cv2.resize(image, None, fx=zoom, fy=zoom)[..., ::-1] - MEAN) / STD)
    found = model(pixels[None].permute(0, 3, 1, 2).to(DEVICE, model.dtype))
    centres, extents = np.hsplit(found.pred_boxes[0].float().cpu().numpy(), 2)
    corners = np.hstack([centres - extents / 2, centres + extents / 2]) * (image.shape[1::-1] * 2)
    scores = found.logits[0].softmax(1).float().cpu().numpy()
    return {
        kind: corners[scores[:, classes].sum(1) > LEAST_SCORE].tolist()
        for kind, classes in CLASSES.items()
    }


def main(
    run: Path,
    name: str,
    labels: Path = typer.Option(help="The set's label file."),
    matching: str = typer.Option("", help="Only file names that match."),
    sets: Path = corpora.SETS,
) -> None:
    model = (
        DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
        .eval()
        .to(
            DEVICE,
            torch.bfloat16 if HALF_PRECISION else torch.float32,
            memory_format=torch.channels_last,
        )
    )
    files = dict.fromkeys(
        label.file_name for label in read_labels(labels) if not is_held_out(label.file_name)
    )
    pictures = enumerate(
        zip(files, corpora.load(sets, run, run, run).sources[name].pictures, strict=True)
    )
    boxed = {
        index: boxes_in(model, picture.image())
        for index, (file, picture) in pictures
        if re.search(matching, file)
    }
    (run / f"{name}{corpora.MODEL_BOXES}").write_text(json.dumps(boxed), encoding="utf-8")
    (run / corpora.MISTAKES).unlink(missing_ok=True)  # it counts the pictures as they were
    for kind in CLASSES:
        print(f"{sum(len(each[kind]) for each in boxed.values())} {kind} in {len(boxed)} pictures")


if __name__ == "__main__":
    typer.run(main)
