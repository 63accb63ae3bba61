"""Where a fit runs: its device, its threads and, under DDP, its other ranks.

Lightning's own launcher starts the whole command line again for each rank, and in a sweep it can
pair one job's rank 0 with another job's rank 1. Here the calling process is rank 0, and starts
the others for this one fit, unless torchrun or srun has started them all.
"""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from vadtm.errors import VadtmError
from vadtm.model.base import TopicModule
from vadtm.training.settings import TrainerSettings, launched_rank


class LocalRank(LightningEnvironment):
    """One of several processes on this machine, already running."""

    def __init__(self, rank: int = 0, port: int = -1) -> None:
        super().__init__()
        self._rank, self._port = rank, port

    @property
    def creates_processes_externally(self) -> bool:
        return True

    @property
    def main_address(self) -> str:
        return "127.0.0.1"

    @property
    def main_port(self) -> int:
        return self._port

    def local_rank(self) -> int:
        return self._rank

    def node_rank(self) -> int:
        return 0


def choose_device(settings: TrainerSettings) -> str:
    gpus = torch.cuda.device_count() if settings.accelerator != "cpu" else 0
    if (settings.accelerator == "gpu" or gpus) and gpus < settings.devices:
        raise VadtmError(
            f"trainer asks for {settings.devices} CUDA GPU(s), and torch finds {gpus}. "
            "Lower trainer.devices, or use trainer.accelerator=cpu."
        )
    return "cuda" if gpus else "cpu"


def placement(
    settings: TrainerSettings, rank: LocalRank | None, module: TopicModule
) -> dict[str, Any]:
    """The Trainer's arguments about hardware. With no `rank`, Lightning asks the launcher."""
    arguments: dict[str, Any] = {"accelerator": choose_device(settings)}
    if settings.world_size > 1:
        if not any(weight.requires_grad for weight in module.parameters()):
            raise VadtmError("DDP needs an encoder with weights. Set trainer.devices=1.")
        arguments["strategy"] = DDPStrategy(
            timeout=timedelta(minutes=10),
            broadcast_buffers=False,  # every rank works them out from the same summed counts
            find_unused_parameters=module.skips_weights,
        )
    plugins = [rank] if rank else []
    return arguments | {
        "devices": settings.devices,
        "num_nodes": settings.num_nodes,
        "plugins": plugins,
    }


@contextmanager
def other_ranks(
    settings: TrainerSettings, work: Callable[[LocalRank], Any]
) -> Iterator[LocalRank | None]:
    """Run `work` on ranks 1 and up while the block runs as rank 0."""
    if launched_rank() is not None and settings.world_size > 1:
        yield None
        return
    if settings.num_nodes > 1:
        raise VadtmError("trainer.num_nodes above 1 needs torchrun or srun to start the ranks.")
    if settings.devices == 1:
        yield LocalRank()
        return
    port, context = LightningEnvironment().main_port, multiprocessing.get_context("spawn")
    others = [
        context.Process(target=work, args=[LocalRank(rank, port)], daemon=True)
        for rank in range(1, settings.devices)
    ]
    for process in others:
        process.start()
    try:
        yield LocalRank(0, port)
    finally:
        for process in others:  # they write nothing, so nothing is lost
            process.kill()
            process.join()
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()


def threads_for(settings: TrainerSettings) -> int:
    shared = settings.devices if launched_rank() is None else 1  # a launcher shares them out
    return settings.threads or max(torch.get_num_threads() // shared, 1)


@contextmanager
def own_torch_state(settings: TrainerSettings) -> Iterator[None]:
    """Leave the caller's random numbers and thread count as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads_for(settings))
    gpus = range(torch.cuda.device_count() if choose_device(settings) == "cuda" else 0)
    try:
        with torch.random.fork_rng(gpus), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)
