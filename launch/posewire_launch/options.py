"""The command line's options, each written once, and the settings that they stand for."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from posewire.subscriber import DEFAULT_ENDPOINT

Force = Annotated[bool, typer.Option("--force", help="Replace an output file that exists.")]
Publish = Annotated[
    str | None, typer.Option(metavar="ENDPOINT", help=f"When live, {DEFAULT_ENDPOINT} by default.")
]
Loop = Annotated[bool, typer.Option("--loop", help="Repeat a file.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting. Repeatable.")
]
Seconds = Annotated[
    float | None, typer.Option(metavar="N", min=0.001, help="Stop after N seconds.")
]
Endpoint = Annotated[str, typer.Argument(help="Where `posewire track` publishes.")]
Keys = Annotated[
    str,
    typer.Option(metavar="FOLDER", help="Keys from `posewire keys`, if the publisher has them."),
]

# Every other option is the `run` key of its own name.
SETTING_OF = {
    "effort": "articulation.effort",
    "model": "articulation.model.path",
    "body_3d": "condensation.body_3d",
    "detections": "foreground.detections",
}


def _run_options(
    out: Annotated[
        list[str] | None,
        typer.Option(
            "--out",
            metavar="FILE",
            help=(
                "-, .jsonl, .csv, .txt (MOTChallenge), .openpose, .bvh, .mp4, .png, "
                "osc://HOST:PORT or ros2://. {name} is the source's name. Repeatable."
            ),
        ),
    ] = None,
    force: Force = False,
    effort: Annotated[
        Literal["fast", "balanced", "best"] | None,
        typer.Option(help="Speed against accuracy; balanced by default."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.onnx",
            help="A top-down pose model to locate the joints; or rtmpose-s or rtmpose-m.",
        ),
    ] = None,
    body_3d: Annotated[
        bool, typer.Option("--3d", help="Add each person's joints in 3D, and their angles.")
    ] = False,
    publish: Publish = None,
    live: Annotated[
        bool, typer.Option("--live", help="Play a file at its own rate, as a camera.")
    ] = False,
    loop: Loop = False,
    budget_ms: Annotated[
        float | None,
        typer.Option(
            metavar="N", min=0.01, help="From capture to publication; one frame period by default."
        ),
    ] = None,
    launch: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FILE", help="webcam, robot, overhead, or your own TOML."),
    ] = None,
    assignments: Assignments = None,
    detections: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="MOTChallenge detections, in place of the built-in proposals."
        ),
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    web: Annotated[
        bool, typer.Option("--web", help="Serve the viewer on loopback, in place of the window.")
    ] = False,
    seconds: Seconds = None,
) -> None:
    """Only its parameters matter."""


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of a run to a command, which finds them in its context's `params`."""
    own = inspect.signature(command).parameters

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        command(**{name: given[name] for name in own})

    shared = inspect.signature(_run_options).parameters
    wrapped.__signature__ = inspect.Signature([*own.values(), *shared.values()])  # type: ignore[attr-defined]
    return wrapped
