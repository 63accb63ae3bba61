"""Checkpoints, written between rounds only, so that a resumed run repeats every bit."""

import os
import pickle
import shutil
import signal
import time
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins import TorchCheckpointIO

from vadtm.files import replacing
from vadtm.training.run import RefusedResume
from vadtm.training.signals import Stopped, StopRequest

FORMAT_VERSION = 1


class CheckpointFiles(TorchCheckpointIO):
    """Stamps each file with what the run was given, and refuses to load it for anything else."""

    def __init__(self, identity: dict[str, Any], num_rounds: int) -> None:
        self.identity, self.num_rounds = identity, num_rounds

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        stamp = {"version": FORMAT_VERSION, "identity": self.identity}
        with replacing(Path(path)) as partial, partial.open("wb") as file:
            try:
                torch.save({**checkpoint, "vadtm": stamp}, file)
            except RuntimeError as error:  # torch buries the system's own error
                raise error.__context__ or error from None
            file.flush()
            os.fsync(file.fileno())

    def load_checkpoint(self, path: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        try:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            stamp = checkpoint["vadtm"]
        except (OSError, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError):
            raise RefusedResume(
                f"{path} is cut off or damaged. Put best.ckpt in its place, "
                "or delete it to train this run from its start."
            ) from None
        if stamp["version"] > FORMAT_VERSION:
            raise RefusedResume(f"{path} was written by a later vadtm. Upgrade vadtm.")
        for key, was in stamp["identity"].items():
            now = self.identity.get(key)
            if now != was:
                change = "" if key == "data" else f" from {was!r} to {now!r}"
                raise RefusedResume(
                    f"Cannot resume: {key} has changed{change} since the checkpoint. "
                    "Undo that, or start a new run."
                )
        if (done := checkpoint["epoch"] + 1) > self.num_rounds:
            raise RefusedResume(
                f"The run has had {done} rounds: trainer.max_epochs cannot be less."
            )
        return checkpoint


class Checkpoints(Checkpoint):
    """`last.ckpt` after the first round, then by the clock, on a signal, and after the last round.

    `best.ckpt` is the one of those with the lowest validation perplexity.
    """

    def __init__(self, last: Path, seconds: float, stop: StopRequest) -> None:
        self.last, self.seconds, self.stop = last, seconds, stop
        self.best: float | None = None
        self.saved_at = time.monotonic()

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.stop.can_wait = True

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        any_rank = trainer.strategy.reduce_boolean_decision
        stop = any_rank(bool(self.stop.signum), all=False)
        late = any_rank(time.monotonic() - self.saved_at >= self.seconds, all=False)
        if stop or late or trainer.current_epoch + 1 in (1, trainer.max_epochs):
            self._save(trainer)
        if stop:
            raise Stopped(self.stop.signum or signal.SIGTERM)

    def _save(self, trainer: Trainer) -> None:
        score = trainer.callback_metrics.get("val/perplexity")
        is_best = self.best is None or (score is not None and float(score) < self.best)
        if is_best and score is not None:
            self.best = float(score)
        trainer.save_checkpoint(self.last)
        if is_best and trainer.is_global_zero:
            with replacing(self.last.with_name("best.ckpt")) as partial:
                try:
                    partial.hardlink_to(self.last)  # no time and no space
                except OSError:  # a file system without links
                    shutil.copyfile(self.last, partial)
        self.saved_at = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict["best"]
