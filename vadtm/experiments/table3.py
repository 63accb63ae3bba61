"""The paper's Table 3: the coherence and the training time of each model."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from vadtm.errors import VadtmError
from vadtm.experiments.trials import Trials, compare

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.training.settings import Settings

log = logging.getLogger(__name__)


class Study(Trials):
    models: list[Literal["lda", "prodlda", "paper", "vadtm", "dtm"]] = Field(
        default=["lda", "prodlda", "paper", "vadtm", "dtm"], min_length=1
    )
    dtm_limit: PositiveInt | None = 100_000


def run(corpus: Corpus, settings: Settings, study: Study, folder: Path) -> pd.DataFrame:
    arms = {name: {"name": name} for name in study.models}
    cells = len(corpus.slices) * len(corpus.vocabulary) * settings.model.num_topics
    if "dtm" in arms and cells > (study.dtm_limit or cells):
        del arms["dtm"]
        reason = (
            f"dtm is left out: with {cells:,} slices × words × topics it could take hours or "
            "days. study.dtm_limit=null lets it run."
        )
        if not arms:
            raise VadtmError(reason)
        log.warning(reason)
    return compare(corpus, settings, study, "model", arms, folder / "table3.csv")
