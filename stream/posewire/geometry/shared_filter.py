"""A Kalman filter for many members who share one state, at a cost linear in their number.

Given the shared state g, the members are independent (Friedland's two-stage filter):

    g ~ N(shared, shared_covariance)
    member i | g ~ N(means[i] + links[i] (g - shared), covariances[i])

While g is constant this equals the joint filter. When g drifts, each member's own uncertainty stays
right at that step, and only the correlation that g's past leaves between members is dropped.
"""

import numpy as np


def transposed(matrices: np.ndarray) -> np.ndarray:
    return matrices.swapaxes(-1, -2)


def sandwiched(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return outer @ inner @ transposed(outer)


def diagonal(values: np.ndarray) -> np.ndarray:
    """(n, k) as n diagonal matrices."""
    return values[..., None] * np.eye(values.shape[-1])


class SharedFilter:
    def __init__(self, member_size: int, shared_variances: np.ndarray) -> None:
        self.shared = np.zeros(len(shared_variances))
        self.shared_covariance = np.diag(shared_variances)
        self.means = np.zeros((0, member_size))
        self.covariances = np.zeros((0, member_size, member_size))
        self.links = np.zeros((0, member_size, len(shared_variances)))

    def select(self, rows: list[int]) -> None:
        """Keeps these members, in this order. Row -1 makes room for one whom `start` is to fill."""
        self.means, self.covariances, self.links = (
            np.concatenate([array, np.zeros((1, *array.shape[1:]))])[rows]
            for array in (self.means, self.covariances, self.links)
        )

    def start(self, rows: np.ndarray, means: np.ndarray, variances: np.ndarray) -> None:
        self.means[rows], self.covariances[rows], self.links[rows] = means, diagonal(variances), 0

    def move_members(
        self, means: np.ndarray, by_member: np.ndarray, by_shared: np.ndarray, noise: np.ndarray
    ) -> None:
        """To `means`, by a step with these Jacobians."""
        self.means, self.links = means, by_member @ self.links + by_shared
        self.covariances = sandwiched(by_member, self.covariances) + noise

    def drift(self, kept: np.ndarray, variances: np.ndarray) -> None:
        """Each part of g keeps this share of itself, and gains noise towards that variance."""
        before, carried = self.shared_covariance, kept[:, None] * self.shared_covariance
        self.shared = kept * self.shared
        self.shared_covariance = carried * kept + np.diag((1 - kept**2) * variances)
        # The members were linked to the old g, which the new one tells only in part.
        back = np.linalg.solve(self.shared_covariance, carried).T
        self.covariances += sandwiched(self.links, before - back @ carried)
        self.links = self.links @ back

    def change_axes(self, of_member: np.ndarray, of_shared: np.ndarray) -> None:
        """By two rotations."""
        self.means, self.shared = self.means @ of_member.T, of_shared @ self.shared
        self.covariances = sandwiched(of_member, self.covariances)
        self.shared_covariance = sandwiched(of_shared, self.shared_covariance)
        self.links = of_member @ self.links @ of_shared.T

    def spread(self, rows: np.ndarray, by_member: np.ndarray, by_shared: np.ndarray) -> np.ndarray:
        """The covariance of a linear function of each of these members and g."""
        linked = by_member @ self.links[rows] + by_shared
        own = sandwiched(by_member, self.covariances[rows])
        return own + sandwiched(linked, self.shared_covariance)

    def applied(self, rows: np.ndarray, by_member: np.ndarray, by_shared: np.ndarray) -> np.ndarray:
        """The mean of that function."""
        return (by_member @ self.means[rows, :, None])[..., 0] + by_shared @ self.shared

    def correct(
        self,
        rows: np.ndarray,
        values: np.ndarray,
        by_member: np.ndarray,
        by_shared: np.ndarray,
        teaches: np.ndarray,
        learned: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        """By that function's `values` (rows, k), each measured with noise of 1.

        Only the rows that `teaches` marks move g. `learned` marks the parts of a member and of g
        that may change; the others are allowed for, as in Schmidt's filter.
        """
        residuals = (values - self.applied(rows, by_member, by_shared))[..., None]
        covariances, before = self.covariances[rows], self.shared_covariance
        cross = covariances @ transposed(by_member)
        precision = np.linalg.inv(by_member @ cross + np.eye(values.shape[1]))
        gain, linked = cross @ precision, by_member @ self.links[rows] + by_shared
        weighted = transposed(linked) @ precision * teaches[:, None, None]
        after = np.linalg.inv(np.linalg.inv(before) + (weighted @ linked).sum(0))
        change = after @ (weighted @ residuals).sum(0)[:, 0]
        if learned:
            gain, change = gain * learned[0][:, None], change * learned[1]
            after = np.where(learned[1] | learned[1][:, None], after, before)

        kept = np.eye(covariances.shape[-1]) - gain @ by_member
        self.covariances[rows] = sandwiched(kept, covariances) + gain @ transposed(gain)
        self.links[rows] -= gain @ linked
        self.means[rows] += (gain @ residuals)[..., 0]
        self.means += self.links @ change
        self.shared, self.shared_covariance = self.shared + change, (after + after.T) / 2
