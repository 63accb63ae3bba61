"""The gradient-trained models against their equations, written out densely."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from pytorch_lightning import Callback

from vadtm import VADTM, Corpus
from vadtm.data.batch import Batch
from vadtm.model.catalog import PaperSettings, ProdLdaSettings
from vadtm.model.settings import Spec
from vadtm.model.weights import TopicWeights


@pytest.mark.parametrize("decoder", ["distributions", "logits"])
@pytest.mark.parametrize("seed", range(4))
def test_the_likelihood_and_its_gradient(decoder, seed):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    counts, slices = rng.poisson(0.7, (9, 12)).astype("f4"), rng.integers(seed, 5, 9)
    settings = PaperSettings.parse({"decoder": decoder, "batch_norm": False, "dropout": 0})
    weights = TopicWeights(Spec(5, 12, 3, settings))
    weights.untie()
    for beta in weights.beta:
        torch.nn.init.normal_(beta)
    theta = torch.randn(9, 3).softmax(1).requires_grad_()

    beta = torch.stack(list(weights.beta))[slices]  # (documents, words, topics)
    p = torch.einsum("dvk,dk->dv", beta.softmax(1) if decoder == "distributions" else beta, theta)
    expected = (
        torch.tensor(counts) * (p if decoder == "distributions" else p.softmax(1)).log()
    ).sum()
    found = weights(Batch.gather(sp.csr_array(counts), slices, np.arange(9))).log_prob(theta)

    torch.testing.assert_close(found, expected)
    inputs = [theta, *weights.beta]
    gradients = (torch.autograd.grad(y, inputs, materialize_grads=True) for y in (found, expected))
    torch.testing.assert_close(*gradients)


def test_a_round_pays_for_each_link_once_even_beside_empty_slices(make_drifting):
    class Check(Callback):
        def on_train_epoch_start(self, trainer, module):
            trainer.optimizers[0].param_groups[0]["lr"] = 0.0

        def on_train_batch_start(self, trainer, module, batch, index):
            for beta in module.weights.beta if index == 0 else ():
                torch.nn.init.normal_(beta)

        def on_train_end(self, trainer, module):
            steps = torch.stack(list(module.weights.beta)).detach().diff(dim=0)
            self.energy = float((steps.square().sum((1, 2)) / gaps).sum() / (2 * 0.3))
            self.paid = float(trainer.callback_metrics["train/drift"]) * np.sum(~held)

    data, check = make_drifting(documents=600), Check()
    times, held = np.array([0, 1, 2, 5, 6, 7])[data.times - 2000], np.isin(data.times, [2002, 2005])
    corpus = Corpus.from_counts(data.counts, times, data.words, test=held, validation=0)
    gaps = torch.tensor(corpus.timeline.gaps)
    model = VADTM(3, model="paper", tied_rounds=0, rounds=1, batch_size=50, drift_variance=0.3)
    model.fit(corpus, extra_callbacks=[check])
    assert check.paid == pytest.approx(check.energy, rel=1e-4)


def test_alpha_is_a_constant_walk_of_the_given_variance(make_drifting):
    corpus = make_drifting(slices=30, documents=120).corpus()

    def alpha(rounds=1, **settings):
        model = VADTM(40, model="paper", tied_rounds=1, rounds=rounds, **settings)
        return model.fit(corpus).weights["prior.alpha"]

    steps = np.diff(alpha(), axis=0) / np.sqrt(corpus.timeline.gaps)[:, None]
    assert steps.var() == pytest.approx(0.8, rel=0.15)
    np.testing.assert_allclose(alpha(rounds=2, prior_step_variance=0.2), alpha() / 2, atol=1e-6)
    assert (alpha(alpha="ones") == 1).all()


@pytest.mark.parametrize(("size", "concentration"), [(2, 1.0), (50, 0.02), (7, 3.0)])
def test_prodlda_has_the_laplace_approximation_of_its_dirichlet(size, concentration):
    alpha = np.full(size, concentration)
    published = (1 - 2 / size) / alpha + np.sum(1 / alpha) / size**2
    settings = ProdLdaSettings.parse({"num_topics": size, "concentration": concentration})
    np.testing.assert_allclose(published, settings.as_paper().prior_variance)
