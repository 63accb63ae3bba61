"""The decoder's observation factor: how likely a batch's words are, given its topic shares."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from vadtm.data.batch import Batch


@dataclass(frozen=True)
class Likelihood:
    batch: Batch
    components: Tensor  # (U, C) φ in the batch's cells
    background_share: float

    def head(self, size: int) -> Self:
        return replace(self, batch=self.batch.head(size))

    def log_prob(self, theta: Tensor) -> Tensor:
        """Σ c·log p over the whole batch, differentiable in θ and φ."""
        return _SparseLogProb.apply(self._mix(theta), self.components, self.batch)

    def tokens(self, theta: Tensor) -> Tensor:
        """(B, K): how many of each document's tokens each topic is expected to have drawn."""
        batch, mix = self.batch, self._mix(theta)
        ratio = batch.counts / batch.dot(mix, self.components)
        return (mix * batch.sum_by_document(ratio, self.components))[:, : theta.shape[1]]

    def expected_counts(
        self, theta: Tensor, prior_tokens: float, leave_out: float, undamp: float = 0
    ) -> Tensor:
        """(U, C): how many of each cell's tokens each component is expected to have drawn.

        A token is judged by its document's shares with `leave_out` of its own vote taken away.
        Otherwise it would confirm whichever topic it is in already, and the topics would overfit.

        Damping a count to c^(1 − u) also takes away the repeats that a word has by chance. With
        `undamp` = u they come back, by a factor of (1 + its expected count)^u.
        """
        batch, phi, mix = self.batch, self.components, self._mix(theta)
        total = batch.lengths + prior_tokens / (1 - self.background_share)  # (B,) votes cast
        vote = mix * (leave_out / total[:, None])
        vote[:, theta.shape[1] :] = 0  # the background's share does not hang on any token
        p, squares = batch.dot(mix, phi), phi.square()
        normaliser = torch.maximum(p - batch.dot(vote, squares) / p, 0.05 * p)  # (N,)
        weights = batch.counts / normaliser
        if undamp:
            weights *= (1 + batch.spread(batch.lengths) * p).pow(undamp)
        counts = batch.sum_by_cell(weights, mix).mul_(phi)
        return counts.addcmul_(batch.sum_by_cell(weights / p, vote), squares, value=-1).relu_()

    def background_repeats(self, counts: Tensor, undamp: float) -> Tensor:
        """(U,): what damping took from the `counts` (U, C) of words that the background repeats.

        Without these, a long document would be too flat for the background to tell common words.
        """
        lengths = self.batch.lengths
        typical = lengths.square().sum() / lengths.sum()  # of a token's document
        expected = 0.4 * typical * self.background_share * self.components[:, -1]
        return counts.sum(1) * ((1 + expected).pow(undamp) - 1)

    def _mix(self, theta: Tensor) -> Tensor:
        share = self.background_share
        return pad((1 - share) * theta, (0, 1), value=share) if share else theta


class _SparseLogProb(torch.autograd.Function):
    """Autograd's own rule for a sampled product would build a dense (B, U) gradient."""

    @staticmethod
    def forward(ctx: Any, mix: Tensor, components: Tensor, batch: Batch) -> Tensor:
        p = batch.dot(mix, components)
        ctx.batch = batch
        ctx.save_for_backward(mix, components, p)
        return (batch.counts * p.log()).sum()

    @staticmethod
    def backward(ctx: Any, *grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        mix, components, p = ctx.saved_tensors
        weights = grad[0] * ctx.batch.counts / p
        return (
            ctx.batch.sum_by_document(weights, components) if ctx.needs_input_grad[0] else None,
            ctx.batch.sum_by_cell(weights, mix) if ctx.needs_input_grad[1] else None,
            None,
        )
