"""Reads the text files that users bring."""

from pathlib import Path

from posewire.core.errors import PosewireError


def read_text(path: str | Path, what: str, most_bytes: int) -> str:
    try:
        with Path(path).open("rb") as file:
            if (
                Path(path).stat().st_size > most_bytes
                or len(content := file.read(most_bytes + 1)) > most_bytes
            ):
                raise PosewireError(f"the {what} {path} is over the limit of {most_bytes >> 20} MB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise PosewireError(f"cannot read the {what} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PosewireError(f"the {what} {path} is not UTF-8 text; save it as UTF-8") from None
