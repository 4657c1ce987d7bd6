"""Many files, each tracked by itself: which they are, and which outputs each still needs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from posewire.core.errors import SettingsError
from posewire.core.names import NAME, named
from posewire.outputs import output_kind
from posewire.outputs.openpose import remove_frames
from posewire.outputs.pictures import AnnotatedPicture
from posewire.outputs.targets import earlier_files, is_file_target
from posewire.outputs.video import AnnotatedVideo
from posewire.sources.files import IMAGE_ENDINGS
from posewire.sources.folders import files_in, local_path
from posewire.sources.videos import VIDEO_ENDINGS
from posewire_launch import terminal
from posewire_launch.launchfile import Launch
from posewire_launch.targets import check_nothing_is_lost, files_of, source_name, targets_of


def _members(source: str, out: tuple[str, ...]) -> list[str]:
    """A folder's videos, or else the source itself."""
    if not ((folder := local_path(source)) and folder.is_dir()):
        return [source]
    videos, pictures = files_in(folder, VIDEO_ENDINGS), files_in(folder, IMAGE_ENDINGS)
    for_videos = any(NAME in each and output_kind(each) is not AnnotatedPicture for each in out)
    if videos and pictures:
        kept, left = ("videos", "pictures") if for_videos else ("pictures", "videos")
        terminal.warn(f"tracking the {kept} in {folder}; to track its {left}, name them")
    if not videos or (pictures and not for_videos):
        return [source]
    for target in out:
        if (
            output_kind(target) is AnnotatedVideo
            and Path(target).resolve().parent == folder.resolve()
        ):
            raise SettingsError(f"{target} would be among the inputs; write it to another folder")
    return list(map(str, videos))


def jobs_of(cameras: list[Launch], sources: list[str]) -> list[Launch]:
    """A camera for each file, with its own outputs; none if this is an ordinary run."""
    camera, run = cameras[0], cameras[0].run
    if len(cameras) > 1:
        if len(sources) > 1:
            raise SettingsError("a launch file with several cameras takes no list of files")
        return []
    given = sources or [str(run.source)]
    files = list(dict.fromkeys(file for source in given for file in _members(source, run.out)))
    watched = run.live or run.loop or run.web or run.publish
    others = [file for file in files if local_path(file) is None]
    shared = [target for target in run.out if NAME not in target or not is_file_target(target)]
    if files == given[:1] and (watched or others or shared or not run.out):
        return []
    if others:
        raise SettingsError(f"{others[0]} is no file; list several cameras in a launch file")
    if watched:
        raise SettingsError("--live, --loop, --web and --publish take one file")
    if shared:
        raise SettingsError(
            f"several files cannot share --out {shared[0]}; "
            f"give each its own, as in --out 'poses/{NAME}.jsonl'"
        )
    jobs = [_job(camera, file) for file in files]
    check_nothing_is_lost(jobs, [list(job.run.out) for job in jobs])
    return jobs


def _job(camera: Launch, file: str) -> Launch:
    job = replace(camera, run=replace(camera.run, source=file, headless=True))
    detections = named(job.foreground.detections, source_name(job))
    return replace(
        job,
        run=replace(job.run, out=tuple(targets_of(job))),
        foreground=replace(job.foreground, detections=detections),
    )


def remaining(job: Launch) -> Launch | None:
    """The job with only the outputs that are not there yet; None if it is finished."""
    if job.run.force or not job.run.out:
        return job
    missing = tuple(
        target for target in job.run.out if not all(map(earlier_files, files_of(target, job)))
    )
    return replace(job, run=replace(job.run, out=missing)) if missing else None


@contextmanager
def staged(job: Launch) -> Iterator[Launch]:
    """The job, writing to hidden folders. Its outputs take their places only if nothing is raised,
    so an output that exists is whole. A photo's picture is whole by itself."""
    folders = {
        target: Path(target).with_name(f".{Path(target).name}.unfinished")
        for target in job.run.out
        if NAME not in target
    }
    out = [
        str(folders[each] / Path(each).name) if each in folders else each for each in job.run.out
    ]
    try:
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)  # a killed run's
        yield replace(job, run=replace(job.run, out=tuple(out)))
        for target, folder in folders.items():
            for earlier in earlier_files(target) if job.run.force else ():
                (remove_frames if earlier.is_dir() else Path.unlink)(earlier)
            _move_contents(folder, folder.parent)
    finally:
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _move_contents(folder: Path, into: Path) -> None:
    for entry in list(folder.iterdir()):
        if (place := into / entry.name).is_dir() and entry.is_dir():
            _move_contents(entry, place)
        elif not place.exists():
            entry.replace(place)
