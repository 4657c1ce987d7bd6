"""Which files a source's name stands for."""

import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from posewire.core.errors import PosewireError


def local_path(name: str) -> Path | None:
    """None for a camera or a URL."""
    if name.lower().startswith("file://"):
        return Path(url2pathname(urlsplit(name).path))
    is_other = re.match(r"(\d{1,3}|/dev/(video\d+|v4l/.+)|browser|)\Z|[\w+]+://", name, re.ASCII)
    return None if is_other else Path(name)


def natural_order(path: Path) -> list:
    """frame2 before frame10."""
    return [
        int(part) if index % 2 else part
        for index, part in enumerate(re.split(r"(\d+)", path.name.casefold()))
    ]


def files_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """In natural order, without the hidden ones."""
    try:
        files = [
            file
            for file in folder.iterdir()
            if file.suffix.lower() in endings and not file.name.startswith(".")
        ]
    except OSError as error:
        raise PosewireError(f"cannot read the folder {folder}: {error.strerror}") from None
    return sorted(files, key=natural_order)
