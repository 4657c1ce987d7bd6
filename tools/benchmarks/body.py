"""The 3D body: python -m tools.benchmarks.body mocap|video|pictures SHARED"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from posewire import Tracker
from posewire.condensation.body.bodies import PARTICLES_A_JOINT_PARTICLE
from posewire.condensation.body.filter import BodyModel
from posewire.core import fitted
from posewire.core.poses import Poses
from posewire.core.skeleton import LEFT_BONES, MIDDLE_BONES, RIGHT_BONES
from posewire.settings import Condensation
from tools.benchmarks.videos import pose_videos, read_video, rounded, scorer, stream_name
from tools.body import trials
from tools.body.motions import TEST_SUBJECTS, read_motions
from tools.body.noise import Noise

app = typer.Typer()
DEFAULT_COUNT = PARTICLES_A_JOINT_PARTICLE * Condensation().particles
CLIPS = {"squats": "tfjs_squats_rotation_tag.mp4", "exercise": "tfjs_pose_1.mp4"}
_SIDES = ((LEFT_BONES, "tab:blue"), (RIGHT_BONES, "tab:red"), (MIDDLE_BONES, "0.3"))


def time_bodies(tracker: Tracker) -> list[float]:
    """A list that gains the CPU seconds of each frame's 3D work."""
    bodies = tracker.graph.stages["condensation"].stage.bodies
    spent, step = [], bodies.step

    def timed(*arguments: object) -> None:
        start = time.thread_time()
        step(*arguments)
        spent.append(time.thread_time() - start)

    bodies.step = timed
    return spent


def _tracked(video: Path) -> tuple[list[Poses], float]:
    """Every frame's poses, and the CPU seconds that their bodies took."""
    (frames, fps), tracker = read_video(video), Tracker({"condensation": {"body_3d": True}})
    spent = time_bodies(tracker)
    return [tracker.update(image, index / fps) for index, image in enumerate(frames)], sum(spent)


def _row(name: str, outcome: trials.Outcome) -> None:
    covered = (outcome.errors < trials.SIGMAS * outcome.sigma)[..., 5:].mean()
    print(
        f"{name}: {outcome.error_mm():.1f} mm; knee {outcome.angle_error_deg('knee'):.1f} and "
        f"elbow {outcome.angle_error_deg('elbow'):.1f} degrees; shake {outcome.shake_mm():.0f} mm"
        + (f"; {100 * covered:.1f} % covered" if outcome.sigma.any() else ""),
        flush=True,
    )


@app.command()
def mocap(shared: Path, shots: int = 80) -> None:
    """Error against particles and against 2D noise, on subjects left out of every fit."""
    motions = read_motions(shared / "data" / "mocap" / "cmu_joints.npz").of(TEST_SUBJECTS)
    model, noise = BodyModel.from_arrays(fitted.load("body")), Noise.read()
    film = trials.filmed(motions, noise, shots)
    _row("the regressor, on one frame", trials.run(film, trials.regressed(model)))
    _row("the regressor, with its past", trials.run(film, trials.remembering(model)))
    for count in (1, 4, 16, DEFAULT_COUNT, 256):
        outcome = trials.run(film, trials.filtered(model, count))
        _row(f"{count} particles", outcome)
        if count == DEFAULT_COUNT:
            whole = film.in_view.all((1, 2))
            _row("  wholly in view", outcome.of(whole))
            _row("  partly out of view", outcome.of(~whole))
    for level in (0.5, 0.25):
        quieter = trials.filmed(motions, noise, shots, level)
        _row(f"{level} of the noise", trials.run(quieter, trials.filtered(model, DEFAULT_COUNT)))


@app.command()
def video(shared: Path) -> None:
    """The outside scorer's figures on the clips with 3D labels, and the time a person."""
    videos, spent_s, people = pose_videos(shared, "bodies"), 0.0, 0
    with tempfile.TemporaryDirectory() as results:
        for path in videos:
            stream, own_s = _tracked(path)
            spent_s, people = spent_s + own_s, people + sum(len(poses.people) for poses in stream)
            lines = (json.dumps(poses.to_dict()) + "\n" for poses in stream)
            Path(results, stream_name(path)).write_text("".join(lines), encoding="utf-8")
        print(rounded(scorer(shared).score_pose(Path(results), videos[0].parent)))
    print(f"{1000 * spent_s / people:.2f} ms a person")


@app.command()
def pictures(shared: Path, folder: Path) -> None:
    """The exercise clips from three sides, with each limb's depth and the knees through time."""
    import matplotlib.pyplot as plt

    for name, file in CLIPS.items():
        stream = [poses for poses in _tracked(shared / "data" / "clips" / file)[0] if poses.people]
        people = [next(p for p in poses.people if p.id == poses.primary) for poses in stream]
        times_s = np.array([poses.time_ns / 1e9 for poses in stream])
        joints = np.array([person.joints_3d for person in people])
        sheet, axes = plt.subplots(
            5, figsize=(11, 8.5), height_ratios=(2, 2, 1.2, 1.5, 1.5), layout="constrained"
        )
        views = {"as filmed": (0, 2), "from the side": (1, 2), "from above": (0, 1)}
        for axis, (view, (across, up)) in zip(axes, views.items(), strict=False):
            for place, pose in enumerate(joints[np.linspace(0, len(joints) - 1, 12).astype(int)]):
                for bones, colour in _SIDES:
                    ends = pose[np.array(bones).T]
                    axis.plot(ends[..., across] + 1.05 * place, ends[..., up], color=colour)
            axis.set(ylabel=view, aspect="equal", xticks=[], yticks=[], xlim=(-0.7, 12.2))
        for joint, label, style in ((9, "wrist", "-"), (13, "knee", "--"), (15, "ankle", ":")):
            for side, (_, colour) in enumerate(_SIDES[:2]):
                shown = None if side else label
                axes[3].plot(times_s, joints[:, joint + side, 1], style, color=colour, label=shown)
        for side, (_, colour) in zip(("left", "right"), _SIDES, strict=False):
            knees = [person.angles_deg[f"{side}_knee"] for person in people]
            axes[4].plot(times_s, knees, color=colour, label=side)
        axes[3].set(ylabel="away from the hips, m")
        axes[4].set(ylabel="knee, degrees", xlabel="seconds")
        for axis in axes[3:]:
            axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        sheet.savefig(folder / f"body-{name}.png", dpi=80)


if __name__ == "__main__":
    app()
