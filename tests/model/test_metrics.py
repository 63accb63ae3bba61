import numpy as np
import pytest
import scipy.sparse as sp
import torch
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from vadtm.metrics.coherence import npmi, windowed_npmi
from vadtm.metrics.torch_metrics import NPMI, Diversity, Perplexity, top_words


@pytest.mark.parametrize("seed", range(3))
def test_npmi_equals_gensims_with_whole_document_windows(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(2, 0.3, (150, 1)), (150, 30))
    texts = [np.repeat([f"w{i}" for i in range(30)], row).tolist() for row in counts]
    top = np.array([rng.permutation(30)[:10] for _ in range(6)])
    expected = CoherenceModel(
        topics=[[f"w{i}" for i in row] for row in top],
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=10_000,
        processes=1,
    ).get_coherence()
    ours = NPMI(sp.csr_array(counts))(torch.tensor(top).reshape(2, 3, 10))
    assert ours == pytest.approx(expected, abs=1e-6)


def test_npmi_at_its_extremes():
    presence = sp.csc_array(np.array([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0]]))
    assert npmi(presence, np.array([[0, 1], [2, 3], [2, 4], [0, 2]])).tolist() == [1, -1, -1, 0]


def test_windowed_npmi_skips_words_that_the_sample_lacks():
    texts = [["a", "b", "c"], ["a", "b"], ["c", "d"], ["d", "e"]]
    assert windowed_npmi(texts, [["a", "unseen", "b"]]) == pytest.approx(1, abs=1e-6)
    assert windowed_npmi(texts, [["a", "unseen"]]) is None


def test_diversity_is_the_share_of_distinct_top_words_in_a_slice():
    top = torch.tensor([[[0, 1], [1, 2]], [[0, 1], [2, 3]]])
    assert Diversity()(top) == pytest.approx((3 / 4 + 1) / 2)


@pytest.mark.parametrize("words", [3, 40, 5000])
def test_top_words_equal_a_full_sort(words):
    phi = torch.rand(3, words, 4, generator=torch.Generator().manual_seed(0)).double()
    expected = phi.argsort(1, descending=True)[:, :25].transpose(1, 2)
    assert torch.equal(top_words(phi), expected)


def test_perplexity_weighs_tokens_and_not_batches():
    metric = Perplexity()
    metric.update(torch.tensor(1 / 2).log(), torch.tensor([1.0]))
    metric.update(3 * torch.tensor(1 / 32).log(), torch.tensor([1.0, 2.0]))
    assert metric.compute() == pytest.approx(16)
