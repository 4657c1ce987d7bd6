"""Fit the body priors from labelled poses, and draw the limb prior's mean pose and samples.

    python -m tools.fitting.priors OUT.npz LABELS... [--picture prior.png]

LABELS are COCO keypoint files, or an .npz of `keypoints`, `box_cxcywh` and `image_wh`.
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.articulation import joint_body, limb_body, peaks, region
from posewire.core import fitted
from posewire.core.posture import stature
from posewire.core.skeleton import EARS, HIPS, JOINTS, KNEES, MIRRORED, SHOULDERS
from posewire.networks.crops import crop_window
from posewire.networks.parts import LIGHT_SIZE
from posewire.pictorial.joint_prior import JointPrior
from posewire.pictorial.limb_prior import LimbPrior
from tools.labels import body_box, read_labels

MOST_A_FILE = 12_000
FLIPPED = np.append(MIRRORED, [17, 18])
# Nose, eyes and ears of someone facing the camera, in lengths of the stick from neck to head top.
FACE_FROM_HEAD = np.array([0.45, 0.58 + 0.11j, 0.58 - 0.11j, 0.5 + 0.27j, 0.5 - 0.27j])


def as_complex(points: np.ndarray) -> np.ndarray:
    return np.where(points[..., 2] > 0, points[..., 0] + 1j * points[..., 1], np.nan)


def read_poses(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Complex points (people, 19), NaN where unlabelled, and boxes (people, 4)."""
    if path.suffix == ".npz":
        stored = {
            name: values[:: max(1, len(values) // MOST_A_FILE)]
            for name, values in np.load(path).items()
            if name != "names"
        }
        points = np.pad(stored["keypoints"], ((0, 0), (0, 2), (0, 0))).astype(float)
        boxes = stored["box_cxcywh"].astype(float)
        if boxes.max() <= 1.5:
            points[..., :2] *= stored["image_wh"][:, None]
            boxes *= np.tile(stored["image_wh"], 2)
        boxes[:, :2] -= boxes[:, 2:] / 2
    else:
        labels = [label for label in read_labels(path) if (label.points[:, 2] > 0).sum() >= 6]
        points = np.array([label.points for label in labels])
        boxes = np.array([body_box(label) for label in labels])
    return as_complex(points), boxes


def with_head(points: np.ndarray) -> np.ndarray:
    """COCO has no neck or head top: both lie on the line from the shoulders through the ears."""
    shoulders = points[..., SHOULDERS].mean(-1)
    ears = np.where(np.isnan(points[..., EARS]), points[..., EARS[::-1]], points[..., EARS]).mean(
        -1
    )
    derived = shoulders[..., None] + (ears - shoulders)[..., None] * [0.3, 1.7]
    return np.concatenate(
        [
            points[..., :JOINTS],
            np.where(np.isnan(points[..., JOINTS:]), derived, points[..., JOINTS:]),
        ],
        -1,
    )


def facing_camera(points: np.ndarray) -> np.ndarray:
    """Swap the sides of those seen from behind, since limb likelihoods cannot tell."""
    across = np.nansum(
        [points[..., pair[0]] - points[..., pair[1]] for pair in (SHOULDERS, HIPS)], 0
    )
    down = points[..., HIPS].mean(-1) - points[..., SHOULDERS].mean(-1)
    down = np.where(np.isnan(down), 1j, down)
    return np.where(((down * across.conj()).imag < 0)[..., None], points[..., FLIPPED], points)


def sticks_of(points: np.ndarray) -> np.ndarray:
    return points[..., region.ENDS].mean(-1)


def fit_completion(points: np.ndarray) -> dict[str, np.ndarray]:
    """From standing people whose every joint but the face's is labelled."""
    joints = points[
        np.isfinite(points[:, 5:JOINTS]).all(1) & np.isfinite(points[:, :5]).any(1), :JOINTS
    ]
    joints[:, :5] = np.where(
        np.isnan(joints[:, :5]), np.nanmean(joints[:, :5], 1, keepdims=True), joints[:, :5]
    )
    joints = joints[np.abs(np.angle((joints[:, HIPS] - joints[:, SHOULDERS]).mean(1) / 1j)) < 0.5]
    poses = np.stack([joints.real, joints.imag], -1)
    poses -= poses[:, SHOULDERS].mean(1, keepdims=True)
    poses /= np.array([stature(pose, np.ones(JOINTS, bool)) for pose in poses])[:, None, None]
    poses = poses[(poses[:, KNEES, 1] - poses[:, HIPS, 1]).min(1) > 0.15]
    return {
        "mean": poses.mean(0),
        "covariance": (np.cov(poses[..., 0].T) + np.cov(poses[..., 1].T)) / 2,
    }


def fit(points: np.ndarray, boxes: np.ndarray) -> dict[str, np.ndarray]:
    points, boxes = points[boxes[:, 3] > 0], boxes[boxes[:, 3] > 0]
    points = points - (boxes[:, :2] + boxes[:, 2:] / 2) @ [[1], [1j]]
    points, boxes = np.concatenate([points, -points[:, FLIPPED].conj()]), np.tile(boxes, (2, 1))
    zoom = LIGHT_SIZE / np.array([crop_window(box)[2:] for box in boxes])
    in_crop = (points.real * zoom[:, :1] + 1j * points.imag * zoom[:, 1:])[:, peaks.ORDER]
    sticks = sticks_of(facing_camera(with_head(points))) * (1 / boxes[:, 2:].max(1)[:, None, None])
    has_legs, models = np.isfinite(points[:, KNEES]).any(1), {"completion": fit_completion(points)}
    for framing, chosen in (("full", has_legs), ("upper", ~has_legs)):
        joints, limbs = joint_body.FRAMINGS[framing], limb_body.FRAMINGS[framing]
        whole = sticks[chosen, :limbs][np.isfinite(sticks[chosen, :limbs]).all((1, 2))]
        if len(whole) < 20:  # too few are framed so; the others' upper halves will do
            chosen, whole = slice(None), sticks[np.isfinite(sticks[:, :limbs]).all((1, 2)), :limbs]
        known = np.where(
            np.isnan(in_crop[chosen]).all(0), 1e-3 * np.arange(JOINTS), in_crop[chosen]
        )
        models[f"joints.{framing}"] = JointPrior.fit(known, joint_body.PARENTS[:joints])._asdict()
        models[f"limbs.{framing}"] = LimbPrior.fit(whole, region.PARENTS[:limbs])._asdict()
    return {
        f"{name}.{key}": value for name, model in models.items() for key, value in model.items()
    } | {"face_from_head": FACE_FROM_HEAD}


def draw(prior: LimbPrior) -> np.ndarray:
    """The mean pose, then six samples."""
    canvas = np.full((260, 1260, 3), 255, np.uint8)
    poses = [*prior.sample(1), *prior.sample(6, np.random.default_rng(0))]
    for index, sticks in enumerate(poses):
        for (near, far), kind in zip(
            190 * (sticks - sticks[0].mean()) + complex(90 + 180 * index, 95),
            region.KINDS,
            strict=False,
        ):
            colour = (
                (60, 60, 60) if index == 0 else (200 - 30 * int(kind), 120, 40 + 35 * int(kind))
            )
            cv2.line(
                canvas,
                (round(near.real), round(near.imag)),
                (round(far.real), round(far.imag)),
                colour,
                7,
                cv2.LINE_AA,
            )
    return canvas


def main(out: Path, labels: list[Path], picture: Path | None = None) -> None:
    priors = fit(*map(np.concatenate, zip(*map(read_poses, labels), strict=True)))
    fitted.save(out, priors)
    if picture:
        cv2.imwrite(str(picture), draw(LimbPrior(**fitted.section(priors, "limbs.full"))))


if __name__ == "__main__":
    typer.run(main)
