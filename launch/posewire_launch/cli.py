"""The `posewire` command. What is slow to import is imported only by the command that needs it."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from setproctitle import setproctitle

from posewire.core.errors import PosewireError, SettingsError
from posewire.core.names import as_utf8
from posewire.core.secrets import url_without_secrets
from posewire.subscriber import DEFAULT_ENDPOINT
from posewire_launch import terminal
from posewire_launch.options import (
    SETTING_OF,
    Assignments,
    Endpoint,
    Force,
    Keys,
    Loop,
    Publish,
    Seconds,
    with_run_options,
)

app = typer.Typer(
    help="Real-time multi-person pose tracking.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE",
        help="Camera index, video, image, folder, URL or bag; or several files.",
        show_default=False,
    ),
]


def _cameras(given: dict[str, Any]) -> list:
    """Each camera's settings, from a command's parameters."""
    from posewire_launch.launchfile import Run, load

    keys = {name: f"run.{name}" for name in Run.__struct_fields__} | SETTING_OF
    options = {key: given[name] for name, key in keys.items() if given.get(name)}
    return load(given.get("launch"), given.get("assignments") or [], options)


def _run(context: typer.Context, cameras: list, nodes: tuple[str, ...] | None = None) -> None:
    from posewire_launch.running import run

    grounds = [camera.ground for camera in cameras]
    if context.params["launch"] == "robot" and not any(
        ground.height_m or ground.trajectory or ground.odometry for ground in grounds
    ):
        terminal.warn(
            "people get no metres until ground.height_m is set, "
            "with ground.calibration or ground.fov_deg"
        )
    run(cameras, context.obj, nodes)


@app.command()
@with_run_options
def track(context: typer.Context, sources: Sources = None) -> None:
    """Track the people in a camera, a stream, or files."""
    sources = [os.path.expanduser(source) for source in sources or ()]  # noqa: PTH111
    cameras = _cameras(context.params | {"source": sources and sources[0]})
    from posewire_launch import batch, pool

    if jobs := batch.jobs_of(cameras, sources):
        pool.run_all(jobs, context.obj)
    else:
        _run(context, cameras)


@app.command()
@with_run_options
def demo(context: typer.Context) -> None:
    """Track a built-in scene, live. Unwatched, it lasts 20 seconds."""
    from posewire_nodes.window import has_display

    camera = _cameras(context.params)[0]
    live, run = camera.association.method != "flow", camera.run
    endless = run.loop or run.web or bool(run.seconds) or (has_display() and not run.headless)
    changes = {"source": "demo://", "live": live, "loop": live and endless}
    _run(context, _cameras(context.params | changes))


@app.command()
@with_run_options
def node(
    context: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(help="capture, foreground, association, articulation or condensation."),
    ],
    source: Annotated[str | None, typer.Option(help="For capture.")] = None,
) -> None:
    """Start some of the five nodes. They wait for the others, here or at bus.hosts."""
    from posewire.runtime.bus.topics import NODES

    if unknown := set(names) - set(NODES):
        raise SettingsError(f"a node must be one of {', '.join(NODES)}, not {unknown.pop()!r}")
    _run(context, _cameras(context.params), tuple(name for name in NODES if name in names))


@app.command()
def fleet(
    context: typer.Context,
    launch: Annotated[str, typer.Argument(help="A launch file that lists the cameras.")],
    address: Annotated[
        str, typer.Option(help="Of the Ray cluster; `local` starts one here.")
    ] = "auto",
    publish: Publish = None,
    assignments: Assignments = None,
) -> None:
    """Run a launch file's cameras on a Ray cluster, and publish them all here."""
    from posewire_launch.fleet import run_fleet

    run_fleet(_cameras(context.params | {"live": True, "headless": True}), address, context.obj)


@app.command()
def listen(
    endpoint: Endpoint = DEFAULT_ENDPOINT,
    camera: Annotated[str | None, typer.Option(help="Only this camera.")] = None,
    keys: Keys = "",
    seconds: Seconds = None,
) -> None:
    """Print a stream as JSON Lines."""
    from posewire_launch import listen_and_top

    listen_and_top.listen(endpoint, camera, keys, seconds or 0)


@app.command()
def top(endpoint: Endpoint = DEFAULT_ENDPOINT, keys: Keys = "", seconds: Seconds = None) -> None:
    """Show each node's time, rate, drops and quality."""
    from posewire_launch import listen_and_top

    listen_and_top.top(endpoint, keys, seconds or 0)


@app.command()
def replay(
    files: Annotated[list[Path], typer.Argument(help="One, or one for each camera of a run.")],
    publish: Publish = None,
    loop: Loop = False,
    speed: Annotated[float, typer.Option(min=0.01, help="Times its own pace.")] = 1.0,
) -> None:
    """Publish .jsonl recordings at their own pace."""
    from posewire_launch import replaying

    replaying.replay(files, publish or "", loop=loop, speed=speed)


@app.command()
def parts(
    image: Path,
    out: Annotated[Path, typer.Argument(help="The .png to write.")],
    force: Force = False,
    assignments: Assignments = None,
) -> None:
    """Draw each part's likelihood and marginal, for the main person in a picture."""
    from posewire_launch.part_sheet import write_part_sheet

    write_part_sheet(image, out, _cameras({"assignments": assignments})[0], force=force)


@app.command()
def cameras() -> None:
    """List this machine's cameras."""
    from posewire.sources.cameras import list_cameras

    print("\n".join("  ".join(filter(None, row)) for row in list_cameras()) or "no cameras found")


@app.command()
def keys(folder: Path) -> None:
    """Make the keys that encrypt a stream and admit its clients."""
    from posewire.runtime.bus.keys import create

    create(folder)
    terminal.say(f"made keys in {folder}; a subscriber needs server.key and client.key_secret")


def main() -> None:
    if any(url_without_secrets(argument) != argument for argument in sys.argv):
        setproctitle(as_utf8(" ".join(map(url_without_secrets, ["posewire", *sys.argv[1:]]))))
    exit_after(lambda interruption: app(standalone_mode=False, obj=interruption))


def exit_after(command: Callable[[terminal.Interruption], int | None]) -> None:
    """Run a command, and turn however it ends into one line and an exit status."""
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # our own errors say it better
    gc.set_threshold(50_000)  # starting makes a great many objects, and none is garbage
    interruption, status = terminal.Interruption(), 0
    try:
        status = command(interruption) or 0
    except (KeyboardInterrupt, typer.Abort):
        pass
    except (PosewireError, OSError) as error:
        terminal.say(str(error))
        status = 2 if isinstance(error, SettingsError) else 1
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class
            raise
        if message := error.format_message():
            terminal.say(message)
        status = 2
    sys.exit(128 + interruption.signal if interruption.signal else status)
