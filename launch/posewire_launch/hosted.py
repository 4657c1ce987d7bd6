"""One camera of a fleet. Its settings come on standard input, and it stops when that closes."""

import os
import signal
import sys
import threading
from collections.abc import Callable

import msgspec

from posewire_launch.cli import exit_after
from posewire_launch.launchfile import Launch


def _stop_with_host() -> None:
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def _serve(interrupted: Callable[[], bool]) -> None:
    from posewire_launch.running import run

    camera = msgspec.json.decode(sys.stdin.readline(), type=Launch)
    threading.Thread(target=_stop_with_host, daemon=True).start()
    run([camera], interrupted)


if __name__ == "__main__":
    exit_after(_serve)
