"""How the prior α_t follows from the slices before it.

Dynamics are a module built as `Dynamics(spec)` and called as `dynamics(alpha, gaps)`, with
shapes (t, K) and (t,). Row i of the result is the expected step from slice i to the next one,
`gaps[i]` later, and may depend on rows up to i only.
"""

import torch
from torch import Tensor, nn

from vadtm.model.settings import Spec


class Walk(nn.Module):
    """A random walk: the next slice is expected to be like this one."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()

    def forward(self, alpha: Tensor, gaps: Tensor) -> Tensor:
        return torch.zeros_like(alpha)


class Elman(nn.Module):
    """A plain recurrent network."""

    cell: type[nn.RNN | nn.LSTM] = nn.RNN

    def __init__(self, spec: Spec, hidden: int = 32) -> None:
        super().__init__()
        self.recurrence = self.cell(spec.topics, hidden)
        self.step = nn.Linear(hidden, spec.topics)

    def forward(self, alpha: Tensor, gaps: Tensor) -> Tensor:
        return self.step(self.recurrence(alpha)[0]) * gaps[:, None]


class LSTM(Elman):
    """Gates around a memory cell, which carry a pattern over many slices."""

    cell = nn.LSTM
