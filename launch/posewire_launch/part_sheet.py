"""A sheet that shows, for one person, each part's likelihood above its marginal."""

from pathlib import Path

import cv2
import numpy as np

from posewire.articulation.joint_body import JointBody
from posewire.articulation.limb_body import LimbBody
from posewire.articulation.peaks import ORDER
from posewire.articulation.reader import Reader
from posewire.articulation.region import LIMB_NAMES, Region
from posewire.core.boxes import clipped
from posewire.core.errors import PosewireError, SettingsError
from posewire.core.messages import Frame
from posewire.core.skeleton import JOINT_NAMES, has_legs
from posewire.networks.crops import cut
from posewire.outputs import check_target
from posewire.outputs.drawing import label
from posewire.settings import Settings
from posewire.sources.files import read_image
from posewire.tracker import Tracker

_TILE_HEIGHT, _COLUMNS = 190, 10


def _tile(crop: np.ndarray, values: np.ndarray, title: str) -> np.ndarray:
    heat = cv2.resize(np.sqrt(values / values.max()).astype(np.float32), crop.shape[1::-1])
    tile = cv2.addWeighted(
        crop, 0.35, cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO), 0.8, 0
    )
    label(tile, title, (0, 0), (235, 235, 235), 0.36)
    return tile


def part_sheet(image: np.ndarray, settings: Settings) -> np.ndarray:
    tracker, own = Tracker(settings), settings.articulation
    poses = tracker.update(image, 0)
    if not poses.people:
        raise PosewireError("there is nobody in the picture")
    box = clipped(
        next(person.box for person in poses.people if person.id == poses.primary), poses.size
    )
    reading = Reader(own).read(Frame(0, 0, image), box, 0, "full", fixed=False)
    if own.on_joints:
        joints, window = (
            JointBody(own.priors).estimate(reading.joints, reading.visibility, own.coarseness),
            reading.joints.window,
        )
        parts = [
            (JOINT_NAMES[joint].replace("_", " "), reading.joints.chances[joint], marginal)
            for joint, marginal in zip(ORDER, joints.marginals, strict=False)
        ]
    else:
        body = LimbBody(own.weights, own.priors)
        region = Region(
            0,
            image,
            box,
            body.grid(box, own.coarseness, legs=has_legs(reading.visibility)),
            True,
            reading,
            tracker.graph.last["proposals"][0].probability,
        )
        limbs, window = body.estimate(region), region.window
        parts = list(
            zip(
                LIMB_NAMES,
                np.exp(-limbs.costs).sum((1, 2)),
                limbs.posterior.marginals.sum((1, 2)),
                strict=False,
            )
        )
    quarters = reading.joints.quarters
    aspect = window[2 + quarters % 2] / window[3 - quarters % 2]
    crop = cut(image, window, (round(_TILE_HEIGHT * aspect), _TILE_HEIGHT), quarters)
    columns = [
        np.vstack([_tile(crop, likelihood, name), _tile(crop, marginal, "marginal")])
        for name, likelihood, marginal in parts
    ]
    columns += [np.zeros_like(columns[0])] * (
        -len(columns) % _COLUMNS if len(columns) > _COLUMNS else 0
    )
    return np.vstack(
        [np.hstack(columns[start : start + _COLUMNS]) for start in range(0, len(columns), _COLUMNS)]
    )


def write_part_sheet(picture: Path, out: Path, settings: Settings, *, force: bool) -> None:
    if out.suffix.lower() not in (".png", ".jpg"):
        raise SettingsError(f"the sheet must end in .png or .jpg; {out} does not")
    check_target(str(out), [str(picture)], force=force)
    out.write_bytes(
        cv2.imencode(out.suffix, part_sheet(read_image(picture), settings))[1].tobytes()
    )
