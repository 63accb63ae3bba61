"""The variational autoencoder: encoder, prior and decoder, and their loss."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.decoder import Decoder
from vadtm.model.encoder import Posterior
from vadtm.model.likelihood import Likelihood
from vadtm.model.prior import Prior


class Loss(NamedTuple):
    """The negative ELBO of an average document, in parts."""

    reconstruction: Tensor
    kl: Tensor
    drift: Tensor  # a document's share of the dynamic factor

    @property
    def total(self) -> Tensor:
        return self.reconstruction + self.kl + self.drift


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, prior: Prior, decoder: Decoder) -> None:
        super().__init__()
        self.encoder, self.prior, self.decoder = encoder, prior, decoder

    def forward(self, batch: Batch) -> Posterior:
        return self.encoder(batch, self.decoder(batch), self.prior.alpha[batch.slices])

    def loss(
        self, likelihood: Likelihood, posterior: Posterior, prior_mean: Tensor, corpus_size: int
    ) -> Loss:
        """One reparameterised sample for each document of the likelihood's batch."""
        size = max(len(prior_mean), 1)  # a rank's part of a small batch can be empty
        return Loss(
            reconstruction=-likelihood.log_prob(posterior.sample().softmax(1)) / size,
            kl=posterior.kl(prior_mean, self.prior.variance).sum() / size,
            drift=self.decoder.energy / corpus_size,
        )

    @torch.no_grad()
    def shares(self, batches: Iterable[Batch], num_rows: int) -> Tensor:
        """(rows, K) on the CPU: θ at each document's posterior mean."""
        self.eval()
        alpha = self.prior.alpha
        theta = torch.zeros(num_rows, alpha.shape[1])
        for batch in batches:
            theta[batch.rows] = self(batch.to(alpha.device)).mean.softmax(1).cpu()
        return theta
