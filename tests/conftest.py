import csv
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import settings

from vadtm import Corpus

ROOT = Path(__file__).parent.parent
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts its background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def private_wandb(tmp_path_factory):
    """W&B stays offline, and away from the developer's own key and folders."""
    home = tmp_path_factory.mktemp("wandb")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, str(home))
        patch.setenv("NETRC", str(home / "netrc"))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        yield


class Drifting(NamedTuple):
    counts: sp.csr_array
    times: np.ndarray
    words: list[str]
    topic_word: np.ndarray  # (slices, topics, words)
    doc_topic: np.ndarray

    def corpus(self, rows=slice(None), **splits):
        return Corpus.from_counts(self.counts[rows], self.times[rows], self.words, **splits)

    def texts(self):
        return [" ".join(np.repeat(self.words, row)) for row in self.counts.toarray()]


def draw_drifting(seed=0, slices=6, topics=4, documents=1500, length=60, common=0.3):
    """Each topic owns 40 words, and its peak slides along them. 20 more words are common to all."""
    rng = np.random.default_rng(seed)
    letters = "bcdfghjklmnpqrtvwxz"
    size = 40 * topics + 20
    words = [f"zo{letters[i // 19]}{letters[i % 19]}k" for i in range(size)]
    topic_word = np.zeros((slices, topics, size))
    for t, k in np.ndindex(slices, topics):
        peak = 10 + 20 * t / max(slices - 1, 1)
        topic_word[t, k, 40 * k : 40 * k + 40] = np.exp(-abs(np.arange(40) - peak - 0.25) / 4)
    topic_word /= topic_word.sum(2, keepdims=True)
    index = rng.integers(slices, size=documents)
    doc_topic = rng.dirichlet(np.full(topics, 0.2), documents)
    p = (1 - common) * np.einsum("dk,dkv->dv", doc_topic, topic_word[index])
    p[:, -20:] = common / 20
    counts = sp.csr_array(rng.multinomial(length, p))
    return Drifting(counts, 2000 + index, words, topic_word, doc_topic)


@pytest.fixture(scope="session")
def make_drifting():
    return draw_drifting


@pytest.fixture(scope="session")
def drifting():
    return draw_drifting()


@pytest.fixture(scope="session")
def drifting_csv(tmp_path_factory, drifting):
    path = tmp_path_factory.mktemp("input") / "papers.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("year", "text"), *zip(drifting.times, drifting.texts(), strict=True)]
        )
    return path


@pytest.fixture
def start_train(tmp_path):
    """Starts `python train.py ...` in the test's own folder."""
    started = []

    def start(*arguments, launcher=(), **environment):
        command = [sys.executable, *launcher, str(ROOT / "train.py"), *map(str, arguments)]
        started.append(
            subprocess.Popen(
                command,
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def run_train(start_train):
    def run(*arguments, code=0, **options):
        process = start_train(*arguments, **options)
        output = process.communicate(timeout=300)[0]
        assert process.returncode == code, output
        return output

    return run
