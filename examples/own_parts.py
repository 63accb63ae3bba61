"""Train, save and reload a model with an encoder and a β factor of your own.

Run it as `python examples/own_parts.py`, or use its parts from the command line:

    python train.py model.encoder._target_=examples.own_parts.WordEncoder
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vadtm import VADTM, Corpus
from vadtm.parts import Batch, FoldIn, Likelihood, Posterior, Spec


class WordEncoder(FoldIn):
    """Lets each word nudge the document's mean by a learned amount."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.nudges = nn.Parameter(torch.zeros(spec.words, spec.topics))

    def forward(self, batch: Batch, likelihood: Likelihood, prior_mean: Tensor) -> Posterior:
        guess = super().forward(batch, likelihood, prior_mean)
        nudge = batch.sum_by_document(batch.counts, self.nudges[batch.cell_words])  # (B, K)
        return Posterior(guess.mean + nudge / (1 + batch.lengths[:, None]), guess.log_variance)


class Jumps(nn.Module):
    """Charges for a step by its size and not its square: words stay put, or jump."""

    def __init__(self, spec: Spec, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, beta: Tensor, gaps: Tensor) -> Tensor:
        return self.weight * (beta.diff(dim=0).abs().sum((1, 2)) / gaps.sqrt()).sum()


def train_save_and_reload(corpus: Corpus, path: Path, num_topics: int) -> tuple[VADTM, VADTM]:
    model = VADTM(num_topics, encoder=WordEncoder, factor=Jumps).fit(corpus)
    model.save(path)
    return model, VADTM.load(path, encoder=WordEncoder, factor=Jumps)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _, loaded = train_save_and_reload(Corpus.read(), Path(folder, "model"), num_topics=10)
    shares = loaded.transform(["The navy needs more ships and officers."], [1890])[0]
    print(loaded.labels[int(np.argmax(shares))])
