"""Files written by each released format must open, whole, for ever. Never write these again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from vadtm import VADTM, Corpus

VERSIONS = sorted(Path(__file__).parent.glob("v[0-9]*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_saved_model_gives_the_answers_that_it_gave(folder):
    model = VADTM.load(folder / "model.safetensors")
    then = json.loads((folder / "answers.json").read_text(encoding="utf-8"))
    assert (model.vocabulary, model.slices) == (then["vocabulary"], then["slices"])
    assert (model.labels[0], model.hidden) == ("Renamed", {2})
    np.testing.assert_allclose(model.topic_word[-1], then["last_topics"], rtol=1e-6)
    shares = model.transform(then["texts"], then["times"])
    np.testing.assert_allclose(shares, then["shares"], atol=1e-4)
    assert len(model.update(Corpus.from_texts(then["texts"], [2003, 2003])).slices) == 4


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_checkpoint_resumes(folder, tmp_path):
    run, saved = (
        shutil.copytree(folder / "run", tmp_path / "run"),
        VADTM.load(folder / "model.safetensors"),
    )
    resumed = VADTM.resume(run, saved.corpus)
    assert json.loads((run / "summary.json").read_bytes())["resumed_from_step"] > 0
    np.testing.assert_allclose(resumed.topic_word, saved.topic_word, atol=0.01)
