"""Encoders: from a document's words to a Gaussian over z.

An encoder is a module built as `Encoder(spec)` and called as
`encoder(batch, likelihood, prior_mean) -> Posterior`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec

MAX_SHIFT = 0.15


class Posterior(NamedTuple):
    mean: Tensor  # (B, K)
    log_variance: Tensor  # (B, K)

    def sample(self) -> Tensor:
        return self.mean + (self.log_variance / 2).exp() * torch.randn_like(self.mean)

    def kl(self, prior_mean: Tensor, prior_variance: float) -> Tensor:
        """(B,): the divergence from N(prior_mean, prior_variance·I)."""
        spread = (self.log_variance.exp() + (self.mean - prior_mean).square()) / prior_variance
        log_ratio = self.log_variance - torch.tensor(prior_variance).log()
        return (spread - log_ratio - 1).sum(1) / 2


class FoldIn(nn.Module):
    """Reads the decoder: a few EM steps on θ, with no weights of its own."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.steps = spec.settings.encoder_steps
        self.prior_tokens = spec.settings.prior_tokens
        self.prior_variance = spec.settings.prior_variance

    @torch.no_grad()
    def forward(self, batch: Batch, likelihood: Likelihood, prior_mean: Tensor) -> Posterior:
        theta = prior = prior_mean.softmax(1)
        for _ in range(self.steps):
            tokens = likelihood.tokens(theta)
            theta = tokens.add(prior, alpha=self.prior_tokens)
            theta /= theta.sum(1, keepdim=True)
        mean = theta.log()
        return Posterior(mean - mean.mean(1, True), -(tokens + 1 / self.prior_variance).log())


class Encoder(FoldIn):
    """The fold-in, corrected by an MLP. No weight belongs to a word or a slice, so the model
    can take new ones as it is."""

    def __init__(self, spec: Spec, hidden: int = 64) -> None:
        super().__init__(spec)
        last = nn.Linear(hidden, 2 * spec.topics)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.mlp = nn.Sequential(nn.Linear(2 * spec.topics, hidden), nn.SiLU(), last)

    def forward(self, batch: Batch, likelihood: Likelihood, prior_mean: Tensor) -> Posterior:
        guess = super().forward(batch, likelihood, prior_mean)
        shift, widening = self.mlp(torch.cat([guess.mean, prior_mean], 1)).chunk(2, 1)
        # Unbounded, a long run shrinks short documents to the prior until the topics blur.
        shift = MAX_SHIFT * (shift / MAX_SHIFT).tanh()
        return Posterior(guess.mean + shift, guess.log_variance + widening)
