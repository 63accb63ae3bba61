"""A part that real processes load by `_target_`, to be stopped or to fail at a known point."""

import multiprocessing
import os

import torch

from vadtm.parts import Encoder


class Tripwire(Encoder):
    """The default encoder, with two traps that the environment can set."""

    calls = 0

    def __init__(self, spec):
        super().__init__(spec)
        if os.environ.get("FAIL") == f"topics {spec.topics}, seed {torch.initial_seed()}":
            raise RuntimeError("made to fail")

    def forward(self, *inputs):
        self.calls += 1
        if str(self.calls) == os.environ.get("TRIP_AT") and not multiprocessing.parent_process():
            os.kill(os.getpid(), int(os.environ["TRIP_SIGNAL"]))
        return super().forward(*inputs)
