"""The `posewire` command. What is slow to import is imported only by the command that needs it."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from setproctitle import setproctitle

from posewire.errors import PosewireError, SettingsError
from posewire.secrets import without_secrets
from posewire.subscriber import DEFAULT_ENDPOINT
from posewire_launch import terminal

app = typer.Typer(
    help="Real-time multi-person pose tracking.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

SourceArgument = Annotated[
    str | None,
    typer.Argument(
        help="Camera index, video, image, image folder, URL or bag.", show_default=False
    ),
]
Out = Annotated[
    list[str] | None,
    typer.Option(
        "--out",
        metavar="FILE",
        help="-, .jsonl, .csv, .txt (MOTChallenge), .openpose, .mp4, .png or osc://HOST:PORT. Repeatable.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace an output file that exists.")]
Publish = Annotated[
    str | None, typer.Option(metavar="ENDPOINT", help=f"When live, {DEFAULT_ENDPOINT} by default.")
]
Live = Annotated[bool, typer.Option("--live", help="Play a file at its own rate, as a camera.")]
Loop = Annotated[bool, typer.Option("--loop", help="Repeat a file.")]
Budget = Annotated[
    float | None,
    typer.Option(
        metavar="N", min=0.01, help="From capture to publication; one frame period by default."
    ),
]
LaunchFile = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="webcam, robot, overhead, or your own TOML."),
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting. Repeatable.")
]
Detections = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="MOTChallenge detections, in place of the built-in proposals."
    ),
]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
Web = Annotated[
    bool, typer.Option("--web", help="Serve the viewer on loopback, in place of the window.")
]
Seconds = Annotated[
    float | None, typer.Option(metavar="N", min=0.001, help="Stop after N seconds.")
]
Endpoint = Annotated[str, typer.Argument(help="Where `posewire track` publishes.")]
Keys = Annotated[
    str,
    typer.Option(metavar="FOLDER", help="Keys from `posewire keys`, if the publisher has them."),
]


def _cameras(
    launch: str | None, assignments: list[str] | None, detections: str | None = None, **options: Any
) -> list:
    from posewire_launch.launchfile import load

    given = {f"run.{key}": value for key, value in options.items() if value}
    return load(
        launch,
        assignments or [],
        given | ({"foreground.detections": detections} if detections else {}),
    )


def _run(context: typer.Context, cameras: list, nodes: tuple[str, ...] | None = None) -> None:
    from posewire_launch.running import run

    run(cameras, context.obj, nodes)


@app.command()
def track(
    context: typer.Context, source: SourceArgument = None, out: Out = None, force: Force = False, publish: Publish = None,
    live: Live = False, loop: Loop = False, budget_ms: Budget = None, launch: LaunchFile = None, assignments: Assignments = None,
    detections: Detections = None, headless: Headless = False, web: Web = False, seconds: Seconds = None,
) -> None:  # fmt: skip
    """Track the people in a camera, a stream or a file."""
    options = {
        "out": out,
        "force": force,
        "publish": publish,
        "live": live,
        "loop": loop,
        "budget_ms": budget_ms,
        "headless": headless,
        "web": web,
        "seconds": seconds,
    }
    _run(context, _cameras(launch, assignments, detections, source=source, **options))


@app.command()
def demo(
    context: typer.Context, out: Out = None, force: Force = False, publish: Publish = None,
    live: Live = False, loop: Loop = False, budget_ms: Budget = None, launch: LaunchFile = None, assignments: Assignments = None,
    detections: Detections = None, headless: Headless = False, web: Web = False, seconds: Seconds = None,
) -> None:  # fmt: skip
    """Track a built-in scene, live. Unwatched, it lasts 20 seconds."""
    from posewire_nodes.window import has_display

    endless = loop or web or bool(seconds) or (has_display() and not headless)
    live = live or not any(
        each.replace(" ", "") == "association.method=flow" for each in assignments or []
    )
    track(
        context,
        "demo://",
        out,
        force,
        publish,
        live,
        endless and live,
        budget_ms,
        launch,
        assignments,
        detections,
        headless,
        web,
        seconds,
    )


@app.command()
def node(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(help="capture, foreground, association, articulation or condensation.")],
    source: Annotated[str | None, typer.Option(help="For capture.")] = None, out: Out = None, force: Force = False, publish: Publish = None,
    live: Live = False, loop: Loop = False, budget_ms: Budget = None, launch: LaunchFile = None, assignments: Assignments = None,
    headless: Headless = False, seconds: Seconds = None,
) -> None:  # fmt: skip
    """Start some of the five nodes. They wait for the others, here or at bus.hosts."""
    from posewire.bus.topics import NODES

    if unknown := set(names) - set(NODES):
        raise SettingsError(f"a node must be one of {', '.join(NODES)}, not {unknown.pop()!r}")
    options = {
        "out": out,
        "force": force,
        "publish": publish,
        "live": live,
        "loop": loop,
        "budget_ms": budget_ms,
        "headless": headless,
        "seconds": seconds,
    }
    _run(
        context,
        _cameras(launch, assignments, source=source, **options),
        tuple(name for name in NODES if name in names),
    )


@app.command()
def fleet(
    context: typer.Context,
    launch: Annotated[str, typer.Argument(help="A launch file with a \\[\\[cameras]] table for each camera.")],
    address: Annotated[str, typer.Option(help="Of the Ray cluster; `local` starts one here.")] = "auto",
    publish: Publish = None, assignments: Assignments = None,
) -> None:  # fmt: skip
    """Run a launch file's cameras on a Ray cluster, and publish them all here."""
    from posewire_launch.fleet import run_fleet

    run_fleet(
        _cameras(launch, assignments, publish=publish, live=True, headless=True),
        address,
        context.obj,
    )


@app.command()
def listen(
    endpoint: Endpoint = DEFAULT_ENDPOINT,
    camera: Annotated[str | None, typer.Option(help="Only this camera.")] = None,
    keys: Keys = "",
    seconds: Seconds = None,
) -> None:
    """Print a stream as JSON Lines."""
    from posewire_launch import watching

    watching.listen(endpoint, camera, keys, seconds or 0)


@app.command()
def top(endpoint: Endpoint = DEFAULT_ENDPOINT, keys: Keys = "", seconds: Seconds = None) -> None:
    """Show each node's time, rate, drops and quality."""
    from posewire_launch import watching

    watching.top(endpoint, keys, seconds or 0)


@app.command()
def replay(
    file: Path,
    publish: Publish = None,
    loop: Loop = False,
    speed: Annotated[float, typer.Option(min=0.01, help="Times its own pace.")] = 1.0,
) -> None:
    """Publish a .jsonl recording at its own pace."""
    from posewire_launch import watching

    watching.replay(file, publish or "", loop=loop, speed=speed)


@app.command()
def parts(
    image: Path,
    out: Annotated[Path, typer.Argument(help="The .png to write.")],
    force: Force = False,
    assignments: Assignments = None,
) -> None:
    """Draw each part's likelihood and marginal, for the main person in a picture."""
    from posewire.articulation.inspection import write_part_sheet

    write_part_sheet(image, out, _cameras(None, assignments)[0], force=force)


@app.command()
def cameras() -> None:
    """List this machine's cameras."""
    from posewire.sources.cameras import list_cameras

    print("\n".join("  ".join(filter(None, row)) for row in list_cameras()) or "no cameras found")


@app.command()
def keys(folder: Path) -> None:
    """Make the keys that encrypt a stream and admit its clients."""
    from posewire.bus.keys import create

    create(folder)
    terminal.say(f"made keys in {folder}; a subscriber needs server.key and client.key_secret")


def main() -> None:
    if any(without_secrets(argument) != argument for argument in sys.argv):
        setproctitle(" ".join(map(without_secrets, ["posewire", *sys.argv[1:]])))
    exit_after(lambda interruption: app(standalone_mode=False, obj=interruption))


def exit_after(command: Callable[[terminal.Interruption], int | None]) -> None:
    """Run a command, and turn however it ends into one line and an exit status."""
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    interruption, status = terminal.Interruption(), 0
    try:
        status = command(interruption) or 0
    except (KeyboardInterrupt, typer.Abort):
        pass
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PosewireError, OSError) as error:
        terminal.say(str(error))
        status = 2 if isinstance(error, SettingsError) else 1
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class
            raise
        if message := error.format_message():
            terminal.say(message)
        status = 2
    sys.exit({signal.SIGINT: 130, signal.SIGTERM: 143}.get(interruption.signal, status))  # type: ignore[arg-type]
