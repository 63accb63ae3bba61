"""Scoring on a saved run's corpus, whose text has to be read again."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vadtm.data.corpus import Corpus
from vadtm.errors import VadtmError
from vadtm.results.evaluation import evaluate
from vadtm.results.result import Result
from vadtm.training.run import read_settings


class Evaluation(NamedTuple):
    scores: dict[str, float]
    notes: list[str]  # why a score is missing


def evaluate_run(
    run: str | PathLike[str], topics: Any = None, background: Any = None, *, windowed: bool = True
) -> Evaluation:
    """Score the run's topics, or else `topics` and `background`: arrays, or .npy files."""
    run = Path(run).expanduser()
    result = Result.load(run)
    topics, background = _array(topics), _array(background)
    if topics is None:
        topics = result.topic_word
        background = result.background if background is None else background
    corpus, notes = result.corpus, []
    if windowed:
        try:
            corpus = _with_text(corpus, run)
        except VadtmError as error:
            notes.append(f"No slice_c_v or ttq: they need the text, which no model holds. {error}")
    scores = evaluate(corpus, topics, background, windowed=windowed)
    if "perplexity" not in scores:
        notes.append(
            "No perplexity or drift_gain: the run has no test documents. Train with data.test=0.1."
        )
    return Evaluation(scores, notes)


def _array(source: Any) -> Any:
    if not isinstance(source, str | PathLike):
        return source
    try:
        with Path(source).expanduser().open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise VadtmError(f"Cannot read {source}: {error.strerror}.") from None
    except ValueError:
        raise VadtmError(f"{source} is not a whole array of numbers from numpy.save.") from None


def _with_text(corpus: Corpus, run: Path) -> Corpus:
    settings = read_settings(run if run.is_dir() else run.parent)
    if settings.get("data") is None or settings.get("update"):
        raise VadtmError("This run was made in Python or by an update, so no one file has it.")
    again = Corpus.read(**settings["data"])
    if again.fingerprint != corpus.fingerprint:
        raise VadtmError("The run's data.path has changed since the run.")
    return again
