"""Every number that the roster decides by. Scores and odds are natural log-odds."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from posewire.core import fitted
from posewire.settings import Association


@dataclass(frozen=True, kw_only=True)
class Numbers:
    # Fitted by tools.fitting.roster.
    weights: dict[str, np.ndarray]  # of a sighting's features, for each kind of network
    first_weights: dict[str, np.ndarray]  # of those and the logit of the proposal's score
    verdict_weights: np.ndarray  # of the odds by those, the judge's verdict, and 1
    confirm: float  # the score at which a candidate is published
    confirm_judged: float  # the same, for one whom the judge has seen
    dismiss: float  # the odds below which a look at a candidate found nobody
    glimpse: float  # the same, for someone confirmed
    stay: float  # the score below which someone confirmed is lost
    agreement: float  # how many looks' worth a run of agreeing ones comes to

    # From the settings.
    coast_s: float
    memory_s: float

    # Set by hand.
    fewest_joints: float = 2.0  # in view; a box that has none is what a person has left behind
    retries: float = 1.4  # odds lost for each factor of e that something is smaller by
    within_another: float = 3.0  # odds lost for lying wholly in someone's box, as pieces of them do
    haste: float = 2.0  # the score that a candidate needs besides, with fewer looks than these:
    fewest_looks: float = 3.0
    score_memory_s: float = 0.6
    search_s: float = 0.8  # how long someone lost is looked for, where they should be
    patience_s: float = 1.5  # how long someone may go without any look
    well_known: float = 0.3  # the error of a hidden person's position, in their sizes
    wait_s: float = 0.5  # for a newcomer who may be someone lost
    sure_return: float = 2.0  # either way: odds that end that wait
    likely_return: float = 0.7  # twice as likely: a wrong old id does more harm than a new one
    anywhere: float = -1.0  # the odds of a newcomer being someone lost, were there just one
    sameness_cap: float = 6.0
    sameness_s: float = 0.25  # how long a look takes to count in full for who someone is
    confusion_s: float = 1.5  # how long after a chance of a mix-up their look is doubted
    disown: float = -3.0  # the sameness at which a body is no longer its id's
    clear: float = 0.85  # the share of someone that must show for their look to be learned
    learn_s: float = 0.15  # between looks that are learned
    run_up_s: float = 0.4  # how long before someone vanishes an occluder slows their box


@cache
def numbers(settings: Association) -> Numbers:
    arrays = fitted.load("roster")
    return Numbers(
        weights=fitted.section(arrays, "weights"),
        first_weights=fitted.section(arrays, "first_weights"),
        verdict_weights=arrays["verdict_weights"],
        **{name: float(value) for name, value in fitted.section(arrays, "numbers").items()},
        coast_s=settings.coast_s,
        memory_s=settings.memory_s,
    )
