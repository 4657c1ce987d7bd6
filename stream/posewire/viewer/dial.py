"""The budget that the pages have chosen, kept where a restart of capture cannot lose it."""

import math


class BudgetDial:
    def __init__(self, launched_ms: float = 0) -> None:
        """Without `launched_ms`, the run's own budget is one frame period."""
        self._launched_ms = self.usual_ms = self._in_force_ms = launched_ms
        self._chosen_ms: float | None = None

    def choose(self, budget_ms: float) -> None:
        """0 goes back to the run's own."""
        self._chosen_ms = budget_ms

    def observe(self, in_force_ms: float, period_ms: float) -> None:
        self._in_force_ms, self.usual_ms = in_force_ms, self._launched_ms or period_ms

    @property
    def budget_ms(self) -> float:
        if self._chosen_ms is None:
            return self._in_force_ms
        return self._chosen_ms or self.usual_ms

    @property
    def unheeded(self) -> bool:
        """Whether capture has to be told, for the first time or again."""
        return not math.isclose(self.budget_ms, self._in_force_ms, abs_tol=0.001)
