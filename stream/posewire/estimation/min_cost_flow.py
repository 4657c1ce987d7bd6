"""Min-cost flow with unit capacities."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching


def cheapest_paths(
    costs: np.ndarray, path_cost: float, links: dict[tuple[int, int], float]
) -> list[list[int]]:
    """Disjoint paths through an acyclic graph, of least total cost. A path pays `path_cost`, its
    nodes' `costs` and its `links`'.

    With unit capacities, the flow is a perfect matching of nodes' exits to nodes' entries: a node
    matched to itself is unused, and spare rows and columns stand for the source and the sink.
    """
    count = len(costs)
    entries = [(first, second, cost) for (first, second), cost in links.items()]
    entries += [(count + second, count + first, 0.0) for first, second in links]
    for node in range(count):
        entries += [
            (node, node, -costs[node]),
            (count + node, node, path_cost),
            (node, count + node, 0.0),
            (count + node, count + node, 0.0),
        ]
    if not entries:
        return []
    rows, columns, weights = map(np.array, zip(*entries, strict=True))
    graph = coo_array((weights - weights.min() + 1, (rows, columns)), (2 * count, 2 * count))
    following, paths = min_weight_full_bipartite_matching(graph.tocsr())[1], []
    for start in np.sort(following[count:][following[count:] < count]):
        paths.append([int(start)])
        while following[paths[-1][-1]] < count:
            paths[-1].append(int(following[paths[-1][-1]]))
    return paths
