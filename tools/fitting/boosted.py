"""Train the boosted limb detectors: python -m tools.fitting.boosted OUT.npz IMAGES LABELS...

LightGBM fits stumps for each kind of limb; then it fits again, with the first fit's mistakes added.
"""

from pathlib import Path

import cv2
import lightgbm
import numpy as np
import typer

from posewire.articulation.likelihoods import boosted
from posewire.articulation.limb_body import LimbBody
from posewire.articulation.region import KINDS, Region
from posewire.core import fitted
from posewire.core.skeleton import HIPS
from tools.fitting.priors import FLIPPED, as_complex, sticks_of, with_head
from tools.labels import body_box, image_files, read_labels
from tools.networks import augment

MOST_A_FILE = 2500
STUMPS = 400
FLOOR_LOG_ODDS = -7.0  # the score at which the margin is zero
VOTE_UNITS = 250  # in one nat, so that any sum of votes fits 16 bits
Example = tuple[Region, np.ndarray, np.ndarray]  # with its descriptors and its true sticks


def _as_a_camera_sees(
    image: np.ndarray, box: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> Example:
    """Smaller, blurred and recoloured, in a box that is a little off."""
    zoom = min(1.0, augment.log_uniform(rng, 80, 200) / box[2:].max())
    left, top = np.maximum(box[:2] - 0.3 * box[2:].max(), 0).astype(int)
    reach = int(1.6 * box[2:].max())
    image = image[top : top + reach, left : left + reach]
    box, points = box - (left, top, 0, 0), points - complex(left, top)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    image = augment.degraded(augment.recoloured(image, rng), rng, coarsest=0.5)
    box = zoom * (box + rng.normal(0, 0.025, 4) * np.tile(box[2:], 2))
    region = Region(0, image, box, LimbBody({}).grid(box, 0))
    sticks = (sticks_of(zoom * points) - region.origin) / region.unit
    return region, boosted.descriptors(region.pixels), sticks


def read_examples(images: Path, labels: list[Path], rng: np.random.Generator) -> list[Example]:
    """Each upright person whose limbs are all labelled, and their mirror image."""
    examples = []
    for path in labels:
        files = image_files(images, path.parent)  # those beside the labels come first
        whole = [
            (label, points)
            for label in read_labels(path)
            if np.isfinite(sticks_of(points := with_head(as_complex(label.points)))).all()
            and points[18].imag < points[HIPS].imag.min()
        ]
        for label, points in whole[:: -(-len(whole) // MOST_A_FILE)]:
            image, box = cv2.imread(str(files[label.file_name])), body_box(label)
            last = image.shape[1] - 1
            mirrored = np.array([last - box[0] - box[2], *box[1:]]), last - points[FLIPPED].conj()
            examples.append(_as_a_camera_sees(image, box, points, rng))
            examples.append(_as_a_camera_sees(cv2.flip(image, 1), *mirrored, rng))
    return examples


def features_at(example: Example, kind: int, labels: np.ndarray) -> np.ndarray:
    """`labels` are rows of scale, angle, y and x."""
    region, channels, _ = example
    found = boosted.places(
        boosted.FEATURES,
        region.lengths_px[kind][labels[:, 0]],
        region.widths_px[kind],
        region.grid.angles[labels[:, 1]],
    )
    stride = region.size[0] // region.grid.shape[1] // boosted.STEP_PX
    cells = found[..., 1:] + stride * labels[:, None, 2:] + boosted.PADDING + stride // 2
    return channels[found[..., 0], cells[..., 0], cells[..., 1]]


def misfits(example: Example, kind: int) -> np.ndarray:
    """(limbs of this kind, scales, angles, height, width): each label's error, in the limb's
    lengths."""
    (region, _, sticks), limbs = example, np.flatnonzero(kind == KINDS)
    middles, along = sticks[limbs].mean(1), sticks[limbs, 1] - sticks[limbs, 0]
    shift = np.abs(region.grid.centres - middles[:, None, None]).astype(np.float32)
    turn = np.abs(region.grid.along[limbs] - along[:, None, None]).astype(np.float32) / 2
    return (shift[:, None, None] + turn[..., None, None]) / np.float32(
        region.grid.prior.lengths[limbs[0], 1]
    )


def fit_stumps(positives: np.ndarray, negatives: np.ndarray, rounds: int) -> dict[str, np.ndarray]:
    truth = np.arange(len(positives) + len(negatives)) < len(positives)
    options = {
        "objective": "binary",
        "num_leaves": 2,
        "learning_rate": 0.4,
        "max_bin": 31,
        "feature_fraction": 0.25,
        "num_threads": 1,
        "verbose": -1,
        "boost_from_average": False,
    }
    model = lightgbm.train(
        options,
        lightgbm.Dataset(np.concatenate([positives, negatives]).astype(np.float32), truth),
        rounds,
    )
    stumps = [tree["tree_structure"] for tree in model.dump_model()["tree_info"]]
    low, high = (
        np.array([stump[side]["leaf_value"] for stump in stumps])
        for side in ("left_child", "right_child")
    )
    return {
        "features": np.array([stump["split_feature"] for stump in stumps]),
        "thresholds": np.array([stump["threshold"] for stump in stumps]).astype(np.uint8),
        "votes": np.rint(VOTE_UNITS * (high - low)).astype(np.int16),
        "bias": np.float32(VOTE_UNITS * (low.sum() - FLOOR_LOG_ODDS)),
    }


def fit_kind(examples: list[Example], kind: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    def rows(example: Example, flat: np.ndarray) -> np.ndarray:
        return features_at(
            example, kind, np.column_stack(np.unravel_index(flat, example[0].grid.tree.shape))
        )

    positives, negatives = [], []
    for example in examples:
        errors = misfits(example, kind)
        errors = errors.reshape(len(errors), -1)
        positives.append(rows(example, errors.argmin(1)[errors.min(1) < 0.35]))
        drawn = rng.integers(errors.shape[1], size=4)
        negatives.append(rows(example, drawn[errors[:, drawn].min(0) > 0.5]))
    first = fit_stumps(np.concatenate(positives), np.concatenate(negatives), STUMPS // 4)
    for example in examples[::3]:
        scores = np.where(
            misfits(example, kind).min(0) > 0.6,
            boosted.scores(example[1], example[0], kind, first),
            -(2**15),
        ).ravel()
        negatives.append(rows(example, rng.choice(np.argpartition(scores, -600)[-600:], 10)))
    return fit_stumps(np.concatenate(positives), np.concatenate(negatives), STUMPS)


def main(out: Path, images: Path, labels: list[Path]) -> None:
    cv2.setNumThreads(0)
    rng = np.random.default_rng(0)
    examples = read_examples(images, labels, rng)
    fitted.save(
        out,
        {
            f"{kind}.{name}": values
            for kind in range(KINDS.max() + 1)
            for name, values in fit_kind(examples, kind, rng).items()
        },
    )
    print(f"fitted on {len(examples) // 2} people")


if __name__ == "__main__":
    typer.run(main)
