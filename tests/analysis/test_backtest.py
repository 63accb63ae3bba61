import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vadtm import VADTM, Corpus, VadtmError
from vadtm.experiments.backtest import backtest, summarise


def test_nothing_after_the_origin_reaches_its_forecast(plant, quick):
    planted = plant(np.zeros((4, 3)))
    texts = planted.texts()
    # Words that are too rare before the origin, and words that it never saw, take over after it.
    texts[0] = [*texts[0], "rare"]
    changed = texts[:120] + [["rare", "new", "w0", "w1"] * 9] * 70
    tables = [
        backtest(VADTM(3, **quick), Corpus.from_texts(each, times, max_share=0.95), 1, 1)
        for each, times in ((texts, planted.times), (changed, [*planted.times, *[2003] * 30]))
    ]
    pd.testing.assert_frame_equal(*(t.drop(columns="actual") for t in tables), check_exact=True)
    assert tables[0]["actual"].max() < 0.5 < tables[1]["actual"].max()


def test_steps_follow_the_calendar_and_not_the_slice_count(plant, quick):
    log_shares = np.zeros((10, 2))
    log_shares[5, 0] = 3
    planted = plant(log_shares)
    corpus = planted.corpus(np.isin(planted.times, [2000, 2001, 2002, 2003, 2005, 2009]))
    table = backtest(VADTM(2, **quick), corpus, origins=9, horizon=2)
    largest = table.groupby(["origin", "step"])["actual"].max()
    assert largest.index.tolist() == [(2002, 1), (2003, 2)]
    assert largest[2002, 1] < 0.65 < 0.8 < largest[2003, 2]


def test_a_model_that_cannot_update_is_tested_too(plant):
    planted = plant(np.array([[0, 0]] * 3 + [[3.0, 0]]), per_slice=100)
    table = backtest(VADTM(2, model="lda"), planted.corpus(), 1, 1)
    assert table["share"].max() < 0.6 < 0.85 < table["actual"].max()


def test_the_summary_by_hand():
    rows = {"origin": "a", "step": 1, "share": [0.6, 0.4], "last": [0.9, 0.1], "actual": 0.5}
    (row,) = summarise(pd.DataFrame(rows | {"low": [0.55, 0.2], "high": 0.7})).to_numpy()
    assert row == pytest.approx([1, 1, 0.1, 0.4, 0.5, 0.325])


def test_too_few_slices_are_refused(plant):
    with pytest.raises(VadtmError, match=r"data\.slices"):
        backtest(VADTM(2), plant(np.zeros((3, 2))).corpus())


@pytest.mark.slow
def test_the_experiment_writes_its_tables(plant, tmp_path):
    planted = plant(np.zeros((8, 3)))
    frame = pd.DataFrame({"text": map(" ".join, planted.texts()), "year": planted.times})
    frame.to_csv(tmp_path / "texts.csv", index=False)
    settings = "experiment=backtest study.origins=2 model/dynamics=lstm model.num_topics=3 name=a"
    data = "data.path=texts.csv data.tokenized=true data.max_share=1 data.slices=year logger=csv"
    script = Path(__file__).parents[2] / "train.py"
    subprocess.run(
        [sys.executable, script, *f"{settings} {data}".split()], cwd=tmp_path, check=True
    )
    table = pd.read_csv(tmp_path / "lightning_logs" / "a" / "backtest.csv")
    assert table[["step", "origins"]].to_numpy().tolist() == [[1, 2], [2, 1]]
