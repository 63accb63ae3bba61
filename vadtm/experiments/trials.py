"""What the paper's experiments share: fit several models with several seeds, and score them."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from vadtm.metrics.coherence import npmi
from vadtm.results.evaluation import evaluate
from vadtm.results.export import write_csv
from vadtm.results.words import largest
from vadtm.schema import Schema
from vadtm.training.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.estimator import VADTM

log = logging.getLogger(__name__)
SCORES = ("npmi", "lenient_npmi", "diversity", "quality", "slice_npmi", "perplexity", "seconds")

Arms = dict[Any, dict[str, Any]]  # a row's label → the model's name, and the settings that it sets


class Trials(Schema):
    group = "study."
    seeds: PositiveInt = 3
    settings: dict[str, dict[str, Any]] = Field(default={})  # by the model's name

    @model_validator(mode="after")
    def _suit_their_models(self) -> Self:
        for name, values in self.settings.items():
            Settings.parse({"model": values | {"name": name}})
        return self

    def plan(self, settings: Settings, arm: dict[str, Any]) -> list[Settings]:
        """An arm's fits. The run's `model.` settings hold for the model that they belong to."""
        own, name = settings.model, arm["name"]
        base = own.model_dump() if own.name == name else {"num_topics": own.num_topics}
        model = Settings.parse({"model": base | self.settings.get(name, {}) | arm}).model
        seeds = range(settings.seed, settings.seed + (1 if name == "dtm" else self.seeds))
        return [replace(settings, model=model, seed=seed % 2**32) for seed in seeds]


def compare(
    corpus: Corpus,
    settings: Settings,
    study: Trials,
    heading: str,
    arms: Arms,
    path: Path,
    inspect: Callable[[Any, VADTM], None] | None = None,
) -> pd.DataFrame:
    """A row of mean scores for each arm, written to `path`, with every fit in `trials.csv`.

    Both files are written after each fit, so a study that is stopped keeps what it has measured.
    """
    import pandas as pd

    plans = [(label, plan) for label, arm in arms.items() for plan in study.plan(settings, arm)]
    rows = []
    for number, (label, plan) in enumerate(plans, start=1):
        log.info("Fit %d of %d: %s %s, seed %d", number, len(plans), heading, label, plan.seed)
        model, scores = trial(corpus, plan)
        if inspect:
            inspect(label, model)
        rows.append({heading: label, "seed": plan.seed, **scores})
        trials = pd.DataFrame(rows)
        by_arm = trials.groupby(heading, sort=False)
        table = by_arm[[name for name in SCORES if name in scores]].mean()
        table.insert(0, "seeds", by_arm.size())
        table.insert(2, "npmi_low", by_arm["npmi"].min())
        table.insert(3, "npmi_high", by_arm["npmi"].max())
        write_csv(trials, path.with_name("trials.csv"))
        write_csv(table.reset_index(), path)
    return table.reset_index()


def trial(corpus: Corpus, settings: Settings) -> tuple[VADTM, dict[str, float]]:
    from vadtm.estimator import VADTM
    from vadtm.job import import_parts

    model = VADTM.from_settings(settings, **import_parts(settings))
    started = time.perf_counter()
    model.fit(corpus)
    seconds = time.perf_counter() - started
    scores = evaluate(corpus, model.topic_word, model.background, windowed=False)
    lenient = lenient_npmi(corpus, model.topic_word)
    return model, scores | {"lenient_npmi": lenient, "seconds": seconds}


def top_words(topic_word: np.ndarray) -> np.ndarray:
    """(slices, topics, 10)."""
    return np.stack([largest(phi, 10) for phi in topic_word])


def lenient_npmi(corpus: Corpus, topic_word: np.ndarray) -> float:
    """A pair that never meets scores 0 and not −1, as in Lau et al., whom the paper cites."""
    top = top_words(topic_word)
    pairs = top[..., np.transpose(np.triu_indices(top.shape[-1], 1))]  # (T, K, 45, 2)
    scores = npmi(corpus.counts.astype(bool).tocsc(), pairs)
    return float(scores[scores > -1].sum() / max(scores.size, 1))
