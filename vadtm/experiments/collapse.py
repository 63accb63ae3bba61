"""The paper's Tables 1 and 2: topics with α all ones, and with α drawn at random.

Collapsed topics repeat each other's words, so their diversity is low. The paper names no other
cure for collapse, so both priors are also tried without ours.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vadtm.experiments.trials import Trials, compare, top_words
from vadtm.results.export import write_csv

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.estimator import VADTM
    from vadtm.training.settings import Settings

NO_CURES = {"batch_norm": False, "dropout": 0, "warmup_rounds": 0, "momentum": 0.9}
SHOWN_TOPICS = 3

Study = Trials


def run(corpus: Corpus, settings: Settings, study: Study, folder: Path) -> pd.DataFrame:
    import pandas as pd

    arms = {
        alpha + suffix: {"name": "paper", "alpha": alpha, **cures}
        for suffix, cures in (("", {}), (", no cures", NO_CURES))
        for alpha in ("ones", "random")
    }
    rows: list[dict[str, Any]] = []

    def keep_words(label: str, model: VADTM) -> None:
        if model.settings.seed == settings.seed:
            words = np.array(corpus.vocabulary)[top_words(model.topic_word)]
            for t, k in np.ndindex(words.shape[:2]):
                place = {"alpha": label, "slice": corpus.slices[t], "topic": k}
                rows.append(place | {"words": ", ".join(words[t, k])})

    table = compare(corpus, settings, study, "alpha", arms, folder / "collapse.csv", keep_words)
    words = pd.DataFrame(rows)
    write_csv(words, folder / "words.csv")
    shown = (words["slice"] == corpus.slices[-1]) & (words["topic"] < SHOWN_TOPICS)
    print(words[shown].to_string(index=False), end="\n\n")
    return table
