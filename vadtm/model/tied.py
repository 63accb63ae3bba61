"""The first phase of training, in which all slices share their topics."""

import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.model.decoder import adopt_shapes
from vadtm.model.settings import VadtmSettings
from vadtm.model.start import spectral_shares

STEP = 0.7  # a round's weight in the running counts
LEAST_EXTRA = 4  # a topic that drifts far starts as two, and would crowd another one out


class TiedTopics(nn.Module):
    counts: Tensor  # (V, C) a running estimate of the whole corpus's expected counts

    def __init__(self, settings: VadtmSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("counts", torch.empty(0, 0))
        self.register_load_state_dict_pre_hook(adopt_shapes)

    @property
    def num_topics(self) -> int:
        return self.counts.shape[1] - bool(self.settings.background_share)

    def start(self, batch: Batch, num_words: int, corpus_size: int, brevity: float = 0) -> None:
        size, share = self._planned_topics(-1), self.settings.background_share
        theta = torch.rand(len(batch), size).to(batch.counts).pow(size)
        if self.settings.start == "spectral":
            rank = min(size, len(batch), len(batch.cell_words))
            theta[:, :rank] = spectral_shares(batch, rank, brevity)
        mix = nn.functional.normalize(theta, p=1, dim=1) * (1 - share)
        mix = nn.functional.pad(mix, (0, 1), value=share) if share else mix
        self.counts = mix.new_zeros(num_words, mix.shape[1])
        self.counts[batch.cell_words] = batch.sum_by_cell(batch.counts, mix)
        self.counts *= corpus_size / len(batch)

    def components(self) -> Tensor:
        smoothed = self.counts + self.settings.smoothing
        return smoothed.div_(smoothed.sum(0))[None]

    def update(self, counts: Tensor, scale: float, round_number: int) -> None:
        self.counts = self.counts.mul(1 - STEP).add_(counts, alpha=STEP * scale)
        self.merge_to(self._planned_topics(round_number))

    def merge_to(self, size: int) -> None:
        """Merge the pairs of topics that are smallest and most alike, much as Ward's method does.

        Dropping topics for being small alone would lose the late arrivals that users look for.
        """
        topics = self.num_topics
        if size >= topics:
            return
        roots, tokens = self.components()[0, :, :topics].sqrt(), self.counts.sum(0)[:topics] + 1
        distance = (1 - roots.T @ roots).clamp(min=0).fill_diagonal_(torch.inf)  # Hellinger²
        cost = (distance.pow(3) / (1 / tokens[:, None] + 1 / tokens)).cpu()
        keep = list(range(self.counts.shape[1]))
        for _ in range(topics - size):
            target, source = divmod(int(cost.argmin()), topics)
            self.counts[:, target] += self.counts[:, source]
            cost[source] = cost[:, source] = torch.inf
            keep.remove(source)
        self.counts = self.counts[:, keep]

    def _planned_topics(self, round_number: int) -> int:
        """After that round. The extra topics go between 10% and 60% of the way."""
        settings = self.settings
        if not (settings.tied_rounds and settings.extra_topics):
            return settings.num_topics
        left = min(max((0.6 - (round_number + 1) / settings.tied_rounds) / 0.5, 0), 1)
        extra = max(settings.extra_topics * settings.num_topics, LEAST_EXTRA)
        return settings.num_topics + round(left * extra)
