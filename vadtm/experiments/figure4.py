"""The paper's Figure 4: coherence against the variance of the random α."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from vadtm.experiments.trials import Trials, compare
from vadtm.files import write_text

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.training.settings import Settings


class Study(Trials):
    variances: list[PositiveFloat] = Field(default=[0.1, 0.4, 0.8, 2.0], min_length=1)


def run(corpus: Corpus, settings: Settings, study: Study, folder: Path) -> pd.DataFrame:
    import plotly.express as px

    arms = {
        variance: {"name": "paper", "alpha": "random", "prior_step_variance": variance}
        for variance in sorted(study.variances)
    }
    table = compare(corpus, settings, study, "variance", arms, folder / "figure4.csv")
    figure = px.line(
        table,
        x="variance",
        y="npmi",
        error_y=table["npmi_high"] - table["npmi"],
        error_y_minus=table["npmi"] - table["npmi_low"],
        markers=True,
        labels={"variance": "Variance of α", "npmi": "NPMI"},
        title=f"Coherence against the variance of α: mean and range over {study.seeds} seed(s)",
        template="plotly_white",
    )
    write_text(folder / "figure4.html", figure.to_html())
    return table
