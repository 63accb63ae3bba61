"""The decoder's β as weights, for the models that train it by gradient."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.bag_of_words import shifted_norm
from vadtm.model.catalog import PaperSettings
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec


@dataclass(frozen=True)
class ProductLikelihood(Likelihood):
    """ProdLDA's decoder: θ mixes the logits, and one softmax follows.

    Here `components` is β itself, (S, V, K), for the S slices that the batch spans.
    """

    dropout: nn.Module
    norm: nn.Module

    def log_prob(self, theta: Tensor) -> Tensor:
        batch, (span, _, size) = self.batch, self.components.shape
        documents = torch.arange(len(batch), device=theta.device)
        # Each θ goes in its own slice's block of a wide row, so that one product serves all.
        blocks = theta.new_zeros(len(batch), span, size)
        blocks[documents, batch.slices % span] = self.dropout(theta)
        logits = blocks.flatten(1) @ self.components.transpose(1, 2).flatten(0, 1)  # (B, V)
        log_p = self.norm(logits).log_softmax(1)
        seen = batch.spread(documents), batch.cell_words[batch.columns]
        return batch.counts @ log_p[seen]


class TopicWeights(nn.Module):
    """Each slice's β is a parameter of its own, so that a step costs only the slices it meets."""

    is_tied: Tensor  # while it is true, the first slice stands for all

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        settings: PaperSettings = spec.settings
        self.background_share = settings.background_share
        self.mixes_logits = settings.decoder == "logits"
        first = torch.empty(spec.words, spec.topics + bool(self.background_share))
        nn.init.xavier_uniform_(first)
        self.beta = nn.ParameterList(first.clone() for _ in range(spec.slices))
        self.dropout = nn.Dropout(settings.tuned("dropout"))
        has_norm = self.mixes_logits and settings.batch_norm
        self.norm = shifted_norm(spec.words) if has_norm else nn.Identity()
        self.register_buffer("is_tied", torch.tensor(True))

    @torch.no_grad()
    def untie(self) -> None:
        for beta in list(self.beta)[1:]:
            beta.copy_(self.beta[0])
        self.is_tied.fill_(False)

    def path(self, first: int = 0, last: int | None = None) -> Tensor:
        """(S, V, C): β from slice `first` to `last`, or the one slice that is shared."""
        last = len(self.beta) - 1 if last is None else last
        if self.is_tied or first == last:
            return self.beta[0 if self.is_tied else first][None]
        return torch.stack([self.beta[t] for t in range(first, last + 1)])

    def forward(self, batch: Batch) -> Likelihood:
        first, last = span_of(batch)
        beta = self.path(first, last)
        local = replace(batch, slices=batch.slices - first, cell_slices=batch.cell_slices - first)
        if self.mixes_logits:
            return ProductLikelihood(local, beta, 0.0, self.dropout, self.norm)
        cells = distributions(beta).flatten(0, 1).index_select(0, local.cells(beta))
        return Likelihood(batch, cells, self.background_share)


def span_of(batch: Batch) -> tuple[int, int]:
    """Its first and last slice. A rank's part of a small batch can be empty."""
    return (int(batch.slices.min()), int(batch.slices.max())) if len(batch) else (0, 0)


def distributions(beta: Tensor) -> Tensor:
    """φ = softmax(β) over the words of (S, V, C)."""
    return beta.mT.softmax(2).mT  # five times as fast as over the middle axis
