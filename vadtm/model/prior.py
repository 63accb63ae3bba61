"""The time-varying prior: z ~ N(α_t, a²I), with α on a chain of its own."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from vadtm.model.chain import add_link_forces, solve_chain
from vadtm.model.settings import Spec

MIN_SLICES = 6  # with fewer, there is nothing to learn from and still check
MAX_SLICES = 400  # the dynamics learn from the latest, which bounds the cost
CHECKS, STEPS_PER_CHECK = 6, 10  # in each update
LATELY = 3  # steps


class Prior(nn.Module):
    alpha: Tensor  # (T, K)

    def __init__(
        self, spec: Spec, dynamics: nn.Module, variance: float, step_variance: float
    ) -> None:
        super().__init__()
        has_weights = any(weight.requires_grad for weight in dynamics.parameters())
        self.dynamics = Learned(dynamics) if has_weights else dynamics
        self.variance, self.step_variance = variance, step_variance
        self.register_buffer("alpha", torch.zeros(spec.slices, spec.topics))

    @torch.no_grad()
    def update(self, sums: Tensor, documents: Tensor, gaps: Tensor) -> None:
        """Set α to each slice's mean of z, smoothed along the path that the dynamics expect.

        `sums` (T, K) adds up the posterior means of each slice's `documents` (T,).
        """
        stiffness = 1 / (self.step_variance * gaps)
        steps = self.dynamics(self.alpha[:-1], gaps) if len(gaps) else self.alpha[:0]
        target = add_link_forces(sums / self.variance, -stiffness[:, None] * steps)
        curvature = (documents[:, None] / self.variance).repeat(1, sums.shape[1])
        self.alpha = solve_chain(curvature, stiffness, target)
        if isinstance(self.dynamics, Learned):
            # They learn from the slices' own means. In α they would find their own steps again,
            # and each slice would give away the next.
            filled = documents.nonzero()[-MAX_SLICES:, 0]
            times = torch.cat([gaps.new_zeros(1), gaps.cumsum(0)])[filled]
            noise = self.variance / documents[filled]
            spread = self.step_variance * times.diff() + noise[:-1] + noise[1:]
            self.dynamics.learn(sums[filled] / documents[filled, None], times.diff(), 1 / spread)

    @torch.no_grad()
    def expected_steps(self, gaps: Tensor, count: int) -> Tensor:
        """(T - 1 + count, K): the step expected after each slice, then on into the future."""
        alpha, gaps = self.alpha, torch.cat([gaps, gaps.new_ones(count)])
        # Trust scales the finished path. Scaling each step on the way would stretch a season.
        untamed = self.dynamics.best if isinstance(self.dynamics, Learned) else self.dynamics
        for _ in range(count - 1):
            step = untamed.eval()(alpha, gaps[: len(alpha)])[-1:]
            alpha = torch.cat([alpha, alpha[-1:] + step])
        return self.dynamics(alpha, gaps)


class Learned(nn.Module):
    """Dynamics with weights, followed only as far as they foretell slices they did not learn from.

    A copy learns from the first three quarters of the steps. Whenever it does better on the last
    quarter, its weights are taken. `trust`, from 0 (the walk) to 1, scales the steps.
    """

    trust: Tensor

    def __init__(self, dynamics: nn.Module) -> None:
        super().__init__()
        self.best, self.learner = dynamics, deepcopy(dynamics)
        self._weights = [weight for weight in self.learner.parameters() if weight.requires_grad]
        self.requires_grad_(False)  # no batch gives them a gradient, and DDP must not wait for one
        self.register_buffer("trust", torch.zeros(()))

    def forward(self, alpha: Tensor, gaps: Tensor) -> Tensor:
        return self.trust * self.best.eval()(alpha, gaps)

    def learn(self, path: Tensor, gaps: Tensor, precision: Tensor) -> None:
        """`path` is (t + 1, K); `gaps` and the `precision` of each step are (t,)."""
        if len(path) < MIN_SLICES:
            return
        steps, split = path.diff(dim=0), len(gaps) * 3 // 4
        weight = precision[:, None] / (precision[:, None] * steps.square()).sum().clamp(min=1e-12)

        def judge(dynamics: nn.Module) -> tuple[Tensor, Tensor]:
            expected = dynamics.eval()(path[:-1], gaps)
            return _worth(expected[split:], steps[split:], weight[split:])

        gain, self.trust = judge(self.best)
        optimizer = torch.optim.AdamW(self._weights, 0.02, weight_decay=0.05)
        for _ in range(CHECKS):
            self.learner.train()
            for tensor in self._weights:
                tensor.requires_grad_()
            for _ in range(STEPS_PER_CHECK):
                with torch.enable_grad():
                    errors = steps[:split] - self.learner(path[:split], gaps[:split])
                    (weight[:split] * errors.square()).sum().backward()
                nn.utils.clip_grad_norm_(self._weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
            self.requires_grad_(False)
            if (verdict := judge(self.learner))[0] > gain:
                gain, self.trust = verdict
                self.best.load_state_dict(self.learner.state_dict())


def _worth(expected: Tensor, steps: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """The squared error saved against the walk, and the factor on `expected` that saves it.

    The factor is the slope of the real steps on the expected ones, shrunk to 0 where it is within
    two standard errors of 0. The last steps can overrule it: a pattern may have ended.
    """
    slope, error = _slope(expected, steps, weight)
    lately, late_error = _slope(expected[-LATELY:], steps[-LATELY:], weight[-LATELY:])
    shrunk = slope - 4 * error.square() / slope.clamp(min=1e-6)
    trust = torch.minimum(shrunk, lately + late_error).clamp(0, 1)
    return (weight * (steps.square() - (steps - trust * expected).square())).sum(), trust


def _slope(x: Tensor, y: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """The least-squares slope through the origin, and its standard error."""
    leverage = weight * x / ((weight * x.square()).sum() + 1e-12)
    slope = (leverage * y).sum()
    return slope, (leverage * (y - slope * x)).norm()
