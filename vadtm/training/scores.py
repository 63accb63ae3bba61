"""The scores that end a run, on its final topics."""

import numpy as np
import torch

from vadtm.data.corpus import Corpus
from vadtm.metrics.coherence import windowed_npmi
from vadtm.metrics.torch_metrics import NPMI, Diversity, top_words

SAMPLE_TOKENS = 100_000  # gensim takes about a second for these


def final_scores(corpus: Corpus, topics: np.ndarray) -> dict[str, float]:
    """`topics` is (slices, words, topics), without the background."""
    top = top_words(torch.from_numpy(topics))
    scores = {
        "document_npmi": float(NPMI(corpus.counts)(top)),
        "diversity": float(Diversity()(top)),
    }
    if texts := corpus.token_sample(SAMPLE_TOKENS):
        some_slices = np.unique(np.linspace(0, len(top) - 1, 12).round().astype(int))
        lists = np.array(corpus.vocabulary)[top[some_slices].flatten(0, 1).numpy()].tolist()
        if (score := windowed_npmi(texts, lists)) is not None:
            scores["gensim_c_npmi"] = score
    return scores


def describe_scores(scores: dict[str, float]) -> str:
    lines = {
        "document_npmi": "NPMI by document {:.3f}",
        "gensim_c_npmi": "gensim c_npmi (window 10, on a sample) {:.3f}",
        "diversity": "diversity {:.2f}",
        "validation_perplexity": "validation perplexity {:.0f}",
    }
    return "; ".join(line.format(scores[name]) for name, line in lines.items() if name in scores)
