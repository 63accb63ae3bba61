"""Ctrl-C and SIGTERM during training.

Left to itself, Lightning ends the interpreter on the first, which kills a notebook's kernel, and
reports success on the second.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(BaseException):
    """Carries a signal's number past Lightning's handlers."""


class StopRequest(Callback):
    """Stops at once, unless a checkpoint is worth waiting for. A second Ctrl-C never waits."""

    def __init__(self) -> None:
        self.signum, self.can_wait = 0, False

    @contextmanager
    def listening(self) -> Iterator[None]:
        previous = self._listen()
        try:
            yield
            if self.signum:
                raise Stopped(self.signum)
        except Stopped as stopped:
            (signum,) = stopped.args
            raise KeyboardInterrupt if signum == signal.SIGINT else SystemExit(143) from None
        finally:
            for signum, handler in previous.items():
                signal.signal(signum, handler)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._listen()  # Lightning has put its own handler in front by now

    def _listen(self) -> dict[int, Any]:
        if threading.current_thread() is not threading.main_thread():
            return {}
        return {signum: signal.signal(signum, self._handle) for signum in SIGNALS}

    def _handle(self, signum: int, frame: Any) -> None:
        if not self.can_wait or self.signum == signum == signal.SIGINT:
            raise Stopped(signum)
        self.signum = signum
