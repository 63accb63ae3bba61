"""The scores that end a run, on its final topics."""

import numpy as np
import torch

from vadtm.data.corpus import Corpus
from vadtm.metrics.coherence import windowed_npmi
from vadtm.metrics.torch_metrics import NPMI, Diversity, top_words

SAMPLE_TOKENS = 200_000  # gensim takes about a second for these


def final_scores(corpus: Corpus, components: np.ndarray, theta: np.ndarray) -> dict[str, float]:
    """`components` is (T, V, C), and `theta` is (passages, K)."""
    topics = torch.from_numpy(components[..., : theta.shape[1]])
    top = top_words(topics)
    scores = {
        "document_npmi": float(NPMI(corpus.counts)(top)),
        "diversity": float(Diversity()(top)),
    }
    if texts := corpus.token_sample(SAMPLE_TOKENS):
        # Over all time: one slice's own words are too rare to meet in a sample.
        slices = corpus.passage_slices
        usage = [torch.from_numpy(theta[slices == t].sum(0)) for t in range(len(topics))]
        overall = torch.zeros_like(topics[0])
        for phi, weight in zip(topics, usage, strict=True):
            overall.addcmul_(phi, weight)
        lists = np.array(corpus.vocabulary)[top_words(overall[None])[0].numpy()].tolist()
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
