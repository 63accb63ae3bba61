"""VADTM: the model as a user meets it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pytorch_lightning as lightning
import torch

from vadtm import __version__, parts, systems
from vadtm.data.corpus import Corpus
from vadtm.data.datamodule import Batches, damp, group_by_slice
from vadtm.errors import VadtmError
from vadtm.model.network import Network
from vadtm.results.documents import document_shares, documents_table
from vadtm.results.export import write_results
from vadtm.results.result import Result
from vadtm.results.storage import EXCERPTS_FILE, MODEL_FILE, read_header
from vadtm.training import assembly
from vadtm.training.fit import Fitted
from vadtm.training.run import Run, is_finished, open_run, read_settings
from vadtm.training.scores import final_scores
from vadtm.training.settings import Settings
from vadtm.training.update import update

if TYPE_CHECKING:
    import pandas as pd

Folder = str | PathLike[str]
VERSIONS = {
    "vadtm": __version__,
    "torch": str(torch.__version__),
    "lightning": lightning.__version__,
}
IN_MEMORY = "a model in Python"  # what a run's `update` setting says when there is no file
DYNAMICS = {"walk": parts.Walk, "elman": parts.Elman, "lstm": parts.LSTM}


class VADTM(Result):
    """A dynamic topic model. Once fitted, it has all the arrays, tables and figures of `Result`.

    Keywords are the settings under `model.`. Of those, `encoder`, `dynamics` and `factor` may also
    be classes of your own (see `vadtm.parts`). `trainer`, `callbacks` and `logger` are
    dictionaries of the settings in those groups.
    """

    def __init__(
        self,
        num_topics: int = 20,
        seed: int = 0,
        *,
        model: str = "vadtm",
        trainer: Mapping[str, Any] | None = None,
        callbacks: Mapping[str, Any] | None = None,
        logger: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(name := settings.get("dynamics"), str):
            if name not in DYNAMICS:
                raise VadtmError(f"There is no dynamics={name}. Choose from {', '.join(DYNAMICS)}.")
            settings["dynamics"] = DYNAMICS[name]
        self.parts = {r: settings[r] for r in parts.ROLES if callable(settings.get(r))}
        settings |= {role: parts.describe(factory) for role, factory in self.parts.items()}
        groups = {"trainer": trainer, "callbacks": callbacks, "logger": logger}
        for group, values in groups.items():
            if not isinstance(values, Mapping | None):
                raise VadtmError(f"{group} takes a dictionary of the settings in conf/{group}.")
        self.settings = Settings.parse(
            {"seed": seed, "model": {"name": model, "num_topics": num_topics, **settings}}
            | {group: dict(values or {}) for group, values in groups.items()}
        )

    @classmethod
    def from_settings(cls, settings: Settings, **own_parts: parts.Factory) -> Self:
        model = cls.__new__(cls)
        model.settings, model.parts = settings, own_parts
        return model

    def fit(
        self,
        corpus: Corpus,
        run: Folder | Run | None = None,
        extra_callbacks: Sequence[lightning.Callback] = (),
    ) -> Self:
        """Train from the start. With `run`, a new folder, keep checkpoints and results there."""
        if not isinstance(corpus, Corpus):
            raise VadtmError("fit takes a Corpus: see Corpus.read, from_texts and from_counts.")
        assembly.refuse_unfit(corpus, self.settings.model)
        work = partial(systems.fit, corpus, self.parts, extra_callbacks)
        return self._train(corpus, run, work)

    def update(self, newer: Any, run: Folder | Run | None = None, **file_settings: Any) -> Self:
        """Add later documents, a Corpus or a file. Topics keep their numbers and labels."""
        if not isinstance(run, str | PathLike | Run | None):
            raise VadtmError("For texts and times, use update(Corpus.from_texts(texts, times)).")
        if (name := self.settings.model.name) != "vadtm":
            raise VadtmError(f"model={name} cannot be updated: train it again on all documents.")
        corpus = self.corpus.extended(newer, **file_settings)
        assembly.refuse_unfit(corpus, self.settings.model)
        old = Fitted(self.components, self.passage_topic, self.background_share, self.weights, {})
        kept = {"labels": self.labels, "hidden": self.hidden, "excerpts": self.kept_excerpts}
        work = partial(update, old, corpus, self.parts)
        return self._train(corpus, run, work, updates=IN_MEMORY, **kept)

    @classmethod
    def resume(
        cls,
        run: Folder,
        corpus: Corpus | None = None,
        max_epochs: int | None = None,
        **own_parts: parts.Factory,
    ) -> Self:
        """Finish a run, or take it on to `max_epochs` rounds in all.

        A run made in Python needs its `corpus` again, and any parts of your own.
        """
        folder = Path(run).expanduser()
        values = read_settings(folder)
        values["trainer"] |= {"max_epochs": max_epochs} if max_epochs else {}
        settings = Settings.parse(values)
        if is_finished(folder, settings):
            return cls.load(folder, **own_parts)
        if settings.update == IN_MEMORY:
            raise VadtmError(f"{folder} is an update made in Python: call update again instead.")
        if corpus is None and settings.data is None:
            raise VadtmError(f"{folder} was started in Python: pass its corpus to VADTM.resume.")
        with open_run(folder, settings, resume=True) as opened:
            return cls.run(settings, opened, corpus, **own_parts)

    @classmethod
    def run(
        cls, settings: Settings, run: Run, corpus: Corpus | None, **own_parts: parts.Factory
    ) -> Self:
        """Do what `settings` say: fit or update, on `corpus` or else on the files they name."""
        data = settings.data.model_dump(exclude_defaults=True) if settings.data else {}
        if not settings.update:
            corpus = Corpus.read(**data) if corpus is None else corpus
            return cls.from_settings(settings, **own_parts).fit(corpus, run)
        model = cls.load(settings.update, **own_parts)
        model.settings = settings
        if corpus is None:
            return model.update(data.pop("path"), run, **data)
        return model.update(corpus, run)

    def transform(self, texts: Any, times: Any = None) -> np.ndarray:
        """(documents, topics): the shares of new texts, token lists, counts, or a Corpus.

        Each is read in the slice nearest its time. One with no known word is all zeros.
        """
        if isinstance(texts, Corpus):
            return self._shares(self.corpus.conform(texts))
        if times is None:
            raise VadtmError("transform needs each document's time: transform(texts, times).")
        return self._shares(self.corpus.encode(texts, times))

    def infer(self, source: Any, **file_settings: Any) -> "pd.DataFrame":
        """Like `documents()`, for another file or data frame."""
        corpus = self.corpus.read_like(source, **file_settings)
        return documents_table(corpus, self._shares(corpus), self.shown)

    def forecast(self, num_slices: int = 3) -> "pd.DataFrame":
        """Each topic's share in the next slices, with a 95% interval. It never refits."""
        from vadtm.results.forecast import forecast

        return forecast(self, num_slices)

    def evaluate(self) -> dict[str, float]:
        """Coherence, diversity and, if the corpus has test documents, perplexity."""
        from vadtm.results.evaluation import evaluate

        return evaluate(self.corpus, self.topic_word, self.background)

    @classmethod
    def load(cls, path: Folder, **own_parts: parts.Factory) -> Self:
        """Read a saved model, or a run's folder.

        Parts of your own are never imported by name: to read new documents, pass their classes.
        """
        model = super().load(path)
        model.settings = Settings.parse({key: model.about[key] for key in ("seed", "model")})
        model.parts = own_parts
        return model

    @cached_property
    def network(self) -> Network:
        """The fitted encoder, prior and decoder, on the CPU."""
        spec = assembly.spec_of(self.corpus, self.settings.model)
        return assembly.restore_network(spec, self.parts, self.components, self.weights)

    def __getattr__(self, name: str) -> Any:
        if "corpus" not in vars(self) and not name.startswith("_"):
            raise NotFittedError("This VADTM is not fitted yet: call fit(corpus) first.")
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        state = f"on {self.corpus!r}" if "corpus" in vars(self) else "not fitted"
        return f"<{self.settings.model.name} with {self.settings.model.num_topics} topics, {state}>"

    def _shares(self, corpus: Corpus) -> np.ndarray:
        slices, settings = corpus.passage_slices, self.settings.model
        groups = group_by_slice(np.arange(len(slices)), slices, settings.batch_size)
        batches = Batches(damp(corpus.counts, settings.count_power), slices, groups)
        return document_shares(corpus, self.network.shares(batches, len(slices)).numpy())

    def _train(
        self,
        corpus: Corpus,
        target: Folder | Run | None,
        work: Callable[[Settings, Run | None], Fitted],
        updates: str | None = None,
        **kept: Any,
    ) -> Self:
        context: Any = nullcontext(target)
        settings = self.settings
        if isinstance(target, str | PathLike):
            settings = replace(settings, data=None, update=updates)
            context = open_run(Path(target).expanduser(), settings)
        with context as run:
            fitted, excerpts = work(settings, run), settings.callbacks.excerpts
            if run and (run.folder / MODEL_FILE).exists():  # a finished run, given more rounds
                header = read_header(run.folder / MODEL_FILE)
                kept |= {"labels": dict(header["labels"]), "hidden": header["hidden"]}
                excerpts &= (run.folder / EXCERPTS_FILE).exists()
            about = {key: self.settings.as_dict()[key] for key in ("model", "seed")}
            about |= {"scores": fitted.scores, "versions": VERSIONS}
            Result.__init__(self, corpus, *fitted[:3], about, **kept)
            self.weights = fitted.weights
            vars(self).pop("network", None)
            if run and run.is_writer:
                self._write(run, excerpts)
        return self

    def _write(self, run: Run, excerpts: bool) -> None:
        scores = self.about["scores"]
        scores |= final_scores(self.corpus, self.components, self.passage_topic)
        write_results(self, run.folder, excerpts)
        run.record(scores=scores, data=self.corpus.summary())
        run.tracker.log_result(self, scores)


class NotFittedError(VadtmError, AttributeError):
    pass
