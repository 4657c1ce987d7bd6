"""Which files a run reads, and which it writes."""

import operator
from pathlib import Path

from posewire.core.errors import SettingsError
from posewire.core.names import NAME, as_utf8, named
from posewire.outputs import output_kind
from posewire.outputs.pictures import AnnotatedPicture
from posewire.outputs.targets import check_apart, check_target, is_file_target
from posewire.sources.files import IMAGE_ENDINGS
from posewire.sources.folders import files_in, local_path
from posewire_launch.launchfile import PATHS, Launch


def source_name(camera: Launch) -> str:
    """What {name} stands for."""
    if (path := local_path(str(camera.run.source))) is None:
        return camera.capture.name
    return path.resolve().name if path.is_dir() else path.stem


def _photos(camera: Launch) -> list[Path]:
    if (path := local_path(str(camera.run.source))) is None:
        return []
    if path.is_dir():
        return files_in(path, IMAGE_ENDINGS)
    return [path] if path.suffix.lower() in IMAGE_ENDINGS else []


def targets_of(camera: Launch, *, several: bool = False) -> list[str]:
    """Its outputs. {name} is left only in those that draw every photo. With several cameras, each
    one's name goes into its targets."""
    if several and "-" in camera.run.out:
        raise SettingsError("several cameras cannot share --out -; use `posewire listen`")
    targets = []
    for target in dict.fromkeys(camera.run.out):
        if not (output_kind(target) is AnnotatedPicture and _photos(camera)):
            target = named(target, source_name(camera))
        if several and is_file_target(target):
            target = str(Path(target).with_suffix(f".{camera.capture.name}{Path(target).suffix}"))
        elif several and target == "ros2://":
            target = f"ros2:///posewire/{camera.capture.name}"
        targets.append(target)
    return targets


def files_of(target: str, camera: Launch) -> list[str]:
    if NAME not in target:
        return [target]
    return [named(target, as_utf8(photo.stem)) for photo in _photos(camera)]


def check_nothing_is_lost(cameras: list[Launch], targets: list[list[str]]) -> None:
    """No camera's output may be any camera's input, or another output."""
    inputs: list[str | Path] = []
    for camera in cameras:
        inputs += [str(operator.attrgetter(key)(camera)) for key in PATHS]
        inputs += filter(None, [local_path(str(camera.run.source)), *_photos(camera)])
    check_apart(
        (
            file
            for camera, own in zip(cameras, targets, strict=True)
            for target in own
            for file in files_of(target, camera)
        ),
        inputs,
    )


def checked_targets(cameras: list[Launch]) -> list[list[str]]:
    """Each camera's outputs, once it is known that they can be written."""
    targets = [targets_of(camera, several=len(cameras) > 1) for camera in cameras]
    check_nothing_is_lost(cameras, targets)
    for camera, own in zip(cameras, targets, strict=True):
        for target in own:  # a photo that has been drawn already is skipped, and is no error
            check_target(files_of(target, camera)[0], force=camera.run.force or NAME in target)
    return targets
