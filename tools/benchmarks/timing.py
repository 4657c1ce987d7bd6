"""Timing that every benchmark shares."""

import time
from collections.abc import Callable

import numpy as np


def median_ms(work: Callable[[], object], repeats: int = 30) -> float:
    """CPU milliseconds of one call, after one that compiles and warms it."""
    work()
    spent = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return 1000 * float(np.median(spent))
