"""Each sparse or banded shortcut against the dense formula that it stands for."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

from vadtm.data.batch import Batch
from vadtm.model import solvers
from vadtm.model.chain import solve_chain
from vadtm.model.decoder import RandomWalk
from vadtm.model.encoder import Posterior
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec, VadtmSettings

seeds = st.integers(0, 2**31)


def problem(seed, share, slices=3, words=12, topics=4, documents=9):
    rng = np.random.default_rng(seed)
    dense = rng.poisson(0.6, (documents, words)).astype(np.float32)
    dense[2] = 0  # an empty document
    times = rng.integers(slices, size=documents)
    batch = Batch.gather(sp.csr_array(dense), times, np.arange(documents))
    beta = torch.tensor(rng.normal(size=(slices, words, topics + bool(share))), dtype=torch.float32)
    z = torch.tensor(rng.normal(size=(documents, topics)), dtype=torch.float32)
    return torch.tensor(dense), batch, beta.requires_grad_(), z.requires_grad_()


def dense_mix(theta, share):
    return torch.cat([(1 - share) * theta, torch.full((len(theta), int(share > 0)), share)], 1)


@given(seeds, st.sampled_from([0.0, 0.6]))
def test_the_sparse_likelihood_and_its_gradients_equal_the_dense_ones(seed, share):
    counts, batch, beta, z = problem(seed, share)
    phi = beta.softmax(1)
    sparse = Likelihood(batch, phi.flatten(0, 1)[batch.cells(phi)], share).log_prob(z.softmax(1))
    p = torch.einsum("dk,dvk->dv", dense_mix(z.softmax(1), share), beta.softmax(1)[batch.slices])
    dense = (counts * p.log()).sum()
    torch.testing.assert_close(sparse, dense)
    for ours, autograd in zip(
        *(torch.autograd.grad(y, [beta, z]) for y in (sparse, dense)), strict=True
    ):
        torch.testing.assert_close(ours, autograd, atol=1e-4, rtol=1e-4)


@given(seeds, st.integers(1, 12))
def test_the_head_of_a_batch_equals_a_batch_of_its_first_documents(seed, size):
    counts, batch, beta, z = problem(seed, 0.0)
    phi, theta = beta.detach().softmax(1), z.detach().softmax(1)[:size]
    head = Likelihood(batch, phi.flatten(0, 1)[batch.cells(phi)], 0.0).head(size)
    p = torch.einsum("dk,dvk->dv", theta, phi[batch.slices[:size]])
    torch.testing.assert_close(head.log_prob(theta), (counts[:size] * p.log()).sum())


@given(seeds)
def test_expected_counts_equal_a_loop_over_tokens_that_leaves_each_one_out(seed):
    share, prior_tokens, leave_out = 0.5, 8.0, 0.8
    counts, batch, beta, z = problem(seed, share)
    phi, theta = beta.detach().softmax(1), z.detach().softmax(1)
    expected = torch.zeros_like(phi)
    for d, w in counts.nonzero():
        t, mix = batch.slices[d], dense_mix(theta, share)[d]
        own_vote = mix * phi[t, w] / (mix @ phi[t, w]) * leave_out
        own_vote[-1] = 0
        weights = (mix * (counts[d].sum() + prior_tokens / (1 - share)) - own_vote) * phi[t, w]
        expected[t, w] += counts[d, w] * weights / weights.sum()
    cells = batch.cells(phi)
    ours = Likelihood(batch, phi.flatten(0, 1)[cells], share).expected_counts(
        theta, prior_tokens, leave_out
    )
    torch.testing.assert_close(ours, expected.flatten(0, 1)[cells].relu(), atol=1e-4, rtol=1e-4)


@given(seeds, st.floats(0.1, 5))
def test_the_kl_equals_that_of_torch_distributions(seed, variance):
    mean, log_variance, alpha = torch.randn(3, 5, 4, generator=torch.Generator().manual_seed(seed))
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(alpha, variance**0.5))
    torch.testing.assert_close(Posterior(mean, log_variance).kl(alpha, variance), expected.sum(1))


def test_samples_have_the_posteriors_moments():
    torch.manual_seed(0)
    samples = Posterior(torch.full((50_000, 1), 2.0), torch.full((50_000, 1), 4.0).log()).sample()
    assert (samples.mean(), samples.var()) == pytest.approx((2, 4), abs=0.08)


@given(seeds, st.integers(1, 40), st.sampled_from([1e-6, 1.0]))
def test_the_chain_solver_equals_a_dense_solve_even_for_tiny_curvature(seed, length, scale):
    rng = np.random.default_rng(seed)
    curvature, target = scale * rng.uniform(0.1, 2, (2, length, 1))
    stiffness, steps = rng.uniform(0.1, 10, length - 1), np.diff(np.eye(length), axis=0)
    expected = np.linalg.solve(np.diag(curvature[:, 0]) + steps.T * stiffness @ steps, target)
    ours = solve_chain(
        *(torch.tensor(a, dtype=torch.float32) for a in (curvature, stiffness, target))
    )
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


def chain_problem(seed):
    generator = torch.Generator().manual_seed(seed)
    phi = (0.3 * torch.randn(5, 7, 2, generator=generator)).softmax(1)
    counts = 20 * torch.rand(5, 7, 2, generator=generator) + 0.1
    factor = RandomWalk(Spec(5, 7, 2, VadtmSettings(drift_variance=0.3)))
    return phi, counts, factor, torch.tensor([1.0, 3.0, 0.5, 1.0])


@pytest.mark.parametrize("seed", range(3))
def test_the_newton_step_equals_a_dense_one_by_autograd(seed, monkeypatch):
    monkeypatch.setattr(solvers, "BLOCK", 6)  # several blocks of words
    phi, counts, factor, gaps = chain_problem(seed)
    totals = counts.sum(1, keepdim=True)
    beta = (phi * counts.sum(0) / (phi * totals).sum(0)).log().double()

    def objective(beta):
        drift = ((beta[1:] - beta[:-1]) ** 2 / (2 * 0.3 * gaps[:, None, None])).sum()
        return (counts * beta - totals * beta.exp()).sum() - drift

    hessian = torch.autograd.functional.hessian(objective, beta).reshape(70, 70)
    gradient = torch.autograd.functional.jacobian(objective, beta).flatten()
    expected = beta - torch.linalg.solve(hessian, gradient).reshape(beta.shape).clamp(-1, 1)
    solvers.newton_step(phi, counts, factor, gaps)
    torch.testing.assert_close(counts, expected.softmax(1).float(), atol=1e-5, rtol=1e-4)


def test_newton_and_adam_reach_the_same_topics():
    phi, counts, factor, gaps = chain_problem(0)
    by_adam = counts.clone()
    solvers.adam_steps(phi, by_adam, factor, gaps, steps=300)
    for _ in range(20):
        by_newton = counts.clone()
        solvers.newton_step(phi, by_newton, factor, gaps)
        phi = by_newton
    torch.testing.assert_close(by_newton, by_adam, atol=5e-3, rtol=0)
    assert (by_newton - counts / counts.sum(1, keepdim=True)).abs().max() > 0.05
