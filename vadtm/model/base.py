"""What the LightningModules share: seeding, the loss's record, and validation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from vadtm.data.batch import Batch
from vadtm.data.datamodule import CorpusDataModule, Rounds
from vadtm.errors import VadtmError
from vadtm.metrics.torch_metrics import Perplexity
from vadtm.model.network import Loss, Network


class TopicModule(LightningModule):
    """One Lightning epoch is one round."""

    rounds: Rounds
    num_rounds: int

    def __init__(self, network: Network, seed: int) -> None:
        super().__init__()
        self.network, self.seed = network, seed
        self.perplexity = Perplexity()
        self.steps = 0  # batches so far; Lightning's own count leaves out those with no gradient

    @property
    def data(self) -> CorpusDataModule:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    @property
    def skips_weights(self) -> bool:
        """Whether a step may leave some weights without a gradient, which DDP has to be told."""
        return True

    def begin(self) -> None:
        """Set the first state from the data. A resumed run does not call this."""

    def finish(self, batches: Iterable[Batch]) -> None:
        """The last step, over the training and the validation documents together."""

    def theta(self, batch: Batch) -> Tensor:
        return self.network(batch).mean.softmax(1)

    def on_fit_start(self) -> None:
        if not self.steps:
            self.begin()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["steps"] = self.steps

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.steps = checkpoint["steps"]

    def on_train_epoch_start(self) -> None:
        # Noise depends on the round and not on what came before, so a resumed run repeats it.
        entropy = [self.seed, self.current_epoch, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        self._totals = torch.zeros(len(Loss._fields) + 1, device=self.device)

    def record(self, loss: Loss, documents: int) -> None:
        """Add up the loss here and log it once a round: `self.log` is too slow for every step."""
        self._totals[:-1] += torch.stack(loss).detach() * documents
        self._totals[-1] += documents
        self.steps += 1
        if self.trainer.is_last_batch:
            totals = self.sum_over_ranks(self._totals)
            mean = Loss(*(totals[:-1] / totals[-1]))
            if not mean.total.isfinite():
                raise VadtmError(
                    f"The loss is not finite in round {self.current_epoch + 1}. "
                    "Lower model.learning_rate, or check the parts that you replaced."
                )
            parts = {"loss": mean.total, **mean._asdict(), "documents": totals[-1]}
            self.log_dict({f"train/{name}": value for name, value in parts.items()})

    def sum_over_ranks(self, tensor: Tensor) -> Tensor:
        return self.trainer.strategy.reduce(tensor, reduce_op="sum")

    def validation_step(self, halves: tuple[Batch, Batch]) -> None:
        """Document completion: shares from one half of the tokens predict the other half."""
        seen, scored = halves
        log_prob = self.network.decoder(scored).log_prob(self.theta(seen))
        self.perplexity.update(log_prob, scored.counts)

    def on_validation_epoch_end(self) -> None:
        self.log("val/perplexity", self.perplexity.compute())
        self.perplexity.reset()
