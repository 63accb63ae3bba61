"""The spectral start: first topics from a varimax rotation of the documents' singular vectors."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from vadtm.data.batch import Batch


def spectral_shares(batch: Batch, num_topics: int, brevity: float) -> Tensor:
    """(B, K): a first guess at each document's topic shares. The batch must be tied."""
    factors = _varimax(_singular_vectors(_tf_idf(batch, brevity), num_topics))
    factors *= factors.pow(3).sum(0).sign()  # a topic is its factor's long tail
    return normalize(factors.relu_().square_(), p=1, dim=1)


def _tf_idf(batch: Batch, brevity: float) -> Batch:
    # A word can make a factor all by itself: a common one in short documents, hence the steeper
    # weights there, and a rare one anywhere, hence the floor.
    floor = min(len(batch) / 150, 80.0)
    idf = (batch.cell_offsets.diff() + floor).pow(-0.38 - 0.27 * brevity)  # (U,)
    weights = batch.counts.log1p().pow_(0.7) * idf.index_select(0, batch.columns)
    norms = batch.sum_by_document(weights.square(), torch.ones_like(idf)[:, None])[:, 0].sqrt()
    # With rows of equal length, stock phrases such as "I give way" would take most of the topics.
    return replace(batch, counts=weights * batch.spread(batch.offsets.diff().pow(0.35) / norms))


def _singular_vectors(batch: Batch, rank: int, power_steps: int = 8) -> Tensor:
    """(B, rank): the leading left singular vectors, by randomised subspace iteration."""
    by_cell = torch.randn(len(batch.cell_words), (rank + 31) // 16 * 16).to(batch.counts)
    by_document = batch.sum_by_document(batch.counts, by_cell)
    for _ in range(power_steps):
        by_cell = _principal_axes(batch.sum_by_cell(batch.counts, by_document))
        by_document = batch.sum_by_document(batch.counts, by_cell)
    return _principal_axes(by_document)[:, :rank].contiguous()


def _principal_axes(matrix: Tensor) -> Tensor:
    """Orthonormal axes of the columns, longest first; several times quicker than a QR."""
    squares, directions = torch.linalg.eigh((matrix.T @ matrix).cpu().double())
    scales = squares.clamp(min=1e-7 * squares[-1]).rsqrt()  # the rank may be lower than the width
    return matrix @ (directions * scales).flip(1).to(matrix)


def _varimax(vectors: Tensor, steps: int = 40) -> Tensor:
    """Rotate orthonormal columns to maximise the sum of their fourth powers."""
    rotated = vectors.clone()
    for _ in range(steps):
        left, _, right = torch.linalg.svd((vectors.T @ rotated.pow_(3)).cpu())
        torch.mm(vectors, (left @ right).to(vectors), out=rotated)
    return rotated
