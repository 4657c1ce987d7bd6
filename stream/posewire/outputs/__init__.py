"""Where poses go. The ending of the target chooses the format."""

import os
from pathlib import Path

from posewire.core.errors import PosewireError, SettingsError
from posewire.outputs.base import Output
from posewire.outputs.openpose import OpenPose
from posewire.outputs.osc import Osc, address_of
from posewire.outputs.pictures import CODECS, AnnotatedPicture, AnnotatedVideo
from posewire.outputs.tables import Csv, JsonLines, MotChallenge

__all__ = ["Output", "check_target", "output_kind"]

BY_ENDING: dict[str, type[Output]] = {
    ".jsonl": JsonLines,
    ".csv": Csv,
    ".txt": MotChallenge,
    ".openpose": OpenPose,
    **dict.fromkeys(CODECS, AnnotatedVideo),
    ".jpg": AnnotatedPicture,
    ".png": AnnotatedPicture,
}


def output_kind(target: str) -> type[Output]:
    if target == "-":
        return JsonLines
    if target.startswith("osc://"):
        address_of(target)
        return Osc
    if (ending := Path(target).suffix.lower()) not in BY_ENDING:
        raise SettingsError(
            f"an output must be -, osc://HOST:PORT or end in {', '.join(BY_ENDING)}; "
            f"{target} does not"
        )
    return BY_ENDING[ending]


def check_target(target: str, inputs: list[str], *, force: bool) -> None:
    """Refuse now what would fail later, or would destroy something. Makes the folder it goes in."""
    if output_kind(target) is Osc or target == "-":
        return
    path = Path(target)
    if path.exists():
        if any(Path(name).exists() and path.samefile(name) for name in inputs if name):
            raise SettingsError(f"{target} is also an input; write to another file")
        if not force:
            raise PosewireError(f"{target} exists; pass --force to replace it")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PosewireError(f"cannot write {target}: {error.strerror}") from None
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PosewireError(f"cannot write {target}: permission denied")
