"""A sweep's finished jobs, and the topics that they have in common."""

from __future__ import annotations

import hashlib
import json
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vadtm.errors import VadtmError
from vadtm.results.result import Result
from vadtm.training import run as runs
from vadtm.training.settings import flatten

MAX_DOCUMENTS = 20_000  # to match topics on
MIN_DOCUMENTS = 20  # with fewer in common, unrelated topics would match by chance
MIN_CORRELATION = 0.7  # about half of the variance in common


class Job(NamedTuple):
    name: str
    seed: int
    settings: dict[str, Any]  # those that can change the result, by dotted name
    scores: dict[str, float]
    labels: list[str]
    shares: np.ndarray  # (some rows, topics); a row that was left out is all zeros
    rows: str  # equal for jobs that read the same documents
    exam: str  # equal for jobs with the same words, counts and held-out documents


def read_sweep(folder: Path) -> tuple[list[Job], dict[str, str]]:
    """The finished jobs, and for each other one why it is left out."""
    marks = (runs.CONFIG, runs.SUMMARY, runs.ERROR)
    paths = {path.parent for mark in marks for path in folder.glob(f"*/{mark}")}
    if not paths:
        raise VadtmError(
            f"{folder} holds no jobs. Give the folder of a sweep, such as the one that "
            "`vadtm train -m model.num_topics=20,50 seed=0,1,2 name=sweep` writes."
        )
    jobs, skipped = [], {}
    for path in sorted(paths, key=lambda path: (len(path.name), path.name)):
        try:
            jobs.append(_read_job(path))
        except (VadtmError, json.JSONDecodeError) as error:
            skipped[path.name] = str(error).rstrip(".")
    if not jobs:
        reasons = ", ".join(f"{name} ({reason})" for name, reason in skipped.items())
        raise VadtmError(f"No job has finished: {reasons}. resume={folder} finishes a sweep.")
    return jobs, skipped


def _read_job(path: Path) -> Job:
    summary = runs.read_summary(path)
    status = summary.get("status", "failed" if (path / runs.ERROR).exists() else "not started")
    if status != "finished":
        raise VadtmError(status)
    result, config = Result.load(path), runs.read_settings(path)
    corpus, counts = result.corpus, result.corpus.counts
    settings = flatten({key: config[key] for key in ("data", "model", "update") if config[key]})
    settings["trainer.max_epochs"] = config["trainer"]["max_epochs"]
    if config["data"] is None:  # made in Python, so no setting tells corpora apart
        settings["corpus"] = corpus.fingerprint[:6]
    held_out = corpus.passage_rows, corpus.validation_rows, corpus.test_rows
    return Job(
        name=path.name,
        seed=config["seed"],
        settings=settings,
        scores=summary["scores"],
        labels=list(result.labels.values()),
        shares=result.doc_topic[:: (corpus.num_rows - 1) // MAX_DOCUMENTS + 1].copy(),
        rows=_digest(corpus.times.view(np.int64)),
        exam=_digest(np.array(corpus.vocabulary), counts.data, counts.indices, *held_out),
    )


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def match_topics(jobs: list[Job]) -> pd.DataFrame:
    """A row for each topic and each other job on the same documents, with its nearest topic there.

    It `recurs` there if their shares correlate, and each is the other's nearest.
    """
    rows = []
    for first, second in combinations(jobs, 2):
        if first.rows != second.rows:
            continue
        both = first.shares.any(1) & second.shares.any(1)
        if both.sum() < MIN_DOCUMENTS:
            continue
        between = _standardised(first.shares[both]).T @ _standardised(second.shares[both])
        for job, other, table in ((first, second, between), (second, first, between.T)):
            mutual = table.argmax(0)
            for topic, nearest in enumerate(table.argmax(1)):
                correlation = min(float(table[topic, nearest]), 1.0)
                recurs = correlation >= MIN_CORRELATION and mutual[nearest] == topic
                rows.append((job.name, topic, other.name, nearest, correlation, recurs))
    kinds = {"job": str, "topic": int, "other_job": str, "other_topic": int}
    kinds |= {"correlation": float, "recurs": bool}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _standardised(shares: np.ndarray) -> np.ndarray:
    centred = shares - shares.mean(0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-6)
