import pytest

from vadtm import VADTM

SHORT = {"tied_rounds": 12, "batch_size": 100, "tied_round_size": 800}
QUICK = {
    "paper": {"model": "paper", **SHORT, "warmup_rounds": 12},
    "logits": {"model": "paper", "decoder": "logits", **SHORT, "learning_rate": 0.01},
    "prodlda": {"model": "prodlda", **SHORT, "learning_rate": 0.01},
    "lda": {"model": "lda", "sweeps": 60},
    "dtm": {"model": "dtm", "iterations": 1},
}


@pytest.fixture(scope="session")
def quick():
    """An unfitted model of four topics that trains in about a second."""

    def build(system, seed=0, trainer=None, **settings):
        return VADTM(4, seed, trainer=trainer or {"threads": 1}, **QUICK[system] | settings)

    return build
