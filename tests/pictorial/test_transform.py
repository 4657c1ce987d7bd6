import numpy as np
import pytest

from posewire.pictorial import distance_transform


def brute_force(cost, weights, cyclic):
    cells = np.indices(cost.shape).reshape(cost.ndim, -1).T
    steps = np.abs(cells[:, None] - cells[None])
    for axis in cyclic:
        steps[..., axis] = np.minimum(steps[..., axis], cost.shape[axis] - steps[..., axis])
    return (cost.ravel() + steps**2 @ weights).min(1).reshape(cost.shape)


@pytest.mark.parametrize("seed", range(120))
def test_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = [(300,), (130, 3), (2, 140), (7, 1, 9), (5, 6, 4, 3), (1,)][seed % 6]
    cost = rng.uniform(-1, 1, shape) * rng.choice([0.5, 8, 1e5])
    cost[rng.random(shape) < rng.choice([0, 0, 0.3, 0.98, 1])] = np.inf
    if seed % 17 == 0:
        cost.flat[0] = -np.inf
    cost = cost.astype(rng.choice([np.float32, np.float64]))
    weights = rng.choice([0, 1e-3, 0.4, 1, 30], len(shape))
    cyclic = tuple(np.flatnonzero(rng.random(len(shape)) < 0.4))
    before, found = cost.copy(), distance_transform(cost, weights, cyclic=cyclic)
    assert found.dtype == cost.dtype
    tolerance = (
        1e-9 if cost.dtype == float else 2e-7 * np.abs(cost[np.isfinite(cost)]).max(initial=30)
    )
    np.testing.assert_allclose(found, brute_force(cost, weights, cyclic), rtol=1e-6, atol=tolerance)
    np.testing.assert_array_equal(cost, before)


def test_takes_lists_integers_and_strided_views():
    assert distance_transform([9, 0, 9, 9], [1]).tolist() == [1, 0, 1, 4]
    cost = np.random.default_rng(0).random((6, 8))
    np.testing.assert_allclose(
        distance_transform(cost.T, [0.1, 0.2]), distance_transform(cost, [0.2, 0.1]).T
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [1, 1]), "weights"),
        (([0, 1], [-1]), "weights"),
        (([0, np.nan], [1]), "NaN"),
        (([0, 1], [1], (1,)), "cyclic"),
    ],
)
def test_names_what_is_wrong(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        distance_transform(*arguments)
