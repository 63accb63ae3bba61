"""A sparse batch of documents, and the three operations that the model needs on it.

B documents hold N non-zero counts, which fall in U cells. A cell is a word in a slice, so one
table of (U, topics) numbers is all that the batch needs of the decoder.
"""

import warnings
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")


@dataclass(frozen=True)
class Batch:
    rows: Tensor  # (B,) each document's row in the corpus's counts
    slices: Tensor  # (B,)
    lengths: Tensor  # (B,) the sum of each document's counts
    counts: Tensor  # (N,) document by document
    columns: Tensor  # (N,) each count's cell
    offsets: Tensor  # (B + 1,) where each document's counts start
    cell_slices: Tensor  # (U,)
    cell_words: Tensor  # (U,)
    # The same counts, cell by cell:
    cell_order: Tensor  # (N,) positions in `counts`
    cell_documents: Tensor  # (N,)
    cell_offsets: Tensor  # (U + 1,)

    @classmethod
    def gather(
        cls, counts: sp.csr_array, slices: np.ndarray, rows: np.ndarray, tied: bool = False
    ) -> Self:
        """Take `rows` of a corpus. When `tied`, every cell counts as being in slice 0."""
        counts, slices, num_words = counts[rows], slices[rows].astype(np.int64), counts.shape[1]
        places = counts.indices
        present, local = np.unique(slices * (not tied), return_inverse=True)
        if len(present) > 1:
            places = places + np.repeat(local * num_words, np.diff(counts.indptr))
        used = np.bincount(places, minlength=len(present) * num_words) > 0
        cells = np.flatnonzero(used)
        columns = (np.cumsum(used, dtype=np.int32) - 1).take(places)
        offsets = counts.indptr.astype(np.int32)
        positions = np.arange(len(columns), dtype=np.int32)
        by_cell = sp.csr_array((positions, columns, offsets), (len(rows), len(cells))).tocsc()
        arrays = (
            *(rows.astype(np.int64), slices, counts.sum(1), counts.data, columns, offsets),
            *(present[cells // num_words], cells % num_words),
            *(by_cell.data, by_cell.indices, by_cell.indptr),
        )
        return cls(*map(torch.from_numpy, arrays))

    def __len__(self) -> int:
        return len(self.rows)

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))

    def head(self, size: int) -> Self:
        """The first documents, without a copy. They lack the order by cell."""
        if size >= len(self):
            return self
        end = int(self.offsets[size])
        return replace(
            self,
            **{name: getattr(self, name)[:size] for name in ("rows", "slices", "lengths")},
            **{name: getattr(self, name)[:end] for name in ("counts", "columns")},
            offsets=self.offsets[: size + 1],
            cell_order=self.cell_order[:0],
        )

    def cells(self, table: Tensor) -> Tensor:
        """(U,): the cells' rows in `table.flatten(0, 1)`. A table of one slice serves them all."""
        return self.cell_slices % table.shape[0] * table.shape[1] + self.cell_words

    def spread(self, by_document: Tensor) -> Tensor:
        """(B,) → (N,): each count gets its document's value."""
        return by_document.repeat_interleave(self.offsets.diff(), output_size=len(self.counts))

    def dot(self, by_document: Tensor, by_cell: Tensor) -> Tensor:
        """(B, K) and (U, K) → (N,): their product at the non-zero counts alone."""
        shape = len(self), len(by_cell)
        pattern = torch.sparse_csr_tensor(
            self.offsets, self.columns, self.counts, shape, check_invariants=False
        )
        return torch.sparse.sampled_addmm(pattern, by_document, by_cell.T, beta=0).values()

    def sum_by_document(self, weights: Tensor, by_cell: Tensor) -> Tensor:
        """(N,) and (U, K) → (B, K): each document's weighted sum of its cells' rows."""
        return _weighted_sums(by_cell, self.columns, self.offsets, weights)

    def sum_by_cell(self, weights: Tensor, by_document: Tensor) -> Tensor:
        """(N,) and (B, K) → (U, K): each cell's weighted sum of its documents' rows."""
        weights = weights.index_select(0, self.cell_order)
        return _weighted_sums(by_document, self.cell_documents, self.cell_offsets, weights)


def _weighted_sums(table: Tensor, indices: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    return embedding_bag(
        indices, table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )
