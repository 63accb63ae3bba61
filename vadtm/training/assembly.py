"""Settings → a network, and the LightningModule that trains it."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from vadtm import parts
from vadtm.data.corpus import Corpus
from vadtm.errors import VadtmError
from vadtm.model.base import TopicModule
from vadtm.model.catalog import PaperSettings, PeerSettings, ProdLdaSettings
from vadtm.model.counting import CountingModule
from vadtm.model.decoder import Decoder, RandomWalk
from vadtm.model.dynamics import Walk
from vadtm.model.encoder import FoldIn
from vadtm.model.gradient import GradientModule
from vadtm.model.network import Network
from vadtm.model.prior import Prior
from vadtm.model.settings import ModelSettings, Spec
from vadtm.model.traits import Traits
from vadtm.results.storage import without_repeats

MAX_CELLS = 2_000_000_000  # slices × words × topics; training holds two such arrays, 16 GB
HUNGER = {"paper": 3, "dtm": 8}  # how many times that much memory these models take

Parts = Mapping[str, parts.Factory]


def spec_of(corpus: Corpus, settings: ModelSettings) -> Spec:
    settings = settings.as_paper() if isinstance(settings, ProdLdaSettings) else settings
    return Spec(len(corpus.slices), len(corpus.vocabulary), settings.num_topics, settings)


def refuse_unfit(corpus: Corpus, settings: ModelSettings) -> None:
    slices, words, topics, _ = spec_of(corpus, settings)
    documents = len(corpus.training_passages)
    for amount, things in ((documents, "documents to train on"), (words, "words")):
        if topics > amount:
            raise VadtmError(
                f"model.num_topics={topics} is more than the corpus's {amount} {things}. "
                "Ask for fewer topics, or bring more text."
            )
    limit = MAX_CELLS // HUNGER.get(settings.name, 1)
    if slices * words * topics > limit:
        raise VadtmError(
            f"{slices:,} slices × {words:,} words × {topics:,} topics is above the limit of "
            f"{limit:,}. Use wider data.slices, a smaller vocabulary or fewer topics."
        )


def build_network(spec: Spec, given: Parts) -> Network:
    settings = spec.settings
    if isinstance(settings, PeerSettings):
        prior = Prior(spec, Walk(spec), settings.prior_variance, step_variance=1.0)
        return Network(FoldIn(spec), prior, Decoder(nn.Module(), background_share=0.0))
    dynamics: nn.Module
    factor: nn.Module
    if isinstance(settings, PaperSettings):
        dynamics, factor = Walk(spec), RandomWalk(spec)
    else:
        dynamics, factor = (parts.build(role, spec, given) for role in ("dynamics", "factor"))
    return Network(
        parts.build("encoder", spec, given),
        Prior(spec, dynamics, settings.prior_variance, settings.prior_step_variance),
        Decoder(factor, settings.background_share),
    )


def build_module(corpus: Corpus, settings: ModelSettings, given: Parts, seed: int) -> TopicModule:
    spec = spec_of(corpus, settings)
    gaps = torch.tensor(corpus.timeline.gaps, dtype=torch.float32)
    if isinstance(spec.settings, PaperSettings):
        return GradientModule(build_network(spec, given), spec, gaps, seed)
    traits = Traits.of(corpus, spec.settings)
    return CountingModule(build_network(spec, given), spec, gaps, seed, traits)


def restore_network(
    spec: Spec, given: Parts, components: np.ndarray, weights: Mapping[str, np.ndarray]
) -> Network:
    with torch.random.fork_rng([]):  # first weights are drawn, only to be replaced
        network = build_network(spec, given)
    state = {name: torch.from_numpy(value) for name, value in weights.items()}
    try:
        network.load_state_dict(state | {"decoder.components": torch.empty(0)})
    except RuntimeError as error:
        raise VadtmError(f"The saved weights do not fit the model's parts. {error}") from None
    # Shared, not copied, but for the one slice of a loaded static model, which is read-only.
    writable = np.require(without_repeats(components), requirements="W")
    network.decoder.components = torch.from_numpy(writable)
    return network
