"""How the prior α_t follows from the slices before it.

Dynamics are a module built as `Dynamics(spec)` and called as `dynamics(alpha, gaps)`, with
shapes (t, K) and (t,). Row i of the result is the expected step from slice i to the next one,
`gaps[i]` later, and may depend on rows up to i only. `Prior` trains any weights that they have.
"""

import torch
from torch import Tensor, nn

from vadtm.model.settings import Spec

MAX_REACH = 3.0  # a movement is carried no more than this many steps into a gap


class Walk(nn.Module):
    """A random walk: the next slice is expected to be like this one."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()

    def forward(self, alpha: Tensor, gaps: Tensor) -> Tensor:
        return torch.zeros_like(alpha)


class Elman(nn.Module):
    """A plain recurrent network, which reads each topic's path on its own.

    All topics share its weights, so 20 slices of 50 topics are a thousand examples and not 20.
    """

    cell: type[nn.RNN | nn.LSTM] = nn.RNN

    def __init__(self, spec: Spec, hidden: int = 16) -> None:
        super().__init__()
        self.recurrence = self.cell(3, hidden)
        self.step = nn.Linear(hidden, 1)

    def forward(self, alpha: Tensor, gaps: Tensor) -> Tensor:
        seen = torch.arange(1, len(alpha) + 1, device=alpha.device)[:, None]
        reach = gaps.clamp(max=MAX_REACH)[:, None]
        speed = torch.cat([torch.zeros_like(alpha[:1]), alpha.diff(dim=0) / reach[:-1]])
        level = alpha - alpha.cumsum(0) / seen
        # In units of the usual step so far, so that any corpus looks alike to the network.
        unit = (speed.square().mean(1, keepdim=True).cumsum(0) / seen).sqrt() + 1e-4
        inputs = torch.stack([level / unit, speed / unit, reach.log().expand_as(alpha)], 2)
        states, _ = self.recurrence(inputs.asinh())  # (t, K, hidden)
        return self.step(states)[..., 0] * unit * reach


class LSTM(Elman):
    """Gates around a memory cell, which carry a pattern over many slices."""

    cell = nn.LSTM

    def __init__(self, spec: Spec, hidden: int = 16) -> None:
        super().__init__(spec, hidden)
        # Forget gates start open, to hold for 2 to 32 slices, and input gates as far closed.
        memory = torch.linspace(0, 3.5, hidden)
        with torch.no_grad():
            self.recurrence.get_parameter("bias_ih_l0")[: 2 * hidden] = torch.cat([-memory, memory])
