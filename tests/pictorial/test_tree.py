import itertools

import numpy as np
import pytest

from posewire.pictorial import Edge, Tree


def random_problem(seed):
    """Oriented parts for even seeds; joints with a mixture of offsets for odd ones."""
    rng = np.random.default_rng(seed)
    shape, parts, anchors = ((1, 1, 2, 3), 5, 3) if seed % 2 else ((2, 3, 3, 2), 3, 6)
    edges = []
    for part in range(1, parts):
        child = rng.integers(-1, 2, (anchors, 2))
        parent = rng.integers(-1, 2, (shape[0] * shape[1], 2))
        child[0] = parent[0] = 0
        rest = 0 if seed % 2 else rng.uniform(-0.4, 0.4) + seed % 4
        edges.append(
            Edge(
                rng.integers(part),
                child,
                parent,
                tuple(rng.uniform(0.1, 1, 4)),
                rest,
                rng.random(anchors),
            )
        )
    return shape, edges, rng.uniform(0, 4, (parts, *shape)), np.inf if seed % 3 else 1.5


def enumerate_energies(shape, edges, unaries, limit, reduce):
    """The energy of every pose, straight from its definition, with one axis a part."""
    labels, layers = list(np.ndindex(shape)), shape[0] * shape[1]
    grids = np.ix_(*[np.arange(len(labels))] * len(unaries))
    total = sum(unary.ravel()[grid] for unary, grid in zip(unaries, grids, strict=True))
    for part, edge in enumerate(edges, 1):
        pair = np.full((len(labels), len(labels), len(edge.child_anchors)), np.inf)
        for (i, child), (j, parent) in itertools.product(enumerate(labels), repeat=2):
            for link in range(child[0] * shape[1] + child[1], len(edge.child_anchors), layers):
                here = np.add(child, [0, 0, *edge.child_anchors[link]])
                there = np.add(
                    parent, [0, 0, *edge.parent_anchors[parent[0] * shape[1] + parent[1]]]
                )
                stretch = here - there - [0, edge.rest_angle, 0, 0]
                stretch[1] = min(stretch[1] % shape[1], -stretch[1] % shape[1])
                costs = edge.weights * stretch**2
                if (
                    all(
                        0 <= v < n for end in (here, there) for v, n in zip(end, shape, strict=True)
                    )
                    and costs.max() <= limit
                ):
                    pair[i, j, link] = costs.sum() + edge.anchor_costs[link]
        total = total + reduce(pair)[grids[part], grids[edge.parent]]
    return total


def joint_distribution(*problem):
    weights = np.exp(
        -enumerate_energies(*problem, lambda pair: -np.logaddexp.reduce(-pair, axis=2))
    )
    return weights / weights.sum()


@pytest.mark.parametrize("seed", range(12))
def test_best_pose_equals_exhaustive_search_and_attains_its_energy(seed):
    shape, edges, unaries, limit = problem = random_problem(seed)
    energies = enumerate_energies(*problem, lambda pair: pair.min(2))
    tree = Tree(shape, edges, limit)
    labels, energy = tree.best(unaries)
    assert energy == pytest.approx(energies.min(), abs=1e-4)
    assert energies[tuple(np.ravel_multi_index(labels[:, :4].T, shape))] == pytest.approx(
        energy, abs=1e-4
    )
    assert tree.energy(unaries, labels) == pytest.approx(energy, abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_marginals_equal_enumeration(seed):
    shape, edges, unaries, limit = problem = random_problem(seed)
    joint = joint_distribution(*problem)
    for part, marginal in enumerate(Tree(shape, edges, limit).posterior(unaries).marginals):
        np.testing.assert_allclose(
            marginal.ravel(),
            np.moveaxis(joint, part, 0).reshape(marginal.size, -1).sum(1),
            atol=1e-5,
        )


@pytest.mark.parametrize("seed", range(4))
def test_sample_frequencies_match_the_posterior(seed):
    shape, edges, unaries, limit = problem = random_problem(seed)
    posterior = Tree(shape, edges, limit).posterior(unaries)
    cells = np.ravel_multi_index(
        posterior.sample(40_000, np.random.default_rng(seed))[..., :4].T, shape
    )
    counts = np.zeros((np.prod(shape),) * len(unaries))
    np.add.at(counts, tuple(cells), 1 / 40_000)
    np.testing.assert_allclose(counts, joint_distribution(*problem), atol=0.006)
    for drawn, marginal in zip(cells, posterior.marginals, strict=True):
        np.testing.assert_allclose(
            np.bincount(drawn, minlength=marginal.size) / 40_000, marginal.ravel(), atol=0.012
        )


@pytest.mark.parametrize("seed", range(3))
def test_large_grids_attain_their_energy(seed):
    rng = np.random.default_rng(seed)
    edges = [
        Edge(parent, *rng.integers(-9, 10, (2, 8, 2)), (0.5, 0.3, 0.2, 0.4), 1.0)
        for parent in (0, 0, 1)
    ]
    tree, unaries = Tree((2, 4, 37, 130), edges, limit=8), rng.uniform(0, 8, (4, 2, 4, 37, 130))
    labels, energy = tree.best(unaries)
    assert tree.energy(unaries, labels) == pytest.approx(energy, abs=1e-4)
    assert tree.energy(unaries, tree.posterior(unaries).sample(50, rng)).min() >= energy - 1e-4


def test_refuses_a_model_that_cannot_fit():
    tree = Tree((1, 1, 3, 3), [Edge(0, [[0, 5]], [[0, 0]], (0, 0, 1, 1))])
    with pytest.raises(ValueError, match="no pose"):
        tree.best(np.zeros((2, 1, 1, 3, 3)))
