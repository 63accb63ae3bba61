"""From the paper's model to the default one. Each row adds one change to the row above."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from vadtm.experiments.trials import Arms, Trials, compare

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus
    from vadtm.training.settings import Settings

FOLD_IN = {"_target_": "vadtm.parts.FoldIn"}

Study = Trials


def run(corpus: Corpus, settings: Settings, study: Study, folder: Path) -> pd.DataFrame:
    goal = study.plan(settings, {"name": "vadtm"})[0].model

    def as_in_goal(*names: str) -> dict[str, Any]:
        return {name: getattr(goal, name) for name in names}

    changes = {
        "paper, mixing logits": {"decoder": "logits"},
        "paper, mixing distributions": {"decoder": "distributions"},
        "with a learned prior": {"alpha": "learned"}
        | as_in_goal("prior_variance", "prior_step_variance"),
        "with damped counts": as_in_goal("count_power"),
        "with background": as_in_goal("background_share"),
        "with fold-in for the bag-of-words network": {"encoder": FOLD_IN}
        | as_in_goal("encoder_steps", "prior_tokens"),
        "with spectral start": as_in_goal("start"),
    }
    arms: Arms = {}
    arm: dict[str, Any] = {"name": "paper"}
    for label, change in changes.items():
        arms[label] = arm = arm | change

    # From here on it is the default model, less the changes still to come.
    arm = {"name": "vadtm", "solver": "adam", "extra_topics": 0, "encoder": FOLD_IN}
    unfitted = {"fit_background": False, "fit_drift": False}
    arms["with expected counts for stochastic gradient"] = arm = arm | unfitted
    for label, name in (
        ("with Newton step for Adam", "solver"),
        ("with the background's share fitted", "fit_background"),
        ("with the drift fitted", "fit_drift"),
        ("with extra topics, merged", "extra_topics"),
        ("with network on the fold-in: the default", "encoder"),
    ):
        arms[label] = arm = arm | as_in_goal(name)
    return compare(corpus, settings, study, "model", arms, folder / "ablation.csv")
