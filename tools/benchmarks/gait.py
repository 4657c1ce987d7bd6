"""The model of walking, on rendered walkers whom it was not trained on, and on real video.

python -m tools.benchmarks.gait MOCAP [VIDEO...]
"""

from pathlib import Path

import cv2
import numpy as np
import typer
from scipy.spatial.transform import Rotation

from posewire import Tracker
from posewire.condensation.body.bones import STANDARD_M, TO_BONES, joints_of, unit
from posewire.condensation.body.camera import usual_calibration
from posewire.condensation.body.filter import BodyFilter, BodyModel
from posewire.condensation.body.gait import STEP_S, GaitModel
from posewire.condensation.body.sight import sight_of_person
from posewire.core import fitted
from posewire.core.skeleton import HIPS
from posewire.demo import figure
from posewire.demo.motion import turned
from posewire.demo.world import Scene
from tools.benchmarks.body import DEFAULT_COUNT, time_bodies
from tools.benchmarks.videos import read_video
from tools.fitting.strides import HELD_OUT_SUBJECTS, in_body_frame, is_gait
from tools.mocap import Trial, read_trials

SCENE = Scene(size=(640, 360), camera_height_m=1.7, tilt_deg=6, sway_m=0.6, pan_deg=5, zoom=1.3)
SETTLE_S = 0.5


def _degrees_apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs((first - second + 180) % 360 - 180)


def _shape_error_m(found: np.ndarray, truth: np.ndarray) -> float:
    """With both on the standard body's bones, and turned to match."""
    found, truth = (
        joints_of(STANDARD_M[:, None] * unit(TO_BONES @ each))[5:] for each in (found, truth)
    )
    return np.linalg.norm(
        Rotation.align_vectors(truth, found)[0].apply(found) - truth, axis=1
    ).mean()


def rendered_errors(
    trial: Trial, heading: float, model: GaitModel, rng: np.random.Generator
) -> list[list]:
    """Rows of errors: of the gait's pose, of two mean poses, of two bodies, and of heading."""
    headings, every = in_body_frame(trial)[1], round(trial.rate_hz * STEP_S)
    joints = trial.joints[::every][:75]
    turn = heading - headings[len(joints) * every // 2]
    joints = turned(joints - joints[len(joints) // 2, HIPS].mean(0) * [1, 1, 0], turn) + np.array(
        [0, 7.5, 0.08 - joints[..., 2].min()]
    )
    tracker = Tracker({"condensation": {"dynamics": "gait", "body_3d": True}})
    unaided = BodyFilter(BodyModel.from_arrays(fitted.load("body")), DEFAULT_COUNT, rng)
    outfit, rows = figure.Outfit.random(rng), []
    for index, pose in enumerate(joints):
        now = index * STEP_S
        image, polygons = SCENE.empty(now), figure.outlines(pose, outfit, SCENE.projection(now))
        figure.paint(image, polygons)
        people = tracker.update(
            cv2.add(image, rng.integers(0, 12, image.shape, np.uint8)), now
        ).people
        gait = people[0].gait if people else None
        # Gait is relative to the line of sight, which differs from the world's by the walker's
        # bearing.
        hips = pose[HIPS].mean(0)
        bearing = np.arctan2(hips[0] - SCENE.sway_m * np.sin(0.7 * now), hips[1])
        truth, true_heading = turned(pose - hips, bearing), headings[index * every] + turn + bearing
        mean_pose = turned(model.pose.offset[:51].reshape(17, 3), true_heading)
        bodies = [np.nan, np.nan]
        if people:
            sight = sight_of_person(people[0], usual_calibration(SCENE.size), SCENE.size)
            without = unaided.step(now, sight, DEFAULT_COUNT).joints
            bodies = [_shape_error_m(each, truth) for each in (people[0].joints_3d, without)]
        if now >= SETTLE_S:
            guesses = (
                gait.joints_3d if gait else np.nan,
                mean_pose,
                turned(mean_pose, -true_heading),
            )
            errors = [np.linalg.norm(each - truth, axis=1)[5:].mean() for each in guesses]
            off = _degrees_apart(gait.heading_deg, np.degrees(true_heading)) if gait else np.nan
            rows.append([*errors, *bodies, off])
    return rows


def on_rendered_walkers(mocap: Path) -> None:
    model, rng = GaitModel.from_arrays(fitted.load("gait")), np.random.default_rng(0)
    trials = [
        trial
        for trial in read_trials(mocap)
        if is_gait(trial) and trial.subject in HELD_OUT_SUBJECTS
    ]
    results = [
        rendered_errors(trial, 2.4 * index, model, rng) for index, trial in enumerate(2 * trials)
    ]
    rows = np.concatenate(results)
    ours, oriented, plain, aided, unaided, _ = 1000 * np.nanmean(rows, 0)
    print(
        f"rendered: a gait in {100 * np.isfinite(rows[:, 0]).mean():.0f} % of frames; "
        f"joint error {ours:.0f} mm; "
        f"mean pose {plain:.0f} mm, or {oriented:.0f} mm told the heading; "
        f"median heading error {np.nanmedian(rows[:, -1]):.0f} degrees; "
        f"the 3D body's shape {aided:.0f} mm with this prior, and {unaided:.0f} mm without"
    )


def on_video(path: Path) -> None:
    """A walker is unoccluded, and crossed half their height in the second round this frame."""
    frames, fps = read_video(path)
    tracker, stream = Tracker({"condensation": {"dynamics": "gait"}}), []
    spent = time_bodies(tracker)
    for index, image in enumerate(frames):
        stream.append({person.id: person for person in tracker.update(image, index / fps).people})
    reach, carried, agreement = round(fps / 2), [], []
    for before, now, after in zip(stream, stream[reach:], stream[2 * reach :], strict=False):
        for person in (now[who] for who in now.keys() & before.keys() & after.keys()):
            travel = (after[person.id].box - before[person.id].box) @ [1, 0, 0.5, 0] / person.box[3]
            if abs(travel) > 0.4 and person.state[13:].count("seen") == 4:
                carried.append(person.gait is not None)
                agreement += (
                    [np.cos(np.radians(person.gait.heading_deg)) * travel > 0]
                    if person.gait
                    else []
                )
    each_ms = 1000 * sum(spent) / sum(map(len, stream))
    print(
        f"{path.parent.name}: {100 * np.mean(carried):.0f} % of walkers carry a gait; "
        f"{100 * np.mean(agreement):.0f} % head the way they go; {each_ms:.2f} ms a person"
    )


def main(mocap: Path, videos: list[Path] = typer.Argument(None)) -> None:
    on_rendered_walkers(mocap)
    for video in videos or []:
        on_video(video)


if __name__ == "__main__":
    typer.run(main)
