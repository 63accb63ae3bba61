"""The training path, for the command line and for Python alike."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer

from vadtm.data.corpus import Corpus
from vadtm.data.datamodule import CorpusDataModule
from vadtm.model.base import TopicModule
from vadtm.training import monitors, ranks
from vadtm.training.checkpoints import CheckpointFiles, Checkpoints
from vadtm.training.run import LAST, Run
from vadtm.training.settings import Settings, flatten
from vadtm.training.signals import StopRequest


class Fitted(NamedTuple):
    components: np.ndarray  # (T, V, C)
    passage_topic: np.ndarray  # (passages, K)
    background_share: float
    weights: dict[str, np.ndarray]  # the rest of the network
    scores: dict[str, float]  # of the last round, before the validation documents went back in


@dataclass(frozen=True)
class Job:
    """All that a rank needs. It is sent to the other ranks, so it must pickle."""

    corpus: Corpus
    settings: Settings
    build_module: Callable[[], TopicModule]
    last_checkpoint: Path | None


def train(
    corpus: Corpus,
    settings: Settings,
    build_module: Callable[[], TopicModule],
    run: Run | None = None,
    extra_callbacks: Sequence[Callback] = (),
) -> Fitted:
    """Train round by round, resuming from the run's checkpoint if it has one."""
    # The bits depend on the number of threads, so a run records it for when it is resumed.
    threads = {"threads": ranks.threads_for(settings.trainer)}
    settings = replace(settings, trainer=settings.trainer.model_copy(update=threads))
    job = Job(corpus, settings, build_module, run.folder / LAST if run else None)
    with ranks.own_torch_state(settings.trainer):
        with ranks.other_ranks(settings.trainer, partial(_assist, job)) as rank:
            module, data, scores = _train_rounds(job, rank, run, extra_callbacks)
        torch.manual_seed(settings.seed)
        module.finish(data.batches(data.usable_rows))
        theta = module.network.shares(data.batches(data.rows), len(data.slices))
    state = {name: value.cpu().numpy() for name, value in module.network.state_dict().items()}
    components = state.pop("decoder.components")
    return Fitted(components, theta.numpy(), module.network.decoder.background_share, state, scores)


def _assist(job: Job, rank: ranks.LocalRank) -> None:
    with ranks.own_torch_state(job.settings.trainer):
        try:
            _train_rounds(job, rank, None, ())
        except KeyboardInterrupt:
            raise SystemExit(130) from None  # rank 0 does the talking


def _train_rounds(
    job: Job, rank: ranks.LocalRank | None, run: Run | None, extra_callbacks: Sequence[Callback]
) -> tuple[TopicModule, CorpusDataModule, dict[str, float]]:
    corpus, settings, last = job.corpus, job.settings, job.last_checkpoint
    torch.manual_seed(settings.seed)
    module = job.build_module()
    data = CorpusDataModule(corpus, module.rounds, settings.seed)
    num_rounds = settings.trainer.max_epochs or module.num_rounds
    run = run if run and run.is_writer else None

    stop, history = StopRequest(), monitors.History(run)
    schedule = monitors.ScoreSchedule(settings.callbacks.score_every if last else num_rounds)
    callbacks: list[Callback] = [stop, schedule, *extra_callbacks]
    callbacks += [monitors.TopicScores(corpus.counts), _Opening(run, settings)] if run else []
    callbacks.append(history)
    hardware = ranks.placement(settings.trainer, rank, module)
    if last:
        callbacks.append(Checkpoints(last, settings.callbacks.checkpoint_seconds, stop))
        identity = flatten({"model": settings.model.model_dump(mode="json")})
        identity |= {"seed": settings.seed, "data": corpus.fingerprint}
        hardware["plugins"].append(CheckpointFiles(identity, num_rounds))
    if settings.callbacks.progress_bar and (run or not last):
        callbacks.append(monitors.ProgressBar())

    with _quiet_lightning(), stop.listening():
        trainer = Trainer(
            **hardware,
            callbacks=callbacks,
            max_epochs=num_rounds,
            limit_val_batches=None if len(data.validation_rows) else 0,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            num_sanity_val_steps=0,
            inference_mode=False,
            logger=False,
            enable_checkpointing=bool(last),
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        resume_from = last if last and last.exists() else None
        trainer.fit(module, datamodule=data, ckpt_path=resume_from, weights_only=True)
    if run:
        run.record(rounds=len(history.rows))
    perplexity = history.rows[-1].get("val/perplexity")
    scores = {"validation_perplexity": perplexity} if perplexity else {}
    return module.to(trainer.strategy.root_device), data, scores


class _Opening(Callback):
    """Records the settings once the checkpoint, if there is one, has accepted them."""

    def __init__(self, run: Run, settings: Settings) -> None:
        self.run, self.settings = run, settings

    def on_fit_start(self, trainer: Trainer, pl_module: Any) -> None:
        self.run.save_settings(self.settings)
        if self.run.is_resumed:
            self.run.record(resumed_from_step=pl_module.steps)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Hide its adverts, and its tips about loaders and devices that do not apply here."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
