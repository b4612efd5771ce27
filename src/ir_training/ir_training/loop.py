"""The training loop of every model: schedule, averaging, validation, curves, checkpoints and exact resume."""

import math
import os
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ir_perception.errors import InputError
from ir_perception.schema import parse
from ir_training import checkpoints
from ir_training.stepper import Schedule, Stepper

__all__ = ["BEST", "Learner", "Schedule", "fit"]

BEST, STATE = "best.safetensors", "state.safetensors"
REPORT_EVERY = 20  # steps between looks at the loss and the clock


class Learner(ABC):
    """A model with its data. All randomness must come from torch's global generator, which the loop seeds."""

    model: nn.Module  # on the device
    graphable = False  # `loss` has fixed shapes and never waits for the GPU, so a step can be one CUDA graph

    @abstractmethod
    def loss(self) -> Tensor:
        """The loss of a fresh batch. It is called under autocast."""

    @abstractmethod
    def validate(self, model: Any) -> dict[str, float]:
        """Figures for a copy of the model with averaged weights. The highest `merit` picks the checkpoint."""

    @abstractmethod
    def save(self, model: Any, path: Path) -> None:
        """Writes the checkpoint of the model that was just validated."""

    def begin_round(self) -> bool:
        """A chance to load other data. Returns whether any tensor that `loss` reads was replaced."""
        return False


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best: float | None = None


def fit(build: Callable[[torch.device], Learner], schedule: Schedule, out: Path, recipe: Any) -> None:
    """Trains `build(device)` and leaves `out/best.safetensors`. An unfinished run of the same `recipe` resumes.

    `recipe` is a dataclass of all settings. Under torchrun, each process draws its own batches.
    """
    device, rank = _join()
    settings = asdict(recipe)
    saved = checkpoints.read(out / STATE, "state") if (out / STATE).exists() else None
    # Parsed, so that a run begun before a key existed has that key's default.
    if (parse(type(recipe), saved.description["recipe"], saved.path) != recipe) if saved else (out / BEST).exists():
        raise InputError(f"{out}: holds a run of another recipe; give a new --out folder")
    torch.manual_seed(schedule.seed)
    learner = build(device)
    stepper = Stepper(learner.model, learner.loss, schedule, learner.graphable)
    progress = Progress(**saved.description["progress"]) if saved else Progress()
    if saved:
        stepper.restore(saved)
    curves = None if rank else SummaryWriter(str(out / "curves"), purge_step=progress.step + 1)
    with tqdm(total=schedule.steps, initial=progress.step, unit="step", disable=True if rank else None) as bar:
        while schedule.done(progress.step, progress.seconds) < 1:
            torch.manual_seed(zlib.crc32(f"{schedule.seed} {rank} {progress.step}".encode()))
            if learner.begin_round():
                stepper.forget_graph()
            _train_round(stepper, schedule, progress, bar, curves)
            if curves:
                figures = learner.validate(stepper.average)
                for name, value in figures.items():
                    curves.add_scalar(f"validation/{name}", value, progress.step)
                bar.write(f"step {progress.step}: " + ", ".join(f"{k} {v:.4g}" for k, v in figures.items()))
                if progress.best is None or figures["merit"] >= progress.best:
                    progress.best = figures["merit"]
                    learner.save(stepper.average, out / BEST)
                about = {"recipe": settings, "progress": asdict(progress)}
                checkpoints.write(out / STATE, "state", about, stepper.state())
        if curves:
            curves.close()
            bar.write(f"The best checkpoint is {out / BEST}")
    if dist.is_initialized():
        dist.barrier()  # a process that exits straight after its last all-reduce can abort while tearing down
        dist.destroy_process_group()


def _train_round(stepper: Stepper, schedule: Schedule, progress: Progress, bar: Any, curves: Any) -> None:
    """Trains to the end of the present round."""
    done = schedule.done(progress.step, progress.seconds)
    end, mark = min((math.floor(done * schedule.rounds + 1e-9) + 1) / schedule.rounds, 1), None
    while done < end - 1e-12:
        loss = stepper.step(progress.step, done)
        progress.step += 1
        bar.update()
        if mark is None or progress.step % REPORT_EVERY == 0:
            value, now = float(loss), time.monotonic()
            progress.seconds += _longest(now - (mark or now), loss.device)  # a first step may include compiling
            mark = now
            bar.set_postfix(loss=f"{value:.3f}", refresh=False)
            if curves:
                curves.add_scalar("training/loss", value, progress.step)
        done = schedule.done(progress.step, progress.seconds)


def _longest(seconds: float, device: torch.device) -> float:
    """One figure for all processes, so that they end a round at the same step."""
    if not dist.is_initialized():
        return seconds
    shared = torch.tensor(seconds, device=device)
    dist.all_reduce(shared, dist.ReduceOp.MAX)
    return float(shared)


def _join() -> tuple[torch.device, int]:
    """This process's device and rank."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return device, 0
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    return device, dist.get_rank()
