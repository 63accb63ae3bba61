"""From `model=` to the code that fits it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from pytorch_lightning import Callback

from vadtm.data.corpus import Corpus
from vadtm.data.datamodule import CorpusDataModule, Rounds
from vadtm.errors import VadtmError
from vadtm.model.catalog import DtmSettings, LdaSettings, PeerSettings
from vadtm.training import assembly, ranks
from vadtm.training.fit import Fitted, train
from vadtm.training.run import RefusedResume, Run
from vadtm.training.settings import Settings


def fit(
    corpus: Corpus,
    given: assembly.Parts,
    extra_callbacks: Sequence[Callback],
    settings: Settings,
    run: Run | None,
) -> Fitted:
    if isinstance(settings.model, PeerSettings):
        _refuse_for_peer(settings, extra_callbacks, run)
        fitted = _fit_peer(corpus, settings)
    else:
        build = partial(assembly.build_module, corpus, settings.model, given, settings.seed)
        fitted = train(corpus, settings, build, run, extra_callbacks)
    # A static model repeats its one slice, without a copy.
    components = torch.from_numpy(fitted.components).expand(len(corpus.slices), -1, -1)
    return fitted._replace(components=components.numpy())


def _refuse_for_peer(
    settings: Settings, extra_callbacks: Sequence[Callback], run: Run | None
) -> None:
    name, trainer = f"model={settings.model.name}", settings.trainer
    if run and run.is_resumed:
        raise RefusedResume(f"{name} keeps no checkpoints, so it cannot resume. Start a new run.")
    length = "sweeps" if isinstance(settings.model, LdaSettings) else "iterations"
    refusals = {
        "has no DDP: set trainer.devices and trainer.num_nodes to 1": trainer.world_size > 1,
        "runs on the CPU only: leave out trainer=gpu": trainer.accelerator == "gpu",
        f"has no rounds: set model.{length} in place of trainer.max_epochs": trainer.max_epochs,
        "does not train through Lightning: leave out extra_callbacks": extra_callbacks,
    }
    for refusal, applies in refusals.items():
        if applies:
            raise VadtmError(f"{name} {refusal}.")


def _fit_peer(corpus: Corpus, settings: Settings) -> Fitted:
    """There are no rounds to validate, so it trains on all but the test documents at once."""
    model, seed = settings.model, settings.seed
    data = CorpusDataModule(corpus, Rounds(model.batch_size, size=0), seed)
    counts, slices = corpus.counts[data.usable_rows], data.slices[data.usable_rows]
    if isinstance(model, DtmSettings):
        from vadtm.baselines.dtm import fit_dtm

        topics = fit_dtm(counts, slices, len(corpus.slices), model, seed)
    else:
        from vadtm.baselines.lda import fit_lda

        assert isinstance(model, LdaSettings)
        topics = fit_lda(counts, model, seed, ranks.threads_for(settings.trainer))
    network = assembly.build_network(assembly.spec_of(corpus, model), {})
    network.decoder.components = torch.from_numpy(np.ascontiguousarray(topics, np.float32))
    theta = network.shares(data.batches(data.rows), len(data.slices))
    state = {name: value.numpy() for name, value in network.state_dict().items()}
    return Fitted(state.pop("decoder.components"), theta.numpy(), 0.0, state, {})
