"""Whether a newcomer is someone who was lost."""

import math

from posewire.association.entry import Entry
from posewire.association.numbers import Numbers
from posewire.association.requests import CROWD

_AT_EDGE = 0.08  # sizes


def likeliest(
    newcomer: Entry, absent: list[Entry], place_odds: list[float], company: int, numbers: Numbers
) -> tuple[Entry | None, float]:
    """Who they most resemble, and the log-odds of that against every other explanation.

    `company` counts everyone with an id. The more there are, the more strangers come too.
    """
    if not absent:
        return None, -math.inf
    anywhere = numbers.anywhere - math.log(company)
    # The first looks at someone are the poorest, so the last may speak for them instead.
    assert newcomer.observation is not None
    looks = newcomer.appearance.mean, newcomer.observation.look
    claims = [
        max(place, anywhere) + max(map(each.appearance.likeness, looks))
        for each, place in zip(absent, place_odds, strict=True)
    ]
    best = claims.index(max(claims))
    rivals = sum(math.exp(claim) for index, claim in enumerate(claims) if index != best)
    # Between two who fit, the likelier still beats a new id.
    return absent[best], claims[best] - math.log1p(min(rivals, math.exp(claims[best]) / 4))


def in_doubt(
    newcomer: Entry,
    odds: float,
    place_odds: float,
    company: int,
    size: tuple[int, int],
    numbers: Numbers,
) -> bool:
    """Whether waiting may change the answer. Someone who comes round whatever hid them, or out of a
    tangle of people, is seen in part, so a first look says little against them. The same goes for
    the frame's edge, unless the place is so busy that nearly all who come in are new."""
    if odds >= numbers.sure_return:
        return False
    if place_odds > 0:
        return True
    if newcomer.observation is None or newcomer.observation.sighting is None:
        return False  # more boxes will tell no more
    x, y, width, height = newcomer.box.tolist()
    at_edge = min(x, y, size[0] - x - width, size[1] - y - height) < _AT_EDGE * max(width, height)
    tangled = newcomer.confusable_s >= newcomer.born_s or newcomer.covered > 1 - numbers.clear
    return odds > -numbers.sure_return or (company <= CROWD if at_edge else tangled)
