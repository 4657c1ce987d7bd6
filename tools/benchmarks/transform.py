"""`distance_transform` against the textbook lower envelope, and the whole tree at that size."""

import numba
import numpy as np

from posewire.pictorial import Edge, Tree, distance_transform
from tools.benchmarks.timing import median_ms

WEIGHTS = (0.4, 0.6, 0.8, 1.0)


@numba.njit(fastmath=True)
def lower_envelope(lines: np.ndarray, weight: float) -> np.ndarray:
    """Algorithm 1 of Felzenszwalb and Huttenlocher 2012, along the middle axis."""
    out, n = np.empty_like(lines), lines.shape[1]
    f, v, z = np.empty(n, lines.dtype), np.empty(n, np.int64), np.empty(n + 1)
    for outer, inner in np.ndindex(lines.shape[0], lines.shape[2]):
        for q in range(n):
            f[q] = lines[outer, q, inner]
        k, v[0], z[0], z[1] = 0, 0, -1e30, 1e30
        for q in range(1, n):
            while True:
                s = (f[q] - f[v[k]] + weight * (q * q - v[k] ** 2)) / (2 * weight * (q - v[k]))
                if s > z[k]:
                    break
                k -= 1
            k += 1
            v[k], z[k], z[k + 1] = q, s, 1e30
        k = 0
        for q in range(n):
            while z[k + 1] < q:
                k += 1
            out[outer, q, inner] = f[v[k]] + weight * (q - v[k]) ** 2
    return out


def textbook(cost: np.ndarray) -> np.ndarray:
    shape = cost.shape
    for axis, weight in enumerate(WEIGHTS):
        cost = lower_envelope(cost.reshape(int(np.prod(shape[:axis])), shape[axis], -1), weight)
    return cost.reshape(shape)


def main() -> None:
    rng = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        cost = rng.uniform(0, 8, (125, 125, 8, 4)).astype(dtype)
        np.testing.assert_allclose(distance_transform(cost, WEIGHTS), textbook(cost), atol=1e-5)
        ours = median_ms(lambda c=cost: distance_transform(c, WEIGHTS))
        theirs = median_ms(lambda c=cost: textbook(c))
        print(
            f"125 x 125 x 8 x 4, {dtype.__name__}: {ours:.2f} ms, "
            f"textbook {theirs:.1f} ms, {theirs / ours:.1f} times as fast"
        )
    edges = [
        Edge(parent, *rng.integers(-9, 10, (2, 32, 2)), WEIGHTS[::-1])
        for parent in (0, 0, 2, 0, 4, 0, 6, 0, 8)
    ]
    tree = Tree((4, 8, 125, 125), edges, limit=8)
    unaries = rng.uniform(0, 8, (10, 4, 8, 125, 125)).astype(np.float32)
    print(f"max-sum on ten such parts: {median_ms(lambda: tree.best(unaries)):.1f} ms")


if __name__ == "__main__":
    main()
