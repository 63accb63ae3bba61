import numpy as np
import pandas as pd
import pytest
import torch
from pytorch_lightning import Callback

from vadtm import VADTM, Corpus, VadtmError
from vadtm.model.prior import Prior
from vadtm.parts import LSTM, Elman, Spec
from vadtm.results.forecast import extrapolate
from vadtm.results.moments import Moments


def season(num_slices, period, num_topics=4):
    phase = np.arange(num_slices)[:, None] / period + np.arange(num_topics) / num_topics
    return np.sin(2 * np.pi * phase)


def test_the_lstm_forecasts_a_long_season_better_than_the_walk(plant, quick, tmp_path):
    planted = plant(season(120, period=24))
    past, errors = planted.times < 2096, {}
    for name, parts in (("walk", {}), ("lstm", {"dynamics": LSTM})):
        model = VADTM(4, **quick | parts | {"tied_rounds": 12}).fit(planted.corpus(past))
        true_topic = (model.topic_word.mean(0) @ planted.topics.T).argmax(1)
        forecast = model.forecast(24)
        truth = planted.shares[95 + forecast["step"], true_topic[forecast["topic"]]]
        errors[name] = np.abs(forecast["share"] - truth).mean()
    assert errors["lstm"] < 0.5 * errors["walk"]
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(VADTM.load(tmp_path / "model").forecast(24), forecast)


@pytest.mark.parametrize("dynamics", [Elman, LSTM])
def test_dynamics_never_look_ahead(dynamics):
    torch.manual_seed(0)
    network, alpha, gaps = dynamics(None), torch.randn(9, 3), torch.rand(9) * 5 + 0.2
    torch.testing.assert_close(network(alpha, gaps)[:4], network(alpha[:4], gaps[:4]))


def trained_prior(path, gaps, documents):
    spec = Spec(len(path), 1, path.shape[1], None)
    prior = Prior(spec, LSTM(spec), 2.0, 0.1)
    for _ in range(4):
        prior.update(path * documents[:, None], documents, gaps)
    return prior


@pytest.mark.parametrize("seed", range(3))
def test_twenty_slices_of_a_walk_teach_next_to_nothing(seed):
    torch.manual_seed(seed)
    path, gaps = torch.randn(20, 20).cumsum(0), torch.ones(19)
    steps = trained_prior(path, gaps, torch.full((20,), 500.0)).expected_steps(gaps, 1)
    assert steps.square().mean() < 0.05  # of a real step's variance of 1


def test_a_trend_is_learned_across_gaps_and_empty_slices():
    torch.manual_seed(0)
    gaps, speeds = torch.randint(1, 3, (19,)).float(), torch.linspace(-0.2, 0.2, 12)
    path = torch.cat([torch.zeros(1), gaps.cumsum(0)])[:, None] * speeds
    documents = torch.full((20,), 500.0).index_fill(0, torch.tensor([0, 7]), 0)
    steps = trained_prior(path, gaps, documents).expected_steps(gaps, 2)
    torch.testing.assert_close(steps[-2:], speeds.expand(2, -1), atol=0.04, rtol=0)


def test_a_pattern_that_has_ended_is_not_carried_on():
    torch.manual_seed(0)
    seesaw = torch.randn(20) * (-1) ** torch.arange(40)[:, None]
    seesaw[-5:] = 0
    path, gaps = seesaw + 0.1 * torch.randn(40, 20).cumsum(0), torch.ones(39)
    steps = trained_prior(path, gaps, torch.full((40,), 500.0)).expected_steps(gaps, 1)
    assert steps[-1].std() < 0.05  # of a calm step's 0.1


def test_learned_dynamics_resume_to_the_bit(plant, quick, tmp_path):
    class Crash(Callback):
        def on_train_epoch_start(self, trainer, module):
            if trainer.current_epoch == 6:
                raise RuntimeError("crash")

    corpus = plant(season(24, period=6), per_slice=15).corpus()
    model = VADTM(4, dynamics=LSTM, callbacks={"checkpoint_seconds": 0}, **quick)
    with pytest.raises(RuntimeError, match="crash"):
        model.fit(corpus, tmp_path, [Crash()])
    resumed, whole = VADTM.resume(tmp_path, corpus), model.fit(corpus)
    assert whole.weights["prior.dynamics.trust"] > 0
    np.testing.assert_equal(resumed.weights, whole.weights)


@pytest.mark.parametrize(
    ("num_slices", "documents", "pace"), [(3, 200, 0.2), (20, 200, 0.2), (12, 5, 0.1), (12, 1, 0)]
)
def test_intervals_cover_simulated_futures(num_slices, documents, pace):
    rng, covered, total = np.random.default_rng(0), [], num_slices + 3
    for _ in range(20):
        gaps = np.append(rng.choice([1, 1, 4], num_slices - 1), [1, 1, 1])
        steps = rng.normal(0, pace, (total - 1, 12)) * np.sqrt(gaps)[:, None]
        shares = np.exp(np.vstack([rng.normal(0, 0.7, 12), steps]).cumsum(0))
        theta = np.vstack([rng.dirichlet(4 * row / row.sum(), documents) for row in shares])
        moments = Moments.of(theta, np.arange(total).repeat(documents), total)
        past, future = Moments(*(sums[:-3] for sums in moments)), moments.mean[-3:]
        outlook = extrapolate(past, gaps[:-3], np.zeros_like(steps))
        covered.append((outlook.low <= future) & (future <= outlook.high))
    assert 0.9 < np.mean(covered) < 0.99


def test_the_table_goes_on_from_prevalence(plant, quick):
    log_shares = np.random.default_rng(0).normal(0, 0.5, (6, 4)).cumsum(0)
    model = VADTM(4, **quick).fit(plant(log_shares, per_slice=300).corpus())
    table = model.forecast(3)
    assert list(table) == ["topic", "label", "step", "period", "share", "low", "high"]
    assert table["period"].tolist() == [2006, 2007, 2008] * 4
    assert table.groupby("step")["share"].sum().to_numpy() == pytest.approx(1)
    last = model.prevalence().query("slice == 2005")["share"].to_numpy()
    assert table.query("step == 1")["share"].to_numpy() == pytest.approx(last, abs=0.02)
    assert (np.diff((table["high"] - table["low"]).to_numpy().reshape(4, 3)) > 0).all()
    shown = model.hide(0).forecast(3)
    pd.testing.assert_frame_equal(shown, table[3:].reset_index(drop=True))
    for count in (0, 1.5, "3", 10**9):
        with pytest.raises(VadtmError, match="from 1 to"):
            model.forecast(count)


def test_two_slices_are_too_few(plant, quick):
    model = VADTM(2, dynamics=Elman, **quick).fit(plant(np.zeros((2, 2))).corpus())
    with pytest.raises(VadtmError, match="at least 3 slices"):
        model.forecast()


@pytest.mark.parametrize("num_topics", [1, 2])
def test_identical_documents_still_give_numbers(quick, num_topics):
    corpus = Corpus.from_counts(np.ones((16, 5)), np.arange(16) // 2, "abcde")
    table = VADTM(num_topics, dynamics=LSTM, **quick).fit(corpus).forecast(2)
    assert table["share"].between(table["low"], table["high"]).all()
    assert table["share"].sum() == pytest.approx(2)
