"""The paper's encoder: a multilayer perceptron on a document's word counts."""

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.encoder import Posterior
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec


class BagOfWords(nn.Module):
    """Two softplus layers, as in Srivastava and Sutton (2017). It sees neither β nor α."""

    def __init__(self, spec: Spec, hidden: int = 100) -> None:
        super().__init__()
        settings = spec.settings
        if not hasattr(settings, "batch_norm"):
            raise TypeError("it belongs to model=paper and model=prodlda.")
        self.words = nn.Parameter(torch.randn(spec.words, hidden) / spec.words**0.5)
        self.mlp = nn.Sequential(
            nn.Softplus(),
            nn.Linear(hidden, hidden),
            nn.Softplus(),
            nn.Dropout(settings.tuned("dropout")),
            nn.Linear(hidden, 2 * spec.topics),
            shifted_norm(2 * spec.topics) if settings.batch_norm else nn.Identity(),
        )
        self.scale = settings.prior_variance**0.5

    def forward(self, batch: Batch, likelihood: Likelihood, prior_mean: Tensor) -> Posterior:
        hidden = batch.sum_by_document(batch.counts, self.words.index_select(0, batch.cell_words))
        mean, log_variance = self.mlp(hidden).chunk(2, 1)  # (B, K) each
        return Posterior(self.scale * mean, log_variance)


def shifted_norm(size: int) -> nn.BatchNorm1d:
    """Batch normalisation with a learned shift. A learned scale could shrink to a collapse."""
    norm = nn.BatchNorm1d(size, eps=1e-3)
    norm.weight.requires_grad_(False)
    return norm
