"""The paper's way to train: every weight by stochastic gradient on the reparameterised ELBO."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vadtm.data.batch import Batch
from vadtm.data.datamodule import Rounds
from vadtm.model.base import TopicModule
from vadtm.model.catalog import PaperSettings
from vadtm.model.counting import START_DOCUMENTS
from vadtm.model.network import Loss, Network
from vadtm.model.settings import Spec, VadtmSettings
from vadtm.model.tied import TiedTopics
from vadtm.model.weights import TopicWeights, distributions, span_of

DRIFT_STEP = 0.3  # β's step size, against the tied rounds': a slice has few documents to go by


class GradientModule(TopicModule):
    """The first rounds share β among all slices, as DTM starts from LDA. Each later round is one
    pass over the documents; a model with none of those is static."""

    gaps: Tensor
    _sums: Tensor  # (T, K + 1) the round's posterior means, added up, and their number

    def __init__(self, network: Network, spec: Spec, gaps: Tensor, seed: int) -> None:
        super().__init__(network, seed)
        self.automatic_optimization = False
        settings: PaperSettings = spec.settings
        self.settings, self.num_rounds = settings, settings.tied_rounds + settings.rounds
        self.rounds = Rounds(
            batch_size=settings.batch_size,
            size=sys.maxsize,
            count_power=settings.count_power,
            tied=settings.tied_rounds if settings.rounds else sys.maxsize,
            tied_size=settings.tied_round_size,
        )
        self.weights = TopicWeights(spec if settings.rounds else spec._replace(slices=1))
        self.register_buffer("gaps", gaps, persistent=False)
        self.register_buffer("_sums", torch.zeros(spec.slices, spec.topics + 1), persistent=False)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        settings = self.settings
        groups: list[dict[str, Any]] = [
            {"params": list(self.weights.beta), "lr": settings.tuned("topic_learning_rate")},
            {"params": [*self.network.encoder.parameters(), *self.weights.norm.parameters()]},
        ]
        betas = settings.tuned("momentum"), 0.999
        return torch.optim.Adam(groups, settings.tuned("learning_rate"), betas, fused=True)

    @torch.no_grad()
    def begin(self) -> None:
        settings, data, beta = self.settings, self.data, self.weights.beta[0]
        alpha = self.network.prior.alpha
        if settings.alpha == "ones":
            alpha.fill_(1)
        elif settings.alpha == "random":  # a generator of its own, so that all ranks agree
            steps = np.random.default_rng(self.seed).standard_normal(alpha.shape)
            steps[1:] *= self.gaps.sqrt().cpu().numpy()[:, None]
            alpha.copy_(torch.from_numpy(steps.cumsum(0) * settings.prior_step_variance**0.5))
        if settings.start == "spectral":
            shape = settings.model_dump(include={"num_topics", "background_share"})
            start = TiedTopics(VadtmSettings(**shape, extra_topics=0))
            rows = data.sample(START_DOCUMENTS, 0)
            batch = Batch.gather(data.counts, data.slices, rows, tied=True).to(self.device)
            start.start(batch, len(beta), len(data.train_rows))
            beta.copy_(start.components()[0].log())
        elif settings.decoder == "distributions":
            beta += torch.from_numpy(data.counts[data.train_rows].sum(0)).to(beta).log1p()[:, None]
        self._publish()

    def on_fit_start(self) -> None:
        super().on_fit_start()
        slices = self.data.slices[self.data.train_rows]
        self._documents = np.bincount(slices, minlength=len(self.gaps) + 1)  # (T,)

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self._sums.zero_()
        if self.current_epoch == self.rounds.tied:
            self.weights.untie()
            if self.settings.tied_rounds:
                self.trainer.optimizers[0].param_groups[0]["lr"] *= DRIFT_STEP

    def training_step(self, batch: Batch) -> None:
        # A batch of one slice would normalise away what sets that slice apart, so the statistics
        # of the mixed batches stay.
        self._gather_statistics(bool(self.weights.is_tied) or not self.settings.tied_rounds, batch)
        loss, objective = self._objective(batch)
        optimizer = self.optimizers()
        assert isinstance(optimizer, torch.optim.Optimizer)
        self.manual_backward(objective)
        optimizer.step()
        optimizer.zero_grad()
        if self.trainer.is_last_batch:
            self._end_round()
        self.record(loss, len(batch))

    def validation_step(self, halves: tuple[Batch, Batch]) -> None:
        seen, scored = halves
        self.perplexity.update(self.weights(scored).log_prob(self.theta(seen)), scored.counts)

    def finish(self, batches: Iterable[Batch]) -> None:
        """The weights know the training documents already: add the validation documents."""
        self.eval()
        optimizer = self.trainer.optimizers[0]
        optimizer.load_state_dict(optimizer.state_dict())  # Lightning has moved it to the CPU
        for batch in self.data.batches(self.data.validation_rows):
            self._objective(batch.to(self.device))[1].backward()
            optimizer.step()
            optimizer.zero_grad()
        self._publish()

    def _objective(self, batch: Batch) -> tuple[Loss, Tensor]:
        """The loss to report, and the one to descend, whose KL term is still warming up."""
        likelihood, prior_mean = self.weights(batch), self.network.prior.alpha[batch.slices]
        posterior = self.network.encoder(batch, likelihood, prior_mean)
        members = nn.functional.one_hot(batch.slices, len(self._sums)).to(prior_mean)  # (B, T)
        self._sums.addmm_(members.T, nn.functional.pad(posterior.mean.detach(), (0, 1), value=1))
        loss = self.network.loss(likelihood, posterior, prior_mean, len(self.data.train_rows))
        loss = loss._replace(drift=self._drift(batch))
        warmth = min((self.current_epoch + 1) / (self.settings.tuned("warmup_rounds") + 1), 1)
        return loss, loss._replace(kl=warmth * loss.kl).total

    def _drift(self, batch: Batch) -> Tensor:
        """A slice's documents share the cost of the links that lead into it, so that over a round
        each link is paid for once. The last documents also pay for any empty slices after them."""
        if self.weights.is_tied or not len(self.gaps):
            return self.gaps.new_zeros(())
        (first, last), filled = span_of(batch), np.flatnonzero(self._documents)
        documents = max(int(self._documents[first : last + 1].sum()), 1)
        first = int(filled[filled < first].max(initial=0))
        last = last if last < filled[-1] else len(self.gaps)
        path = self.weights.path(first, last)
        return self.network.decoder.factor(path, self.gaps[first:last]) / documents

    def _gather_statistics(self, wanted: bool, batch: Batch) -> None:
        for norm in self._norms():
            norm.train(wanted and len(batch) > 1)

    def _norms(self) -> list[nn.BatchNorm1d]:
        return [module for module in self.modules() if isinstance(module, nn.BatchNorm1d)]

    @torch.no_grad()
    def _end_round(self) -> None:
        for norm in self._norms():  # a checkpoint holds one rank's statistics, so all must agree
            for statistic in (norm.running_mean, norm.running_var):
                assert statistic is not None
                statistic.copy_(self.sum_over_ranks(statistic) / self.trainer.world_size)
        if self.settings.alpha == "learned":
            sums = self.sum_over_ranks(self._sums)
            self.network.prior.update(sums[:, :-1], sums[:, -1], self.gaps)
        self._publish()

    @torch.no_grad()
    def _publish(self) -> None:
        """The network's own decoder holds φ, for the scores and for the result."""
        self.network.decoder.components = distributions(self.weights.path()).contiguous()
