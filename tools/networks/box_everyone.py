"""Box the people whom a set left unlabelled, with facebook/detr-resnet-50 (needs `transformers`).

    python -m tools.networks.box_everyone RUN SET --labels LABELS [--matching PATTERN]

The rest of those pictures then serves as negatives: pets, furniture and vehicles beside people.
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

PERSON, LEAST_SCORE, LONGER_SIDE_PX = 1, 0.6, 416
MEAN, STD = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])


@torch.inference_mode()
def people_in(model: DetrForObjectDetection, image: np.ndarray) -> list[list[float]]:
    zoom = LONGER_SIDE_PX / max(image.shape)
    pixels = torch.tensor((cv2.resize(image, None, fx=zoom, fy=zoom)[..., ::-1] - MEAN) / STD)
    found = model(pixels[None].permute(0, 3, 1, 2).to(DEVICE, model.dtype))
    boxes = (
        found.pred_boxes[0, found.logits[0].softmax(1)[:, PERSON] > LEAST_SCORE]
        .float()
        .cpu()
        .numpy()
    )
    return (
        np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        * (image.shape[1::-1] * 2)
    ).tolist()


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
        index: people_in(model, picture.image)
        for index, (file, picture) in pictures
        if re.search(matching, file)
    }
    (run / f"{name}{corpora.MODEL_BOXES}").write_text(json.dumps(boxed), encoding="utf-8")
    (run / corpora.MISTAKES).unlink(missing_ok=True)  # it counts the pictures as they were
    print(f"{sum(map(len, boxed.values()))} people in {len(boxed)} pictures")


if __name__ == "__main__":
    typer.run(main)
