"""What the methods of data association share.

Each takes a table of hypotheses, with the columns `track`, `score`, `history` and `answer`, and the
gain of each hypothesis from each measurement. It returns `Branches`.
"""

from typing import NamedTuple

import numpy as np

DEPTH = 8  # scans that a hypothesis remembers
FORBIDDEN = -1e3  # the gain of a match that is not considered


class Branches(NamedTuple):
    """A method's decision: the rows of the next table."""

    parents: np.ndarray  # the row that each continues, or -1 to start a new track
    shares: np.ndarray  # (rows, measurements): the probability that it takes each
    scores: np.ndarray
    answers: np.ndarray
