"""Drives Chromium at the viewer, for its tests and its picture."""

import contextlib
import http.client
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@contextlib.contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with (
        sync_playwright() as driver,
        driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*_QUIET, *flags]
        ) as browser,
    ):
        yield browser


def status_of(port: int, path: str = "/", **headers: str) -> int | None:
    """The viewer's HTTP status, or None if nothing listens."""
    with (
        contextlib.suppress(ConnectionError),
        contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection,
    ):
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    return None
