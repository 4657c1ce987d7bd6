"""Accuracy against CPU time, for each effort and each peer, and a plot of it."""

from pathlib import Path

from matplotlib import pyplot

from tools.benchmarks.videos import peer, pose_videos, rounded, scorer, track

PICTURE = Path(__file__).parents[2] / "docs" / "pictures" / "efforts.png"
PEERS = {"movenet": "MoveNet Lightning", "multipose-256": "MoveNet MultiPose 256"}
KINDS = {"single": "One person", "closeup": "Close-ups"}


def efforts(shared: Path, scratch: Path) -> None:
    ours = {effort: {"articulation.effort": effort} for effort in ("fast", "balanced", "best")}
    teacher = shared / "data" / "teacher" / "tinypose_256x192.onnx"
    ours["--model TinyPose"] = {"articulation.model.path": str(teacher)}
    sheet, plots = pyplot.subplots(1, len(KINDS), figsize=(9, 4), layout="constrained")
    for plot, (kind, title) in zip(plots, KINDS.items(), strict=True):
        videos = pose_videos(shared, kind)
        for name in [*ours, *PEERS]:
            results = scratch / kind / name
            spent_ms = (
                track(videos, results, ours[name])
                if name in ours
                else peer(name, shared, results, videos)
            )
            scores = scorer(shared).score_pose(results, videos[0].parent)
            print(f"{kind}, {name}: {rounded(scores)}; {spent_ms:.2f} ms", flush=True)
            marker = "o" if name in ours else "s"
            plot.plot(spent_ms, scores["pck"], marker, label=PEERS.get(name, name))
        plot.set(title=title, xlabel="CPU ms a frame", ylabel="PCK")
        plot.set_xlim(left=0)
        plot.grid(alpha=0.3)
    sheet.legend(*plots[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    sheet.savefig(PICTURE, dpi=100)
