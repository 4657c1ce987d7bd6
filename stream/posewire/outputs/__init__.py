"""Where poses go. The ending of the target chooses the format."""

from pathlib import Path

from posewire.core.errors import SettingsError
from posewire.outputs.base import Output
from posewire.outputs.openpose import OpenPose
from posewire.outputs.osc import Osc, options_of
from posewire.outputs.pictures import AnnotatedPicture
from posewire.outputs.tables import Csv, JsonLines, MotChallenge
from posewire.outputs.targets import check_target
from posewire.outputs.video import CONTAINERS, AnnotatedVideo

__all__ = ["Output", "check_target", "output_kind"]

BY_ENDING: dict[str, type[Output]] = {
    ".jsonl": JsonLines,
    ".csv": Csv,
    ".txt": MotChallenge,
    ".openpose": OpenPose,
    **dict.fromkeys(CONTAINERS, AnnotatedVideo),
    **dict.fromkeys((".jpg", ".jpeg", ".png"), AnnotatedPicture),
}


def output_kind(target: str) -> type[Output]:
    ending = "" if "://" in target else Path(target).suffix.lower()
    if target == "-":
        return JsonLines
    if target.startswith("osc://"):
        options_of(target)
        return Osc
    if target.startswith("ros2://"):
        from posewire.outputs.ros2 import Ros2Output, namespace_of  # needs ROS

        namespace_of(target)
        return Ros2Output
    if ending == ".bvh":
        from posewire.outputs.bvh import Bvh  # SciPy's rotations take long to import

        return Bvh
    if ending == ".mcap":
        from posewire.outputs.bag import BagOutput  # needs an extra

        return BagOutput
    if ending not in BY_ENDING:
        raise SettingsError(
            f"an output must be -, osc://HOST:PORT, ros2://, or end in {', '.join(BY_ENDING)}, "
            f".bvh or .mcap; {target} does not"
        )
    return BY_ENDING[ending]
