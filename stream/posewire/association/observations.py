"""Turns articulation's sightings, or a detector's boxes, into observations for the roster."""

import numpy as np

from posewire.association import merged, occlusion, rivals
from posewire.association.entry import Entry, State
from posewire.association.evidence import Observation, logit, odds_of
from posewire.association.numbers import Numbers
from posewire.association.requests import Queue
from posewire.association.roster import Roster
from posewire.core.boxes import cut_at_one_side, overlap, overlaps, shifted, stacked
from posewire.core.messages import Frame, Parts, Proposals

_UNSURE = 0.8  # how clear a box is that may hold only part of someone, or some of two


def _judge_clearness(observations: list[Observation], size: tuple[int, int]) -> None:
    boxes = stacked([each.box for each in observations])
    shares = occlusion.covered(boxes, np.ones(len(boxes), bool), size[1])
    for each, covered in zip(observations, shares.tolist(), strict=True):
        sure = _UNSURE if cut_at_one_side(each.box, size[0]) else 1.0
        each.clear = min(each.clear, sure * (1 - covered))


def _doubt_as_a_piece(box: np.ndarray, roster: Roster) -> float:
    others = (each for each in roster.entries if each.state is State.CONFIRMED and not each.missed)
    inside = max((overlap(box, each.box)[1] for each in others), default=0.0)
    return roster.numbers.within_another * inside**2


def of_sightings(parts: Parts, frame: Frame, roster: Roster, queue: Queue) -> list[Observation]:
    """Those that found somebody, and not somebody who is accounted for."""
    askers, age_s = (
        {each.key: each for each in roster.entries},
        (frame.time_ns - parts.time_ns) / 1e9,
    )
    found, claims = [], []
    for sighting in parts.sightings:
        asker, proposal = askers.get(sighting.key), queue.asked.get(sighting.key)
        if not (proposal or (asker and asker.track is not None)):
            continue  # it is from before a cut
        seen = Observation(
            box=sighting.box,
            odds=odds_of(sighting, frame.size, roster.numbers),
            look=sighting.look,
            verdict=sighting.verdict,
            novelty=sighting.novelty,
            sighting=sighting,
            frame=parts.frame,
        )
        seen.proposal = proposal.score if proposal else None
        if asker:
            seen.asker = -1 if asker.track is None else asker.track
            seen.backing, seen.proposal = asker.backing, None if asker.id else asker.proposal
            seen.box = shifted(seen.box, asker.velocity * age_s) if age_s else seen.box
        verdict = seen.verdict
        if verdict is None and asker and not asker.id:
            verdict = asker.verdict
        if seen.proposal is not None or verdict is not None:
            together = odds_of(sighting, frame.size, roster.numbers, seen.proposal, verdict)
            seen.backing = together - seen.odds
        if seen.proposal is not None:
            seen.backing -= _doubt_as_a_piece(seen.box, roster)
        if roster.accepts(seen, asker):
            found.append(seen)
            claims.append(rivals.Claim(seen.box, sighting, asker, fresh=True))
        else:
            queue.distrust(sighting.key, judged=verdict is not None)
    looked_at = {each.key for each in parts.sightings}.union(parts.empty)
    for entry in roster.entries:
        last = entry.observation and entry.observation.sighting
        if (
            last
            and entry.key not in looked_at
            and entry.state in (State.CANDIDATE, State.CONFIRMED)
        ):
            claims.append(rivals.Claim(entry.box, last, entry, fresh=False))
    if len(claims) > 1:
        doubles = rivals.doubles(claims, frame.size[1])
        for index in doubles:
            queue.distrust(claims[index].sighting.key)
        found = [each for index, each in enumerate(found) if index not in doubles]
    _judge_clearness(found, frame.size)
    return found


def of_detections(
    found: Proposals, size: tuple[int, int], recent: list[Entry], numbers: Numbers, *, splits: bool
) -> list[Observation]:
    """If it `splits`, one box round two people becomes a box for each."""
    known = [each for each in recent if each.id]
    places = stacked([each.box for each in known])
    boxes, sources, owners = merged.split(found.boxes, places if splits else places[:0])
    union, inside = overlaps(boxes, places)
    inside *= [each.state is State.CONFIRMED for each in known]
    observations = [
        Observation(
            box=box,
            odds=logit(found.scores[source]),
            look=found.looks[source],
            backing=-numbers.within_another * min(1.0, on_others) ** 2,
            frame=found.frame,
            # Where two people are expected, a box may hold some of each.
            clear=_UNSURE if shared > 1 else 1.0,
        )
        for box, source, shared, on_others in zip(
            boxes, sources, (union > 0.2).sum(1), inside.sum(1).tolist(), strict=True
        )
    ]
    for each, owner in zip(observations, owners.tolist(), strict=True):
        if owner >= 0:
            each.asker, each.clear = known[owner].track or 0, 0.0
    _judge_clearness(observations, size)
    return observations
