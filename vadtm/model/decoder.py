"""The decoder: a dynamic factor graph over the topics' word distributions.

Its observation factor is the `Likelihood` of each slice's words. Its dynamic factor is a module
built as `Factor(spec)` and called as `factor(beta, gaps)`, with shapes (T, V, C) and (T − 1,),
which returns the energy of β's path as a scalar.
"""

from typing import Any

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec


class RandomWalk(nn.Module):
    """Σ_t ‖β_t − β_{t−1}‖² / (2σ²Δt)."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.variance = spec.settings.drift_variance

    def forward(self, beta: Tensor, gaps: Tensor) -> Tensor:
        steps = torch.linalg.vector_norm(beta.diff(dim=0), dim=(1, 2))
        return (steps.square() / gaps).sum() / (2 * self.variance)


class Decoder(nn.Module):
    components: Tensor  # (T, V, C) φ; (1, V, C) while the slices are tied
    share: Tensor  # s
    energy: Tensor  # the dynamic factor at the last update

    def __init__(self, factor: nn.Module, background_share: float) -> None:
        super().__init__()
        self.factor = factor
        self.register_buffer("share", torch.tensor(background_share, dtype=torch.float64))
        self.register_buffer("components", torch.empty(0, 0, 0))
        self.register_buffer("energy", torch.zeros(()))
        self.register_load_state_dict_pre_hook(adopt_shapes)

    @property
    def background_share(self) -> float:
        return float(self.share)

    @property
    def num_topics(self) -> int:
        return self.components.shape[2] - bool(self.background_share)

    def forward(self, batch: Batch) -> Likelihood:
        components = self.components.flatten(0, 1).index_select(0, batch.cells(self.components))
        return Likelihood(batch, components, self.background_share)


def adopt_shapes(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Buffers change shape as topics are dropped and slices untied: take the saved shapes."""
    for name, buffer in module.named_buffers(recurse=False):
        if prefix + name in state:
            setattr(module, name, buffer.new_empty(state[prefix + name].shape))
