"""The Gaussian-process latent variable model (Lawrence 2005)."""

import numpy as np
from scipy.optimize import minimize

from posewire.estimation.gp import Kernel, evidence


def gplvm(data: np.ndarray, start: np.ndarray, steps: int = 100) -> np.ndarray:
    """The latent points, under a unit Gaussian prior, from which a GP best explains `data`."""
    data, parameters = data - data.mean(0), start.shape[1] + 2

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        points = values[parameters:].reshape(start.shape)
        value, by_logs, by_points = evidence(Kernel.from_logs(values[:parameters]), points, data)
        return 0.5 * (points**2).sum() - value, np.concatenate(
            [-by_logs, (points - by_points).ravel()]
        )

    logs = np.log([*start.std(0) * 1.5, data.var(), 0.1 * data.var()])
    bounds = [*np.add.outer(logs, [-3, 3]), *[(None, None)] * start.size]
    found = minimize(
        loss,
        np.concatenate([logs, start.ravel()]),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": steps},
    )
    return found.x[parameters:].reshape(start.shape)
