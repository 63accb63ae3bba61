"""How good are the forecasts? Refit on the past alone, forecast, and look at what came."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, PositiveInt

from vadtm.data.assembly import take_rows
from vadtm.errors import VadtmError
from vadtm.results.export import write_csv
from vadtm.results.forecast import MAX_STEPS, MIN_SLICES
from vadtm.results.moments import Moments
from vadtm.results.result import Result
from vadtm.schema import Schema

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.estimator import VADTM
    from vadtm.training.settings import Settings


class Study(Schema):
    group = "study."
    origins: PositiveInt = 5
    horizon: int = Field(3, ge=1, le=MAX_STEPS)


def run(corpus: Corpus, settings: Settings, study: Study, folder: Path) -> pd.DataFrame:
    from vadtm.estimator import VADTM
    from vadtm.job import import_parts

    model = VADTM.from_settings(settings, **import_parts(settings))
    forecasts = backtest(model, corpus, study.origins, study.horizon)
    table = summarise(forecasts)
    write_csv(forecasts, folder / "forecasts.csv")
    write_csv(table, folder / "backtest.csv")
    return table


def backtest(model: VADTM, corpus: Corpus, origins: int = 5, horizon: int = 3) -> pd.DataFrame:
    """A row for each origin, topic and step: the forecast, and the `last` and `actual` shares.

    The origins are the latest slices that have another within `horizon` steps. `model` lends its
    settings and stays as it is. Each origin has topics of its own.
    """
    import pandas as pd

    study = Study.parse({"origins": origins, "horizon": horizon})
    usable = np.flatnonzero(corpus.timeline.gaps.round() <= study.horizon)
    usable = usable[usable >= MIN_SLICES - 1][-study.origins :]
    if not len(usable):
        raise VadtmError(
            f"A back-test needs {MIN_SLICES} slices and then another within study.horizon="
            f"{horizon} steps. The corpus has {len(corpus.slices)}: use narrower data.slices."
        )
    tables = [_from_origin(model, corpus, origin, study.horizon) for origin in usable.tolist()]
    return pd.concat(tables, ignore_index=True)


def summarise(forecasts: pd.DataFrame) -> pd.DataFrame:
    """A row for each step. An error is the part of a slice that is given to the wrong topics."""
    actual = forecasts["actual"]
    rows = forecasts.assign(
        error=(forecasts["share"] - actual).abs() / 2,
        last_slice_error=(forecasts["last"] - actual).abs() / 2,
        coverage=actual.between(forecasts["low"], forecasts["high"]),
        width=forecasts["high"] - forecasts["low"],
    )
    ways = {"error": "sum", "last_slice_error": "sum", "coverage": "mean", "width": "mean"}
    by_step = rows.groupby(["step", "origin"]).agg(ways).groupby("step")
    return by_step.size().to_frame("origins").join(by_step.mean()).reset_index()


def _from_origin(model: VADTM, corpus: Corpus, origin: int, horizon: int) -> pd.DataFrame:
    slices, timeline = corpus.row_slices, corpus.timeline
    past = corpus.rows((slices >= 0) & (slices <= origin))
    fitted = model.from_settings(model.settings, **model.parts).fit(past)
    table = fitted.forecast(horizon).drop(columns="period")
    last = fitted.prevalence().groupby("topic")["share"].last().to_numpy()

    # Only now does the model see what came next.
    steps = np.maximum(np.cumsum(timeline.gaps[origin:]).round().astype(int), 1)
    row_steps = np.concatenate([np.zeros(origin + 1, int), steps, [0]])[slices]  # 0: not ahead
    ahead = (row_steps >= 1) & (row_steps <= horizon)
    shares = _later_shares(fitted, take_rows(corpus, ahead))
    came = Moments.of(shares, np.where(shares.any(1), row_steps[ahead] - 1, -1), horizon)

    step, topic = table["step"].to_numpy() - 1, table["topic"].to_numpy()
    table.insert(0, "origin", corpus.slices[origin])
    return table.assign(last=last[topic], actual=came.mean[step, topic])[came.size[step, 0] > 0]


def _later_shares(model: VADTM, future: Corpus) -> np.ndarray:
    """(rows, topics): later documents' shares, as `prevalence()` would average them."""
    if model.settings.model.name == "vadtm":
        return model.update(future).evidence.doc_shares[-future.num_rows :]
    later = model.corpus.conform(future)  # other models cannot update, so their words stand still
    start = model.transform(future)[later.passage_rows]
    return Result(later, model.components, start, model.background_share, {}).evidence.doc_shares
