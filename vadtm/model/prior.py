"""The time-varying prior: z ~ N(α_t, a²I), with α on a chain of its own."""

import torch
from torch import Tensor, nn

from vadtm.model.chain import add_link_forces, solve_chain
from vadtm.model.settings import Spec


class Prior(nn.Module):
    alpha: Tensor  # (T, K)

    def __init__(
        self, spec: Spec, dynamics: nn.Module, variance: float, step_variance: float
    ) -> None:
        super().__init__()
        self.dynamics, self.variance, self.step_variance = dynamics, variance, step_variance
        self.register_buffer("alpha", torch.zeros(spec.slices, spec.topics))

    def update(self, sums: Tensor, documents: Tensor, gaps: Tensor) -> None:
        """Set α to each slice's mean of z, smoothed along the path that the dynamics expect.

        `sums` (T, K) adds up the posterior means of each slice's `documents` (T,).
        """
        stiffness = 1 / (self.step_variance * gaps)
        with torch.no_grad():
            steps = self.dynamics(self.alpha[:-1], gaps) if len(gaps) else self.alpha[:0]
        target = add_link_forces(sums / self.variance, -stiffness[:, None] * steps)
        curvature = (documents[:, None] / self.variance).repeat(1, sums.shape[1])
        self.alpha = solve_chain(curvature, stiffness, target)
        self._train_dynamics(gaps)

    def _train_dynamics(self, gaps: Tensor, steps: int = 50) -> None:
        weights = list(self.dynamics.parameters())
        if not weights or not len(gaps):
            return
        optimizer = torch.optim.Adam(weights, 0.01)
        with torch.enable_grad():
            for _ in range(steps):
                errors = self.alpha.diff(dim=0) - self.dynamics(self.alpha[:-1], gaps)
                (errors.square() / gaps[:, None]).mean().backward()
                optimizer.step()
                optimizer.zero_grad()
