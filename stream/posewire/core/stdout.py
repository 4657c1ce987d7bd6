"""Writing to standard output."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def quiet_if_pipe_closes(then: Callable[[], None] = lambda: None) -> Iterator[None]:
    """A reader that has had enough, as `head` does, is no failure."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        then()
