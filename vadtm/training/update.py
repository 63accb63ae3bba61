"""Adding later documents to a fitted model, at a cost that does not grow with its past.

Only the last three old slices and the new ones are trained. The past takes part as two slices of
expected counts, one for the slice before and one for all earlier ones, and is left as it was.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vadtm.data.corpus import Corpus
from vadtm.data.datamodule import damp
from vadtm.errors import VadtmError
from vadtm.model.counting import CountingModule
from vadtm.model.dynamics import Walk
from vadtm.model.network import Network
from vadtm.model.settings import Spec
from vadtm.model.tally import Tally
from vadtm.model.traits import Traits
from vadtm.training.assembly import Parts, restore_network, spec_of
from vadtm.training.fit import Fitted, train
from vadtm.training.run import Run
from vadtm.training.settings import Settings

REVISITED = 3  # old slices that are trained again
OLDER_WEIGHT = 0.1  # the earlier slices, summed, lie further back than one step
UNSEEN = 1e-10  # a new word's probability in the slices before it came


class UpdateModule(CountingModule):
    def __init__(
        self, network: Network, spec: Spec, gaps: Tensor, seed: int, traits: Traits, past: Tally
    ) -> None:
        # The encoder stays as it is, or the old documents' shares would no longer be its own.
        super().__init__(network.requires_grad_(False), spec, gaps, seed, traits)
        self.past = past

    def begin(self) -> None:
        """The old topics are the start."""

    def _update(self, tally: Tally) -> None:
        for total, past in zip(tally, self.past, strict=True):
            total[: len(past)] += past.to(total)
        super()._update(tally)


def update(
    old: Fitted, corpus: Corpus, given: Parts, settings: Settings, run: Run | None
) -> Fitted:
    """`corpus` is the old corpus, extended: old passages, words and slices come first."""
    num_slices, num_words, _ = old.components.shape
    first = max(num_slices - REVISITED, 0)
    history = min(first, 2)
    offset = first - history  # the window's first slice
    kept = np.flatnonzero(corpus.passage_slices >= first)
    window = replace(
        corpus,
        counts=corpus.counts[kept],
        passage_rows=corpus.passage_rows[kept],
        row_slices=corpus.row_slices - offset,
    )

    if settings.trainer.world_size > 1:
        raise VadtmError("An update is too short for DDP. Set trainer.devices=1.")
    shape = len(corpus.slices), len(corpus.vocabulary), old.components.shape[2]
    components = np.empty(shape, np.float32)
    components[:num_slices, :num_words], components[:, num_words:] = old.components, UNSEEN
    components[num_slices:] = components[num_slices - 1]
    alpha = old.weights["prior.alpha"][np.minimum(np.arange(shape[0]), num_slices - 1)]
    grown = old._replace(components=components, weights=old.weights | {"prior.alpha": alpha})

    # The past's counts bring their part of the smoothing with them.
    smoothing = spec_of(corpus, settings.model).settings.smoothing * (1 - first / shape[0])
    # Several updates train each slice, so each one does little, and guards against overfitting.
    schedule = {"tied_rounds": 0, "rounds": 1, "leave_out": 1.0, "smoothing": smoothing}
    model = settings.model.model_copy(update=schedule)
    build = partial(_build_module, grown, corpus, replace(settings, model=model), given, first)
    new = train(window, settings, build, run)

    components[first:], alpha[first:] = (
        new.components[history:],
        new.weights["prior.alpha"][history:],
    )
    theta = np.zeros((corpus.counts.shape[0], alpha.shape[1]), np.float32)
    theta[: len(old.passage_topic)], theta[kept] = old.passage_topic, new.passage_topic
    return grown._replace(passage_topic=theta, scores=new.scores)


def _build_module(
    grown: Fitted, corpus: Corpus, settings: Settings, given: Parts, first: int
) -> UpdateModule:
    spec, offset = spec_of(corpus, settings.model), max(first - 2, 0)
    network = restore_network(spec, given, grown.components, grown.weights)
    past = _summarise(grown, corpus, first, spec.settings.count_power)
    network.decoder.components = network.decoder.components[offset:]
    network.prior.alpha = network.prior.alpha[offset:]
    network.prior.dynamics = Walk(spec)  # others need the whole past
    gaps = torch.tensor(corpus.timeline.gaps[offset:], dtype=torch.float32)
    window = spec._replace(slices=spec.slices - offset)
    traits = Traits.of(corpus, spec.settings)
    return UpdateModule(network, window, gaps, settings.seed, traits, past)


def _summarise(grown: Fitted, corpus: Corpus, first: int, count_power: float) -> Tally:
    """What the slices before `first` would have counted, as at most two slices."""
    theta, share = torch.from_numpy(grown.passage_topic), grown.background_share
    slices = torch.from_numpy(corpus.passage_slices[: len(theta)].astype(np.int64))
    lengths = torch.from_numpy(damp(corpus.counts[: len(theta)], count_power).sum(1))
    mix = torch.nn.functional.pad((1 - share) * theta, (0, int(share > 0)), value=share)
    tokens = mix.new_zeros(len(corpus.slices), mix.shape[1]).index_add_(
        0, slices, mix * lengths[:, None]
    )
    documents = slices.bincount(minlength=len(tokens)).float()
    phi, alpha = torch.from_numpy(grown.components), torch.from_numpy(grown.weights["prior.alpha"])

    history = min(first, 2)
    past = Tally(*(like.new_zeros(history, *like.shape[1:]) for like in (phi, alpha, documents)))
    for t in range(first):
        place = history - 1 if t == first - 1 else 0
        past.counts[place].addcmul_(phi[t], tokens[t], value=1 if t == first - 1 else OLDER_WEIGHT)
        past.means[place] += alpha[t] * documents[t]
        past.documents[place] += documents[t]
    return past
