"""Whether a newcomer is someone who was lost."""

import math

from posewire.association.appearance import MOST_NATS
from posewire.association.entry import Entry
from posewire.association.numbers import Numbers
from posewire.core.boxes import cut_at_one_side


def likeliest(
    newcomer: Entry, absent: list[Entry], place_odds: list[float], company: int, numbers: Numbers
) -> tuple[Entry | None, float]:
    """Who they most resemble, and the log-odds of that against every other explanation.

    `company` counts everyone with an id. The more there are, the more strangers come too.
    """
    if not absent:
        return None, -math.inf
    anywhere = numbers.anywhere - math.log(company)
    claims = [
        max(place, anywhere) + each.appearance.likeness(newcomer.appearance.mean)
        for each, place in zip(absent, place_odds, strict=True)
    ]
    best = claims.index(max(claims))
    rivals = sum(math.exp(claim) for index, claim in enumerate(claims) if index != best)
    # Between two who fit, the likelier still beats a new id.
    return absent[best], claims[best] - math.log1p(min(rivals, math.exp(claims[best]) / 2))


def in_doubt(
    newcomer: Entry, odds: float, place_odds: float, frame_width: int, numbers: Numbers
) -> bool:
    """Someone who comes round the frame's side, or round whatever hid them, is seen in part; so a
    first look says less against them."""
    in_part = place_odds > 0 or bool(cut_at_one_side(newcomer.box[None], frame_width)[0])
    return -numbers.sure_return - MOST_NATS / 2 * in_part < odds < numbers.sure_return
