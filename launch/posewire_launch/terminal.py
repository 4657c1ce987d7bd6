"""What the user is told. All of it goes to standard error, and none of it holds a password."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from posewire.core.names import as_utf8
from posewire.core.secrets import without_secrets

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SLOW_S = 2.5


class _Stderr:
    """Once the terminal has gone, there is nobody to tell, but there are files to finish."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)

    def write(self, text: str) -> None:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


_CONSOLE = Console(file=_Stderr(), markup=False, highlight=False, emoji=False, soft_wrap=True)  # type: ignore[arg-type]


def say(text: str) -> None:
    """One line, whatever the text holds."""
    _CONSOLE.print("posewire: " + re.sub(r"[\x00-\x1f\x7f]+", " ", without_secrets(as_utf8(text))))


def warn(text: str) -> None:
    say(f"warning: {text}")


@contextmanager
def if_slow(text: str) -> Iterator[Callable[[str], None]]:
    """Says nothing of quick work. Once it has proved slow, says why, and names each step."""
    slow = threading.Event()

    def explain() -> None:
        slow.set()
        say(text)

    timer = threading.Timer(_SLOW_S, explain)
    timer.start()
    try:
        yield lambda step: say(f"compiling {step}") if slow.is_set() else None
    finally:
        timer.cancel()


@contextmanager
def progress(
    label: str, total: int | None, *, hidden: bool = False
) -> Iterator[Callable[[float], None]]:
    """A bar for a file, and a count for a stream; nothing unless a person is watching."""
    columns = (
        [BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()]
        if total
        else [TextColumn("{task.completed} frames; Ctrl-C stops")]
    )
    shown = _CONSOLE.is_terminal and not hidden
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        console=_CONSOLE,
        refresh_per_second=2,
        disable=not shown,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(label, total=total)
    if shown:
        bar.start()
    try:
        yield lambda done: bar.update(task, completed=done)
    finally:
        if shown:
            bar.stop()


class Interruption:
    """Ctrl-C, SIGTERM or a closed terminal. It raises KeyboardInterrupt until someone starts
    asking for it instead."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._polled = False
        for number in STOP_SIGNALS:
            under_nohup = number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, self._note)

    def _note(self, number: int, _: object) -> None:
        self.signal = number
        if not self._polled:
            raise KeyboardInterrupt

    def __call__(self) -> bool:
        self._polled = True
        return self.signal is not None
