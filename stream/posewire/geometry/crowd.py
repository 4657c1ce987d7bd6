"""Everyone on the floor, filtered together, so that each tells the floor's slope for the rest."""

from dataclasses import dataclass

import numpy as np

from posewire.core.messages import Track
from posewire.geometry import floor, pace, standing
from posewire.geometry.shared_filter import SharedFilter, diagonal, sandwiched
from posewire.geometry.sightlines import HEAD, Sightlines
from posewire.geometry.standing import FURTHEST_M, PLACE, SLOPE, STATURE, VELOCITY, Station

_GATE = 13.8  # chi-squared of the bearing and the feet, which one look in a thousand passes
_POSTURE_GATE = 9.0  # what the head may add to that
_SURPRISE = 6.0  # beyond this, a look counts for less
_STRIKES = 3  # looks in a row that are outside the gate: the id is on another body
_CENTRE_SIGMA_M = 0.07  # a body is no point, and the middle of its box is not quite its own


@dataclass
class Member:
    row: int
    stint: int
    looked_s: float | None = None  # None until they have been measured
    strikes: int = 0
    odd: bool = False  # not of an adult's stature, or not always


class Crowd:
    def __init__(self, prior: floor.Prior, *, carried: bool) -> None:
        """A `carried` frame is the camera's own, and any other is the world's."""
        self._prior, self._carried, self._now_s = prior, carried, 0.0
        self._filter = SharedFilter(standing.PERSON_SIZE, prior.variances)
        self._members: dict[int, Member] = {}
        self._lately = np.zeros((0, 2))  # each row's recent velocity

    def predict(self, elapsed_s: float, travelled_m: float) -> None:
        state = self._filter
        self._now_s += elapsed_s
        share = -np.expm1(-elapsed_s / pace.LATELY_S)
        self._lately += share * (state.means[:, VELOCITY] - self._lately)
        bump_m = self._prior.flat.bump_m
        state.move_members(
            *standing.stepped(state.means, state.shared, elapsed_s, bump_m, carried=self._carried)
        )
        state.drift(self._prior.kept(elapsed_s, travelled_m), self._prior.variances)

    def carry_over(self, change: np.ndarray) -> None:
        """Into another frame of the world, by a 4 x 4 motion about the vertical."""
        state, turn = self._filter, change[:2, :2]
        by_person, by_shared = np.eye(standing.PERSON_SIZE), np.eye(standing.SHARED_SIZE)
        by_person[PLACE, PLACE] = by_person[VELOCITY, VELOCITY] = by_shared[SLOPE, SLOPE] = turn
        state.change_axes(by_person, by_shared)
        state.means[:, PLACE] += change[:2, 3]
        self._lately = self._lately @ turn.T

    def keep(self, people: list[Track]) -> None:
        """These are the rows from now on. Whoever starts a new stint starts from nothing."""
        known = [self._members.get(person.id) for person in people]
        members = [
            member if member and member.stint == person.stint else Member(-1, person.stint)
            for member, person in zip(known, people, strict=True)
        ]
        if (rows := [member.row for member in members]) != list(range(len(self._filter.means))):
            self._filter.select(rows)
            self._lately = np.vstack([self._lately, np.zeros(2)])[rows]
        self._members = {person.id: member for person, member in zip(people, members, strict=True)}
        for row, member in enumerate(members):
            member.row = row

    def unplaced(self) -> list[bool]:
        return [member.looked_s is None for member in self._members.values()]

    def observe(
        self, rows: np.ndarray, seen: Sightlines, measured: np.ndarray, station: Station
    ) -> None:
        """One that was not `measured` only places a newcomer, until someone does look at them."""
        state, everyone = self._filter, list(self._members.values())
        members = [everyone[row] for row in rows.tolist()]
        fresh = np.array([each.looked_s is None or each.strikes >= _STRIKES for each in members])
        if fresh.any():
            self._start(rows[fresh], seen.of(fresh), station)
        angles, by_person, by_shared = standing.expected(state.means[rows], state.shared, station)
        residuals = ((seen.angles - angles + np.pi) % (2 * np.pi) - np.pi)[..., None]

        spread = state.spread(rows, by_person, by_shared) + diagonal(seen.sigmas**2)
        misfits = np.linalg.solve(np.linalg.cholesky(spread), residuals)[..., 0] ** 2
        misplaced = misfits[:, :HEAD].sum(1) * ~fresh
        outside = misplaced > _GATE
        stooped = (misfits[:, HEAD] > _POSTURE_GATE) & ~outside & ~fresh
        state.covariances[rows[stooped], STATURE, STATURE] += standing.ODD_STATURE_SIGMA_M**2
        odd = state.covariances[rows, STATURE, STATURE] > 2 * standing.STATURE_SIGMA_M**2
        odd |= np.array([each.odd for each in members]) & ~fresh

        # Looks that come faster than their errors change are worth no more than fewer would be.
        since_s = np.array([max(self._now_s - (each.looked_s or 0), 1e-4) for each in members])
        worth = np.tanh(np.where(fresh, np.inf, since_s)[:, None] / (2 * seen.lasts_s))
        worth /= np.maximum(misplaced / _SURPRISE, 1)[:, None]
        worth[outside] = 1e-9
        unmixing = standing.unmixing(by_person, seen.sigmas / np.sqrt(worth))
        by_person, by_shared = unmixing @ by_person, unmixing @ by_shared
        values = (unmixing @ residuals)[..., 0] + state.applied(rows, by_person, by_shared)
        # Children, stoopers, and boxes round half a person or two, say nothing of the floor.
        for part, teaches, learned in (
            (standing.PROPORTION, measured & seen.clear & ~odd, None),
            (standing.WHEREABOUTS, measured, standing.OF_MOTION),
        ):
            state.correct(
                rows, values[:, part], by_person[:, part], by_shared[:, part], teaches, learned
            )
        offsets = (state.means[:, PLACE] - station.place).clip(-FURTHEST_M, FURTHEST_M)
        state.means[:, PLACE] = station.place + offsets

        for index, member in enumerate(members):
            member.looked_s, member.odd = self._now_s if measured[index] else None, odd[index]
            member.strikes = member.strikes + 1 if outside[index] else 0

    def _start(self, rows: np.ndarray, seen: Sightlines, station: Station) -> None:
        state, bump_m = self._filter, self._prior.flat.bump_m
        means, variances = standing.newcomers(
            seen, state.shared, state.shared_covariance, station, bump_m
        )
        state.start(rows, means, variances)
        self._lately[rows] = 0

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """Everyone's position and velocity (n, 4), and their covariances."""
        state = self._filter
        shared, covariance = floor.perhaps_flat(state.shared, state.shared_covariance, self._prior)
        people = state.means + state.links @ (shared - state.shared)
        means, links = people[:, :4], state.links[:, :4].copy()
        if self._carried:
            means[:, VELOCITY], by_shared = standing.apparent_velocity(people, shared)
            links[:, VELOCITY] += by_shared
        covariances = state.covariances[:, :4, :4] + sandwiched(links, covariance)
        covariances[:, PLACE, PLACE] += _CENTRE_SIGMA_M**2 * np.eye(2)
        if not self._carried:
            means[:, VELOCITY] = pace.likeliest(
                means[:, VELOCITY], covariances[:, 2:, 2:], self._lately
            )
        return means, covariances
