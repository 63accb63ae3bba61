"""What a round's documents say about β and α."""

from collections.abc import Callable
from typing import NamedTuple, Self

from torch import Tensor
from torch.nn.functional import one_hot

from vadtm.data.batch import Batch
from vadtm.model.decoder import Decoder


class Tally(NamedTuple):
    counts: Tensor  # (T, V, C) expected counts; (1, V, C) when the slices are tied
    means: Tensor  # (T, K) the sum of the documents' posterior means
    documents: Tensor  # (T,)

    @classmethod
    def empty(cls, decoder: Decoder, num_slices: int, tied: bool) -> Self:
        phi = decoder.components
        return cls(
            counts=phi.new_zeros(1 if tied else num_slices, *phi.shape[1:]),
            means=phi.new_zeros(num_slices, decoder.num_topics),
            documents=phi.new_zeros(num_slices),
        )

    def add(self, batch: Batch, counts: Tensor, mean: Tensor) -> None:
        self.counts.flatten(0, 1).index_add_(0, batch.cells(self.counts), counts)
        # A product, because adding to repeated indices has no fixed order on a GPU.
        members = one_hot(batch.slices, len(self.documents)).to(mean)  # (B, T)
        self.means.addmm_(members.T, mean)
        self.documents.add_(members.sum(0))

    def map(self, function: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(*map(function, self))
