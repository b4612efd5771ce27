"""One optimiser step, with mixed precision, clipping and weight averaging; on a GPU, one CUDA graph."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ir_perception.errors import InputError
from ir_perception.schema import setting
from ir_training.checkpoints import Checkpoint

EAGER_STEPS = 3  # before a graph is captured, so that cuDNN has chosen its kernels


@dataclass(frozen=True)
class Schedule:
    steps: int = setting(1000, "Optimiser steps.", 1)
    minutes: float | None = setting(None, "Compress the schedule into this much training time if need be.", 0.001)
    rounds: int = setting(10, "How many times to validate and save.", 1)
    optimiser: Literal["adamw", "adagrad"] = "adamw"
    rate: float = setting(3e-3, "The highest learning rate.", 0)
    warm_up: float = setting(0.03, "The share of the run over which the rate rises.", 0, 1)
    cool_down: float = setting(0.6, "The share of the run over which the rate falls.", 0, 1)
    weight_decay: float = setting(0.05, "On weight matrices only.", 0)
    clip: float | None = setting(1.0, "The longest gradient.", 1e-6)
    average: int = setting(500, "Steps over which the saved weights are averaged.", 1)
    mixed_precision: bool = setting(True, "Compute in bfloat16 where the hardware has it.")
    seed: int = setting(0, "Of all randomness.", 0)

    def done(self, step: int, seconds: float) -> float:
        """The share of the run that is over."""
        return max(step / self.steps, seconds / 60 / self.minutes if self.minutes else 0)

    def rate_at(self, done: float) -> float:
        rising = done / self.warm_up + 0.01 if self.warm_up else 1
        falling = (1 - done) / self.cool_down + 0.01 if self.cool_down else 1
        return self.rate * min(rising, falling, 1)


class Stepper:
    def __init__(self, model: nn.Module, loss: Callable[[], Tensor], schedule: Schedule, graphable: bool) -> None:
        self._model, self._loss, self._schedule = model.train(), loss, schedule
        self.average = copy.deepcopy(model).eval()
        self._pairs = [[t for t in m.state_dict().values() if t.is_floating_point()] for m in (self.average, model)]
        self._parameters = [p for p in model.parameters() if p.requires_grad]
        self._device = device = self._parameters[0].device
        gpu = device.type == "cuda"
        fast_bf16 = torch.cuda.is_bf16_supported(False) if gpu else torch.cpu._is_avx512_bf16_supported()
        self._mixed = schedule.mixed_precision and fast_bf16
        self._rate = torch.tensor(0.0, device=device)
        groups = [
            {"params": [p for p in self._parameters if p.ndim > 1], "weight_decay": schedule.weight_decay},
            {"params": [p for p in self._parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser: torch.optim.Optimizer
        if schedule.optimiser == "adamw":
            self._optimiser = torch.optim.AdamW(groups, self._rate, (0.9, 0.99), fused=True, capturable=gpu)
        else:
            self._optimiser = torch.optim.Adagrad(groups, self._rate, foreach=False)
        self._graphable = graphable and gpu and schedule.optimiser == "adamw" and not dist.is_initialized()
        self._stream = torch.cuda.Stream() if self._graphable else None
        self._graph: torch.cuda.CUDAGraph | None = None
        self._eager_steps, self._last = 0, torch.zeros((), device=device)

    def step(self, number: int, done: float) -> Tensor:
        """Takes step `number`, with this share of the run behind it, and returns its loss."""
        self._rate.fill_(self._schedule.rate_at(done))
        if self._stream is None:
            self._update()
        elif self._eager_steps < EAGER_STEPS:
            self._eager_steps += 1
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                self._update()
            torch.cuda.synchronize()
        else:
            if self._graph is None:
                self._graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graph, stream=self._stream):
                    self._update()
            self._graph.replay()
        torch._foreach_lerp_(self._pairs[0], self._pairs[1], max(1 / self._schedule.average, 9 / (number + 9)))
        return self._last

    def forget_graph(self) -> None:
        self._graph, self._eager_steps = None, 0

    def _update(self) -> None:
        self._optimiser.zero_grad()
        with torch.autocast(self._device.type, torch.bfloat16, self._mixed, cache_enabled=False):
            loss = self._loss()
        loss.backward()
        if dist.is_initialized():
            gradients = [p.grad for p in self._parameters if p.grad is not None]
            joined = torch.cat([gradient.flatten() for gradient in gradients]) / dist.get_world_size()
            dist.all_reduce(joined)
            for gradient, mean in zip(gradients, joined.split([g.numel() for g in gradients]), strict=True):
                gradient.copy_(mean.view(gradient.shape))
        if self._schedule.clip:
            nn.utils.clip_grad_norm_(self._parameters, self._schedule.clip, foreach=True)
        self._optimiser.step()
        self._last.copy_(loss.detach())

    def state(self) -> dict[str, Tensor]:
        """All that the next step depends on."""
        moments = self._optimiser.state_dict()["state"]
        return {
            **self._model.state_dict(prefix="model."),
            **self.average.state_dict(prefix="average."),
            **{f"optimiser.{k}.{name}": value for k, own in moments.items() for name, value in own.items()},
        }

    def restore(self, saved: Checkpoint) -> None:
        def part(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in saved.tensors.items() if k.startswith(prefix)}

        try:
            self._model.load_state_dict(part("model."))
            self.average.load_state_dict(part("average."))
        except RuntimeError as error:
            raise InputError(f"{saved.path}: holds another network; give a new --out folder") from error
        parameters = [p for group in self._optimiser.param_groups for p in group["params"]]
        for key, value in part("optimiser.").items():
            index, name = key.split(".")
            parameter = parameters[int(index)]
            # The fused optimiser needs moments laid out in memory as their parameter is.
            moment = torch.empty_like(parameter).copy_(value) if value.ndim else value.to(parameter.device)
            self._optimiser.state[parameter][name] = moment
