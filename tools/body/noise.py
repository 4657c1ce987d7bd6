"""Measure the errors of the 2D joints: python -m tools.body.noise OUT.npz IMAGES LABELS...

It runs the whole tracker on the labelled stills that training holds out, at several sizes.
"""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer

from posewire import Tracker
from posewire.condensation.body.sight import UNKNOWN, usable_sigma
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.poses import Person
from posewire.core.skeleton import JOINTS, KNEES, MIRRORED
from tools.labels import Label, body_box, image_files, is_held_out, read_labels

MEASURED = Path(__file__).with_name("noise.npz")
# Left and right as they should be, wrong in the legs, and wrong all over.
ORDERS = np.array([range(JOINTS), [*range(KNEES[0]), *MIRRORED[KNEES[0] :]], MIRRORED])
_HEIGHTS_PX = (90, 160, 280)
_SWAP_GAIN = 0.8  # a swap must explain this much better, since noise alone can favour one
_APART = 0.04  # in sizes
_SOMEONE_ELSE = 0.2  # a median error above this, in sizes


class Noise(NamedTuple):
    """A row for each person, so that joints which go wrong together still do."""

    sigma: np.ndarray  # (n, 17) in the longer side of the box round the joints; inf if unusable
    errors: np.ndarray  # (n, 17) as x + iy, in sigmas, once a swap is undone
    order: np.ndarray  # (n,) into ORDERS
    on_twin: np.ndarray  # (n, 17): put where the other side's joint is; its error is from there

    @classmethod
    def read(cls, path: Path = MEASURED) -> "Noise":
        with np.load(path) as arrays:
            return cls(*(arrays[name] for name in cls._fields))


def _tracked(label: Label, path: Path, height_px: int) -> tuple[list[Person], np.ndarray]:
    """Who is found in the label's neighbourhood, and the true joints there, as x + iy."""
    box = body_box(label)
    size = longer_side(box)
    left, top = np.maximum(0, box[:2] - 0.3 * size).astype(int)
    right, bottom = (box[:2] + box[2:] + 0.3 * size).astype(int)
    zoom, image = min(1.0, height_px / size), cv2.imread(str(path))[top:bottom, left:right]
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    truth = zoom * (label.points[:JOINTS, :2] - (left, top) + 0.5) - 0.5
    return Tracker().update(image, 0).people, truth @ [1, 1j]


def _row(person: Person, truth: np.ndarray, known: np.ndarray) -> tuple[float, tuple]:
    """How far this person is from the truth, and their row of a Noise."""
    size = max(np.ptp(truth[known].real), np.ptp(truth[known].imag))
    errors = ((person.joints[:, :2] @ [1, 1j])[ORDERS] - truth) / size
    costs = np.minimum(np.abs(errors[:, known]), _SOMEONE_ELSE).mean(1)
    order = int((costs * [_SWAP_GAIN, 1, 1]).argmin())
    sigma = usable_sigma(person)[ORDERS[order]]
    sigma = np.where(sigma < UNKNOWN, sigma / size, np.inf)
    own, from_twin = errors[order], errors[order] + (truth - truth[MIRRORED]) / size
    on_twin = known & known[MIRRORED] & (np.abs(own) > 2 * np.abs(from_twin) + _APART)
    scaled = np.where(known & np.isfinite(sigma), np.where(on_twin, from_twin, own) / sigma, np.nan)
    return float(np.median(np.abs(own[known]))), (sigma, scaled, order, on_twin)


def main(out: Path, images: Path, labels: list[Path]) -> None:
    files, rows = image_files(images), []
    chosen = [
        label
        for path in labels
        for label in read_labels(path)
        if is_held_out(label.file_name)
        and np.count_nonzero(label.points[5:JOINTS, 2]) >= 11
        and longer_side(body_box(label)) >= _HEIGHTS_PX[0]
    ]
    looks = list(product(chosen, _HEIGHTS_PX))
    for label, height_px in looks:
        people, truth = _tracked(label, files[label.file_name], height_px)
        found = [_row(person, truth, label.points[:JOINTS, 2] > 0) for person in people]
        distance, row = min(found, key=lambda each: each[0], default=(np.inf, ()))
        if distance < _SOMEONE_ELSE:
            rows.append(row)
    sigma, errors, order, on_twin = map(np.array, zip(*rows, strict=True))
    typical = np.nanmedian((np.abs(errors) * np.where(np.isinf(sigma), np.nan, sigma))[:, 5:])
    rng = np.random.default_rng(0)
    for column in errors.T:  # an unlabelled joint borrows someone else's error
        missing = np.isnan(column)
        column[missing] = rng.choice(column[~missing], missing.sum())
    noise = Noise(
        sigma.astype(np.float32), errors.astype(np.complex64), order.astype(np.int8), on_twin
    )
    fitted.save(out, noise._asdict())
    print(
        f"{len(rows)} of {len(looks)} found; the median limb joint is {typical:.1%} of their "
        f"size off; legs swapped in {np.mean(order == 1):.1%}, all in {np.mean(order == 2):.1%}; "
        f"{on_twin[:, 5:].mean():.1%} of limb joints on their twin"
    )


if __name__ == "__main__":
    typer.run(main)
