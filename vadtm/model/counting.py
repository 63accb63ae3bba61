"""The default way to train: Adam for the encoder, and expected counts for the decoder."""

from collections.abc import Iterable

import torch
from torch import Tensor

from vadtm.data.batch import Batch
from vadtm.data.datamodule import Rounds
from vadtm.model import background
from vadtm.model.base import TopicModule
from vadtm.model.encoder import FoldIn, Posterior
from vadtm.model.likelihood import Likelihood
from vadtm.model.network import Network
from vadtm.model.settings import Spec, VadtmSettings
from vadtm.model.solvers import update_chain
from vadtm.model.tally import Tally
from vadtm.model.tied import TiedTopics
from vadtm.model.traits import Traits

START_DOCUMENTS = 16384  # that the spectral start reads, or two tied rounds if those are more
COUNTS_PER_TOPIC = 5000  # non-zero counts in a tied round
ELBO_DOCUMENTS = 256  # of each batch: the encoder has few weights to learn


class CountingModule(TopicModule):
    gaps: Tensor

    def __init__(
        self, network: Network, spec: Spec, gaps: Tensor, seed: int, traits: Traits
    ) -> None:
        super().__init__(network, seed)
        self.automatic_optimization = False
        settings: VadtmSettings = spec.settings
        self.settings, self.num_slices, self.traits = settings, spec.slices, traits
        self.num_rounds = settings.tied_rounds + settings.rounds
        self.rounds = Rounds(
            batch_size=settings.batch_size,
            size=settings.round_size,
            count_power=settings.count_power,
            tied=settings.tied_rounds,
            tied_size=settings.tied_round_size or 4096,
            tied_counts=0 if settings.tied_round_size else COUNTS_PER_TOPIC * spec.topics,
        )
        self.tied = TiedTopics(settings)
        self.fold_in = FoldIn(spec)
        self.register_buffer("gaps", gaps, persistent=False)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # A group, unlike a list, may be empty: an encoder need not have weights.
        group = {"params": list(self.network.encoder.parameters())}
        return torch.optim.Adam([group], self.settings.learning_rate, fused=True)

    @property
    def skips_weights(self) -> bool:
        return any(True for _ in self.network.decoder.factor.parameters())  # the solver trains them

    def begin(self) -> None:
        data = self.data
        rows = data.sample(max(START_DOCUMENTS, 2 * data.tied_size), 0)
        batch = Batch.gather(data.counts, data.slices, rows, tied=True)
        words, documents = data.counts.shape[1], len(data.train_rows)
        self.tied.start(batch.to(self.device), words, documents, self.traits.brevity)
        self.network.decoder.components = self.tied.components()
        self.network.decoder.share.fill_(self._largest_share)

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self._open_tally(tied=self.current_epoch < self.settings.tied_rounds)

    def training_step(self, batch: Batch) -> None:
        likelihood, prior_mean, posterior = self._encode(batch)
        self._count(likelihood, posterior.mean.detach())
        head = slice(ELBO_DOCUMENTS)
        loss = self.network.loss(
            likelihood.head(ELBO_DOCUMENTS),
            Posterior(posterior.mean[head], posterior.log_variance[head]),
            prior_mean[head],
            len(self.data.train_rows),
        )
        if loss.total.requires_grad:
            optimizer = self.optimizers()
            assert isinstance(optimizer, torch.optim.Optimizer)
            self.manual_backward(loss.total)
            optimizer.step()
            optimizer.zero_grad()
        self.record(loss, len(batch))
        if self.trainer.is_last_batch:
            self._update(self.tally.map(self.sum_over_ranks))

    @torch.no_grad()
    def finish(self, batches: Iterable[Batch]) -> None:
        self.eval()
        if self._has_extra_topics:  # the run was cut short
            self.tied.merge_to(self.settings.num_topics)
            self.network.decoder.components = self.tied.components()
        self._open_tally(tied=False)
        for batch in batches:
            likelihood, _, posterior = self._encode(batch.to(self.device))
            self._count(likelihood, posterior.mean, is_last_step=True)
        self._update(self.tally)

    def theta(self, batch: Batch) -> Tensor:
        return self._encode(batch)[2].mean.softmax(1)

    @property
    def _has_extra_topics(self) -> bool:
        return self.network.decoder.num_topics > self.settings.num_topics

    @property
    def _largest_share(self) -> float:
        room = 1 - self.traits.brevity if self.settings.fit_background else 1
        return min(self.settings.background_share, max(room, background.SMALLEST))

    def _encode(self, batch: Batch) -> tuple[Likelihood, Tensor, Posterior]:
        """The encoder and α have a fixed number of topics, so they wait until it is reached."""
        network, likelihood = self.network, self.network.decoder(batch)
        if self._has_extra_topics:
            prior_mean = batch.counts.new_zeros(len(batch), network.decoder.num_topics)
            return likelihood, prior_mean, self.fold_in(batch, likelihood, prior_mean)
        prior_mean = network.prior.alpha[batch.slices]
        return likelihood, prior_mean, network.encoder(batch, likelihood, prior_mean)

    def _count(self, likelihood: Likelihood, mean: Tensor, is_last_step: bool = False) -> None:
        """Damped counts find better topics, so theirs are made whole only in the last step."""
        settings, undamp = self.settings, 1 - self.settings.count_power
        # In a short document, a token's own vote has swayed all the others as well.
        leave_out = settings.leave_out + self.traits.brevity / 3
        counts = likelihood.expected_counts(
            mean.softmax(1), settings.prior_tokens, leave_out, undamp * is_last_step
        )
        if likelihood.background_share:
            counts[:, -1] += likelihood.background_repeats(counts, undamp)
        self.tally.add(likelihood.batch, counts, mean)

    def _open_tally(self, tied: bool) -> None:
        self._is_tied = tied
        self.tally = Tally.empty(self.network.decoder, self.num_slices, tied)

    @torch.no_grad()
    def _update(self, tally: Tally) -> None:
        prior, decoder = self.network.prior, self.network.decoder
        if not self._has_extra_topics:
            prior.update(tally.means, tally.documents, self.gaps)
        if self._is_tied:
            scale = len(self.data.train_rows) / float(tally.documents.sum())
            self.tied.update(tally.counts[0], scale, self.current_epoch)
            decoder.components = self.tied.components()
            if self.settings.fit_background and decoder.background_share:
                share = background.next_share(decoder.background_share, tally.counts.sum((0, 1)))
                decoder.share.fill_(min(share, self._largest_share))
        else:
            update_chain(decoder, tally.counts, self.gaps, self.traits, self.settings)
        del self.tally
