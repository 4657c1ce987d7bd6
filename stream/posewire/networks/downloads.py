"""Models that a user may ask for by name. Each is fetched from its makers once, and only then."""

import http.client
import shutil
import tempfile
import urllib.request
import zipfile
from pathlib import Path

from platformdirs import user_cache_path

from posewire.core.errors import PosewireError

MAKERS_MODELS = {
    "rtmpose-s": "rtmpose-s_simcc-body7_pt-body7_420e-256x192-acd4a1ef_20230504.zip",
    "rtmpose-m": "rtmpose-m_simcc-body7_pt-body7_420e-256x192-e48f03d0_20230504.zip",
}
ADDRESSES = (
    "https://download.openmmlab.com/mmpose/v1/projects/rtmposev1/onnx_sdk/",
    "https://huggingface.co/Tau-J/RTMPose/resolve/main/rtmposev1/onnx_sdk/",
)
_TIMEOUT_S = 20


def fetched(name: str) -> Path:
    """The model's file in the user's cache."""
    path = user_cache_path("posewire") / "models" / f"{name}.onnx"
    if path.is_file():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for address in ADDRESSES:
        try:
            _download(address + MAKERS_MODELS[name], path)
        except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
            failures.append(f"{address}{MAKERS_MODELS[name]} ({error})")
        else:
            return path
    raise PosewireError(
        f"cannot fetch {name} from {' or '.join(failures)}; "
        "unpack it elsewhere, and give its end2end.onnx as the model"
    )


def _download(url: str, path: Path) -> None:
    """Nothing is at `path` until all of it is."""
    from rich.console import Console  # slow to import, and seldom needed
    from rich.progress import wrap_file

    with (
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
        urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response,
    ):
        packed, label = Path(folder) / "model.zip", f"fetching {path.stem}"
        bar = wrap_file(response, response.length, description=label, console=Console(stderr=True))
        with bar as reading, packed.open("wb") as file:
            shutil.copyfileobj(reading, file)
        with zipfile.ZipFile(packed) as archive:
            models = [each for each in archive.namelist() if each.endswith("end2end.onnx")]
            if not models:
                raise zipfile.BadZipFile("it holds no end2end.onnx")
            Path(archive.extract(models[0], folder)).replace(path)
