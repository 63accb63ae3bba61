"""The scores as torchmetrics. Top words are (slices, topics, n) word numbers, best first."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torchmetrics import MeanMetric, Metric

from vadtm.metrics.coherence import npmi


def top_words(components: Tensor, size: int = 25) -> Tensor:
    """(slices, words, topics) probabilities → (slices, topics, size) word numbers."""
    _, words, topics = components.shape
    size, whole = min(size, words), words // 16 * 16
    places = torch.arange(16, device=components.device)
    end = (whole + places[: words - whole]).expand(topics, -1)
    lists = []
    for phi in components:
        # The top words lie in the blocks of 16 with the highest peaks, or in the odd end.
        peaks = phi[:whole].unflatten(0, (whole // 16, 16)).amax(1).T
        blocks = peaks.topk(min(size, whole // 16), sorted=False).indices
        candidates = torch.cat([(16 * blocks[..., None] + places).flatten(1), end], 1)
        lists.append(candidates.gather(1, phi.T.gather(1, candidates).topk(size).indices))
    return torch.stack(lists)


class NPMI(MeanMetric):
    """The mean document-level NPMI of each topic's top 10 words, in a reference corpus."""

    def __init__(self, counts: sp.csr_array) -> None:
        super().__init__(sync_on_compute=False)  # all ranks hold the same topics
        self.presence = counts.astype(bool).tocsc()

    def update(self, top_words: Tensor) -> None:  # type: ignore[override]
        scores = npmi(self.presence, top_words[..., :10].cpu().numpy())
        super().update(torch.as_tensor(scores, device=self.device))


class Diversity(MeanMetric):
    """The share of distinct words among all topics' top 25, averaged over slices."""

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)

    def update(self, top_words: Tensor) -> None:  # type: ignore[override]
        shares = [len(np.unique(top)) / top.size for top in top_words[..., :25].cpu().numpy()]
        super().update(torch.tensor(shares, device=self.device))


class Perplexity(Metric):
    """exp of the mean negative log-likelihood of a token."""

    full_state_update = False
    higher_is_better = False
    is_differentiable = False
    log_prob: Tensor
    tokens: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("log_prob", torch.zeros((), dtype=torch.float64), "sum")
        self.add_state("tokens", torch.zeros((), dtype=torch.float64), "sum")

    def update(self, log_prob: Tensor, tokens: Tensor) -> None:
        self.log_prob += log_prob.detach().sum()
        self.tokens += tokens.sum()

    def compute(self) -> Tensor:
        return (-self.log_prob / self.tokens.clamp(min=1)).exp()
