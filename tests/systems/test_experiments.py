import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from vadtm import VADTM, Corpus, VadtmError
from vadtm.experiments import ablation, collapse, figure4, table3, trials
from vadtm.training.settings import Settings

BRIEF = {"tied_rounds": 2, "rounds": 1}
BY_MODEL = {"paper": BRIEF, "vadtm": BRIEF, "prodlda": {"tied_rounds": 2}, "lda": {"sweeps": 5}}


@pytest.fixture(scope="module")
def corpus(make_drifting):
    return make_drifting(slices=3, documents=200).corpus(test=0.2)


@pytest.fixture
def run(corpus, tmp_path):
    def run(module, model=None, **study):
        settings = Settings.parse({"seed": 5, "model": {"num_topics": 4} | (model or {})})
        study = module.Study.parse({"seeds": 1, "settings": BY_MODEL} | study)
        return module.run(corpus, settings, study, tmp_path)

    return run


def test_table3_averages_what_each_fit_scores_alone(run, corpus, tmp_path, caplog):
    table = run(table3, seeds=2, dtm_limit=100).set_index("model")
    assert list(table.index) == ["lda", "prodlda", "paper", "vadtm"]
    assert "dtm is left out" in caplog.text
    alone = [VADTM(4, seed, model="paper", **BRIEF).fit(corpus).evaluate() for seed in (5, 6)]
    for name in ("npmi", "diversity", "perplexity"):
        assert table.loc["paper", name] == pytest.approx(np.mean([s[name] for s in alone]))
    assert table.loc["paper", "npmi_low"] == pytest.approx(min(s["npmi"] for s in alone))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table3.csv", index_col=0), table)
    assert len(pd.read_csv(tmp_path / "trials.csv")) == 8


def test_figure4_varies_alpha_and_draws_it(run, tmp_path):
    table = run(figure4, variances=[2.0, 0.1])
    assert list(table["variance"]) == [0.1, 2.0]
    assert table["perplexity"].nunique() == 2
    assert "Coherence against the variance" in (tmp_path / "figure4.html").read_text("utf-8")


def test_collapse_lists_the_words_that_it_scored(run, corpus, tmp_path):
    assert run(collapse)["perplexity"].nunique() == 4
    words = pd.read_csv(tmp_path / "words.csv").set_index(["alpha", "slice", "topic"])["words"]
    alone = VADTM(4, 5, model="paper", alpha="ones", **BRIEF).fit(corpus)
    best = np.argsort(-alone.topic_word[2, 3])[:10]
    assert words["ones", 2002, 3].split(", ") == [corpus.vocabulary[word] for word in best]


def test_the_ablation_goes_from_the_paper_to_the_default(run, monkeypatch):
    fitted, original = [], trials.trial
    monkeypatch.setattr(trials, "trial", lambda c, s: fitted.append(s.model) or original(c, s))
    assert run(ablation).notna().all(axis=None)
    assert fitted[1] == VADTM(4, model="paper", **BRIEF).settings.model
    assert fitted[-1] == VADTM(4, **BRIEF).settings.model
    assert all(before != after for before, after in pairwise(fitted))


def test_lenient_npmi_scores_a_pair_that_never_meets_as_zero():
    counts = sp.csr_array([[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])
    corpus = Corpus.from_counts(counts, [0] * 4, list("abc"))
    assert trials.lenient_npmi(corpus, np.array([[[0.5, 0.3, 0.2]]])) == pytest.approx(1 / 3)


def test_a_wrong_setting_is_refused_before_any_fit(run, tmp_path):
    with pytest.raises(VadtmError, match="sweeps"):
        run(table3, settings={"lda": {"sweps": 5}})
    with pytest.raises(VadtmError, match="dtm_limit=null"):
        run(table3, models=["dtm"], dtm_limit=10)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_studies_are_checked_without_torch():
    code = "import sys; from vadtm.experiments import ablation, collapse, figure4, table3; "
    subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("table3", "study.models=[lda,vadtm] +study.settings.lda.sweeps=5"),
        ("figure4", "model.tied_rounds=1 study.variances=[0.8]"),
        ("collapse", "model.tied_rounds=1"),
        ("ablation", "+study.settings.paper.tied_rounds=1"),
    ],
)
def test_each_runs_from_the_command_line(run_train, drifting_csv, tmp_path, name, extra):
    given = f"data.path={drifting_csv}", "model.num_topics=4", "logger=csv", "name=study"
    output = run_train(f"experiment={name}", *given, "study.seeds=1", *extra.split())
    table = pd.read_csv(tmp_path / "lightning_logs" / "study" / f"{name}.csv")
    assert f"{table['perplexity'].iloc[-1]:.3f}" in output
