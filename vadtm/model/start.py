"""The spectral start: first topics from a varimax rotation of the documents' singular vectors.

Rohe and Zeng (2023), "Vintage factor analysis with varimax performs statistical inference", show
that this rotation recovers sparse factors such as topic shares.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from vadtm.data.batch import Batch


def spectral_shares(batch: Batch, num_topics: int) -> Tensor:
    """(B, K): a first guess at each document's topic shares. The batch must be tied."""
    factors = _varimax(_singular_vectors(_tf_idf(batch), num_topics))
    factors *= factors.pow(3).sum(0).sign()  # a topic is its factor's long tail
    return normalize(factors.relu().square(), p=1, dim=1)


def _tf_idf(batch: Batch) -> Batch:
    idf = ((len(batch) + 1) / batch.cell_offsets.diff()).log()  # (U,)
    weights = batch.counts.log1p() * idf[batch.columns]
    norms = batch.sum_by_document(weights.square(), torch.ones_like(idf)[:, None])[:, 0].sqrt()
    return replace(batch, counts=weights / norms.repeat_interleave(batch.offsets.diff()))


def _singular_vectors(batch: Batch, rank: int, power_steps: int = 3) -> Tensor:
    """(B, rank): the leading left singular vectors, by randomised subspace iteration."""
    by_cell = torch.randn(len(batch.cell_words), min(rank + 16, len(batch))).to(batch.counts)
    for _ in range(power_steps):
        basis = torch.linalg.qr(batch.sum_by_document(batch.counts, by_cell)).Q.contiguous()
        by_cell = batch.sum_by_cell(batch.counts, basis)
    directions = torch.linalg.eigh((by_cell.T @ by_cell).double()).eigenvectors.flip(1)
    return basis @ directions[:, :rank].float()


def _varimax(vectors: Tensor, steps: int = 30) -> Tensor:
    """Rotate orthonormal columns to maximise the sum of their fourth powers."""
    rotated = vectors
    for _ in range(steps):
        left, _, right = torch.linalg.svd((vectors.T @ rotated.pow(3)).cpu())
        rotated = vectors @ (left @ right).to(vectors)
    return rotated
