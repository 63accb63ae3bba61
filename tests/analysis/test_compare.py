import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vadtm import VADTM, Corpus, VadtmError
from vadtm.commands import dispatch
from vadtm.results.compare import compare


@pytest.fixture(scope="module")
def planted(plant):
    return plant(np.zeros((3, 4)), per_slice=150)


@pytest.fixture(scope="module")
def sweep(planted, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for job in range(6):
        model = VADTM((2, 4, 8)[job // 2], seed=job % 2, **quick)
        model.fit(planted.corpus(validation=0.2), run=folder / str(job))
    return folder


def test_the_planted_number_of_topics_is_recommended(sweep):
    comparison = compare(sweep)
    assert comparison.best == {1: "model.num_topics=4"}
    summaries = [json.loads((sweep / job / "summary.json").read_bytes()) for job in "23"]
    values = [summary["scores"]["validation_perplexity"] for summary in summaries]
    row = comparison.scores.set_index("num_topics").loc[4]
    assert row["validation_perplexity"] == pytest.approx(np.mean(values))
    assert row["validation_perplexity_sd"] == pytest.approx(np.std(values, ddof=1))
    assert row["stability"] == 1
    assert list(comparison.plot().data[0].x) == [2, 4, 8]


def test_matched_topics_have_the_same_words(sweep, planted):
    true = {
        job: (VADTM.load(sweep / job).topic_word.mean(0) @ planted.topics.T).argmax(1)
        for job in "2345"
    }
    matches = compare(sweep).matches.query("recurs and job == '2' and other_job > '2'")
    assert len(matches) >= 10
    for row in matches.itertuples():
        assert true[row.job][row.topic] == true[row.other_job][row.other_topic]
    assert not matches.duplicated(["other_job", "other_topic"]).any()


def test_other_words_make_another_group_whose_topics_still_match(sweep, planted, quick, tmp_path):
    shutil.copytree(sweep / "2", tmp_path / "0")
    fewer = Corpus.from_counts(planted.counts[:, ::2], planted.times, planted.vocabulary[::2])
    shuffled = Corpus.from_counts(planted.counts[::-1], planted.times, planted.vocabulary)
    later = Corpus.from_counts(planted.counts, planted.times + 1, planted.vocabulary, validation=0)
    for job, corpus in enumerate((fewer, shuffled, later), start=1):
        VADTM(4, **quick).fit(corpus, run=tmp_path / str(job))
    comparison = compare(tmp_path)
    assert comparison.jobs["group"].tolist() == [1, 2, 3, 4]
    found = comparison.topics.groupby("job")[["found_in", "other_jobs"]].mean()
    assert found.to_numpy().tolist() == [[1, 2], [1, 2], [0, 2], [0, 0]]
    assert "do not compare" in str(comparison)
    assert "nan" not in str(comparison).lower()


def test_without_validation_documents_quality_decides(planted, quick, tmp_path):
    for size in (1, 4):
        VADTM(size, **quick).fit(planted.corpus(validation=0), run=tmp_path / str(size))
    comparison = compare(tmp_path)
    best = comparison.jobs.loc[comparison.jobs["quality"].idxmax(), "setting"]
    assert comparison.recommendation.startswith(f"Use {best}: it has the best quality")


def test_the_command_names_unfinished_jobs(sweep, tmp_path, capsys):
    shutil.copytree(sweep, tmp_path, dirs_exist_ok=True)
    (tmp_path / "1" / "summary.json").write_text('{"status": "failed"}', encoding="utf-8")
    (tmp_path / "5" / "model.safetensors").write_bytes(b"cut")
    for _ in range(2):  # its own output is no job
        dispatch(["compare", str(tmp_path)])
        assert "Left out: job 1 (failed), job 5 (" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "comparison" / "sweep_jobs.csv")["job"].tolist() == [0, 2, 3, 4]
    assert "<script src" not in (tmp_path / "comparison" / "comparison.html").read_text("utf-8")


def test_one_job_and_none(sweep, tmp_path):
    for folder in (sweep / "0", tmp_path / "absent"):
        with pytest.raises(VadtmError, match="holds no jobs"):
            compare(folder)
    shutil.copytree(sweep / "0", tmp_path / "0")
    assert "no other setting" in str(compare(tmp_path))
    (tmp_path / "0" / "summary.json").unlink()
    with pytest.raises(VadtmError, match="No job has finished"):
        compare(tmp_path)


@pytest.mark.slow
def test_comparing_does_not_wait_for_torch(sweep):
    code = "import sys, vadtm.results.compare as c; c.compare(sys.argv[1]).plot();"
    code += "sys.exit('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, sweep], cwd=Path(__file__).parents[2])
    assert done.returncode == 0
