"""Launch files: settings, and how to run, checked before anything starts."""

import contextlib
import functools
import operator
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from posewire.core import limits
from posewire.core.errors import PosewireError, SettingsError
from posewire.core.names import as_utf8
from posewire.core.textfiles import read_text
from posewire.core.validation import checked, is_text, merged
from posewire.runtime.bus.addresses import Bus
from posewire.settings import Section, Settings, about

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BUILT_IN = Path(__file__).parent / "files"
PATHS = (
    "foreground.background",
    "foreground.detections",
    "foreground.detector_model",
    "articulation.parts_model",
    "articulation.priors",
    "articulation.model.path",
    "ground.calibration",
    "ground.trajectory",
    "bus.keys",
    "run.keys",
    "run.source",
)
_MODEL_NAMES = ("rtmpose-s", "rtmpose-m")


class Run(Section, frozen=True):
    source: Annotated[str | int, about("What `SOURCE` names on the command line.")] = ""
    out: Annotated[tuple[str, ...], about("Outputs, as for `--out`.")] = ()
    force: Annotated[bool, about("Replace output files that exist.")] = False
    publish: Annotated[
        str, about("The endpoint to publish on; when live, tcp://127.0.0.1:5556.")
    ] = ""
    keys: Annotated[
        str, about("A folder from `posewire keys`: only subscribers with its keys may listen.")
    ] = ""
    live: Annotated[bool, about("Play a file at its own rate, as a camera.")] = False
    loop: Annotated[bool, about("Repeat a file.")] = False
    budget_ms: Annotated[
        float, about("From capture to publication; 0 is one frame period.", ge=0, le=60000)
    ] = 0
    seconds: Annotated[
        float, about("Stop after this much of the source; 0 is never.", ge=0, le=1e9)
    ] = 0
    stages: Annotated[
        Literal["auto", "apart", "together"],
        about(
            "Whether the four stages have a process each, or share one, which takes less CPU. "
            "`auto` shares for files, and where there are several cameras and no more cores."
        ),
    ] = "auto"
    headless: Annotated[bool, about("Open no window.")] = False
    web: Annotated[bool, about("Serve the viewer on loopback, in place of the window.")] = False
    web_port: Annotated[
        int, about("The viewer's port; further cameras take the next ones.", ge=1, le=65000)
    ] = 8556


class Launch(Settings, frozen=True):
    """One camera."""

    run: Run = Run()
    bus: Bus = Bus()


def _read(name: str) -> dict[str, Any]:
    known = {file.stem: file for file in sorted(BUILT_IN.glob("*.toml"))}
    if not (path := known.get(name, Path(name))).exists():
        raise SettingsError(
            f"there is no launch file {name}; the built-in ones are {', '.join(known)}"
        )
    try:
        values = tomllib.loads(read_text(path, "launch file", limits.TEXT_FILE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = (
            "; write a Windows path in 'single quotes'"
            if "Unescaped" in str(error) or "hex" in str(error)
            else ""
        )
        raise SettingsError(f"the launch file {name} is not TOML: {error}{hint}") from None
    except PosewireError as error:
        raise SettingsError(str(error)) from None
    cameras = values.setdefault("cameras", [{}])
    if not (
        isinstance(cameras, list)
        and cameras
        and all(isinstance(camera, dict) for camera in cameras)
    ):
        raise SettingsError(f"in {name}, each camera must be a [[cameras]] table")
    return _anchored(values, path.parent) | {
        "cameras": [_anchored(camera, path.parent) for camera in cameras]
    }


def _with_paths(
    table: dict[str, Any], keys: tuple[str, ...], change: Callable[[str], str]
) -> dict[str, Any]:
    """`table` with `change` made to the paths under `keys`. Wrong types are left as they are."""

    def changed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [changed(each) for each in value]
        is_path = isinstance(value, str) and value not in ("", *_MODEL_NAMES)
        return change(value) if is_path else value

    table = merged({}, table)
    for key in keys:
        *sections, last = key.split(".")
        with contextlib.suppress(LookupError, TypeError):
            owner = functools.reduce(operator.getitem, sections, table)
            owner[last] = changed(owner[last])
    return table


def _anchored(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A file that lies beside the launch file is found from any working directory."""
    # Unlike Path's methods, os.path's take any text without raising.
    return _with_paths(
        table,
        PATHS,
        lambda name: str(folder / name) if os.path.exists(folder / name) else name,  # noqa: PTH110
    )


def _value(text: str) -> Any:
    """TOML, or what people type in its place: .95, or a list of bare words as a shell leaves it."""
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with contextlib.suppress(ValueError):
        return float(text)
    if text.startswith("["):
        return [_value(each.strip()) for each in text.strip("[]").split(",") if each.strip()]
    return text


def _assignment(text: str) -> dict[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise SettingsError(f"--set takes KEY=VALUE, not {text!r}")
    return {key: value if is_text(Launch, key) else _value(value)}


def load(launch: str | None, assignments: list[str], options: dict[str, Any]) -> list[Launch]:
    """Each camera's settings: the file's, then the camera's own, then `--set`, then `options`."""
    shared = _read(launch) if launch else {"cameras": [{}]}
    cameras = []
    for index, own in enumerate(shared.pop("cameras")):
        values = merged(merged({"capture": {"name": f"cam{index}"}}, shared), own)
        for changes in (*map(_assignment, assignments), options):
            values = merged(values, changes)
        values = _with_paths(values, (*PATHS, "run.out"), os.path.expanduser)
        cameras.append(checked(values, Launch))
    if any(as_utf8(camera.capture.name) != camera.capture.name for camera in cameras):
        raise SettingsError("capture.name must be UTF-8 text")
    if len({camera.capture.name for camera in cameras}) < len(cameras):
        raise SettingsError("each camera needs a capture.name of its own")
    return cameras
