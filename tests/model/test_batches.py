import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from vadtm import VADTM, Corpus
from vadtm.data.datamodule import group_by_slice


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(1, 20))
def test_batches_hold_every_row_once_and_one_slice_unless_slices_are_thin(sizes, batch_size):
    slices = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.random.default_rng(0).permutation(len(slices))
    groups = group_by_slice(rows, slices, batch_size)
    assert sorted(row for group in groups for row in group) == sorted(rows)
    assert all(0 < len(group) <= batch_size for group in groups)
    if min(sizes) >= batch_size / 2:
        assert all(len(set(slices[group])) == 1 for group in groups)


def test_no_tensor_comes_near_documents_by_words():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            if hasattr(result, "numel") and not result.is_sparse_csr:
                self.size = max(self.size, result.numel())
            return result

    counts = sp.random_array((2000, 4000), density=0.005, rng=0, format="csr").ceil()
    corpus = Corpus.from_counts(counts, np.arange(2000) % 2, map(str, range(4000)))
    with Largest() as largest:
        VADTM(3, tied_rounds=2, rounds=1).fit(corpus)
    assert 2 * 4000 * 3 <= largest.size < 2000 * 4000 / 40
