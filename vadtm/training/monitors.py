"""Callbacks that watch a run: its scores, its history and its progress."""

import csv
import io
import time
from typing import Any

import scipy.sparse as sp
from pytorch_lightning import Callback, Trainer
from rich.progress import Progress

from vadtm.files import write_text
from vadtm.metrics.torch_metrics import NPMI, Diversity, top_words
from vadtm.training.run import Run


class ScoreSchedule(Callback):
    """Validates every few rounds, and after the last one."""

    def __init__(self, every: int) -> None:
        self.every = every

    def on_train_epoch_start(self, trainer: Trainer, pl_module: Any) -> None:
        number = trainer.current_epoch + 1
        is_due = number % self.every == 0 or number == trainer.max_epochs
        trainer.check_val_every_n_epoch = 1 if is_due else number + 1


class TopicScores(Callback):
    """Logs the topics' document-level NPMI and their diversity, in rounds that are validated."""

    def __init__(self, counts: sp.csr_array) -> None:
        self.metrics = {"topics/npmi": NPMI(counts), "topics/diversity": Diversity()}

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        if trainer.check_val_every_n_epoch == 1 and trainer.is_global_zero:
            decoder = pl_module.network.decoder
            top = top_words(decoder.components)[:, : decoder.num_topics].cpu()
            for name, metric in self.metrics.items():
                metric.update(top)
                pl_module.log(name, metric.compute(), rank_zero_only=True)
                metric.reset()


class History(Callback):
    """One row for each round. The rows are part of a checkpoint and `metrics.csv` is written whole
    from them, so resuming neither loses nor doubles one."""

    def __init__(self, run: Run | None) -> None:
        self.run = run
        self.rows: list[dict[str, float]] = []

    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        self._write()

    def on_train_epoch_start(self, trainer: Trainer, pl_module: Any) -> None:
        trainer.callback_metrics.clear()  # or the last scores would pass for this round's
        self.started = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        row = {name: float(value) for name, value in trainer.callback_metrics.items()}
        seconds = time.perf_counter() - self.started
        row["train/documents_per_second"] = row.pop("train/documents") / seconds
        self.rows.append({"round": trainer.current_epoch + 1, "step": pl_module.steps, **row})
        self._write()
        if self.run:
            self.run.tracker.log(self.rows[-1])

    def _write(self) -> None:
        if self.run and self.rows:
            text = io.StringIO()
            writer = csv.DictWriter(text, list(dict.fromkeys(k for row in self.rows for k in row)))
            writer.writeheader()
            writer.writerows(self.rows)
            write_text(self.run.folder / "metrics.csv", text.getvalue())

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]


class ProgressBar(Callback):
    """One bar for the whole fit."""

    def __init__(self) -> None:
        self.bar = Progress(transient=True)
        self.bar.disable = not (self.bar.console.is_terminal or self.bar.console.is_jupyter)

    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        self.task = self.bar.add_task("Training", total=trainer.max_epochs)
        self.bar.start()

    def on_train_batch_end(self, trainer: Trainer, *args: Any) -> None:
        within = (args[-1] + 1) / trainer.num_training_batches
        self.bar.update(self.task, completed=trainer.current_epoch + within)

    def on_train_end(self, trainer: Trainer, pl_module: Any) -> None:
        self.bar.stop()

    def on_exception(self, trainer: Trainer, pl_module: Any, exception: BaseException) -> None:
        self.bar.stop()
