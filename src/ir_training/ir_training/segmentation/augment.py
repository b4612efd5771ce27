"""Changes crops on the device into what the data lacks: raw scenes, defects, the sun, faint, cold and large targets.

An operation is scaled by 0 for the crops that were not chosen, so that a step has fixed shapes and fits one CUDA graph.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.arrays import Array
from ir_training.segmentation import stamps
from ir_training.segmentation.pool import LIMIT, NO_TARGET, Crops
from ir_training.segmentation.recipe import Augment

NOISE = 0.26  # the deviation of a frame of pure noise once it is normalised
FLOOR = 0.5  # the least contrast pasted into a real scene: two grey levels of a clean one
DRAWN = 1500  # stamps of each size
SLOTS = 3  # the most small targets pasted into one crop
FLOCK = 0.06  # the share of synthetic scenes with a flock


class Augmenter:
    def __init__(self, settings: Augment, block: int, real: Sequence[Array], device: torch.device) -> None:
        self._settings, self._block, random = settings, block, np.random.default_rng(0)
        self._small = self._large = None
        if settings.paste:
            drawn = [stamps.drawn_small(random) for _ in range(DRAWN)]
            chosen = [real[k] for k in random.integers(len(real), size=DRAWN)] if real else []
            self._small = torch.from_numpy(np.stack(drawn + chosen)).to(device, torch.float16)
        if settings.large:
            shaped = [stamp for stamp in real if stamp[1].sum() >= 40]
            drawn = [stamps.drawn_large(random, shaped).astype(np.float16) for _ in range(DRAWN)]
            self._large = torch.from_numpy(np.stack(drawn)).to(device)

    def __call__(self, crops: Crops, centred: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """The networks' input, the target mask, and 1 where it counts. `centred` crops keep their own scene."""
        settings = self._settings
        if settings.negated:
            crops.z = crops.z * (1 - 2 * crops.chance(settings.negated))
        crops.change(crops.chance(settings.tone), _tone)
        if settings.clutter:
            _clutter(crops, crops.chance(settings.clutter))
        crops.change(crops.chance(settings.noise), _sensor_noise)
        if not centred:
            self._add_scenery(crops, crops.chance(settings.sky))
        crops.change(crops.chance(settings.defects), _defects)
        if settings.basic:
            crops.z = (crops.z + crops.uniform(-0.1, 0.1)) * 2 ** (crops.uniform(-0.9, 0.9) + crops.uniform(-0.5, 0.5))
        target = crops.target * crops.inside
        size = crops.z.abs()
        image = (size + (size * size + 1).sqrt()).log().copysign(crops.z)  # asinh, which is slow on a CPU
        return image * crops.inside, target, torch.maximum(1 - crops.unsure, target)

    def _add_scenery(self, crops: Crops, sky: Tensor) -> None:
        """Most pasting goes into synthetic scenes: in real clutter it teaches that any speck may be a target."""
        settings, often, floor = self._settings, 1 + 3 * sky, FLOOR * (1 - sky)
        crops.change(sky, partial(_sky, block=self._block))
        crops.change(crops.chance(settings.sun * often), partial(_sun, block=self._block))
        if self._large is not None and crops.z.shape[-1] >= stamps.LARGE:
            _paste(crops, self._large, settings.large * often, 1, settings.cold, floor)
        if self._small is not None:
            _paste(crops, self._small, settings.paste * often / SLOTS, SLOTS, settings.cold, floor)
        crops.change(sky * crops.chance(FLOCK), _flock)


def _tone(crops: Crops, on: Tensor) -> None:
    """Stretches or squeezes the highlights, as a camera's automatic gain does."""
    power = on * crops.uniform(-0.25, 0.35)
    crops.z = crops.z * (1 + crops.z.abs()) ** torch.where(crops.z > 0, power, on * crops.uniform(-0.25, 0.35))


def _clutter(crops: Crops, on: Tensor) -> None:
    other, marked = crops.z.roll(1, 0), torch.maximum(crops.target, crops.unsure).roll(1, 0)
    spread = other.std((2, 3), keepdim=True) + 1e-3
    gain = on * crops.uniform(0.2, 1) * torch.minimum(crops.weakest / (8 * spread), torch.ones_like(on))
    crops.z = crops.z + gain * other
    crops.unsure = torch.maximum(crops.unsure, on * F.interpolate(F.max_pool2d(marked, 6, 2, 2), scale_factor=2))


def _sensor_noise(crops: Crops, on: Tensor) -> None:
    deviation = on * torch.minimum(crops.log_uniform(0.03, 1.0), crops.weakest / 7)
    crops.z = (crops.z + deviation * _noise(crops)) * torch.rsqrt(1 + (deviation / NOISE) ** 2)


def _noise(crops: Crops) -> Tensor:
    """Noise of deviation 1: white, or smoothed as by a warp, with stripes along rows and columns."""
    white, warped = torch.randn_like(crops.z), crops.chance(0.5)
    for axis in (2, 3):
        mix = warped * crops.uniform(0, 0.6)
        white = (1 - mix) * white + mix * (0.75 * white.roll(1, axis) + 0.25 * white.roll(-1, axis))
    rows, columns = (crops.uniform() ** 3 * torch.randn_like(line) for line in (white[..., :1], white[:, :, :1]))
    noise = white + 0.8 * (rows + columns)
    return noise / noise.std((2, 3), keepdim=True)


def _field(crops: Crops, cells: int) -> Tensor:
    coarse = torch.randn(len(crops.z), 1, cells, cells, device=crops.z.device)
    return F.interpolate(coarse, crops.z.shape[2:], mode="bicubic")


def _grid(crops: Crops) -> tuple[Tensor, Tensor]:
    """Rows and columns, measured from a random point of each crop."""
    side = crops.z.shape[-1]
    axis = torch.arange(side, device=crops.z.device)
    return axis[:, None] - crops.uniform(0, side), axis - crops.uniform(0, side)


def _sky(crops: Crops, on: Tensor, block: int) -> None:
    """Replaces the scene: flat or cloudy sky, perhaps over much warmer ground, as raw counts show it."""
    side, (y, x) = crops.z.shape[-1], _grid(crops)
    broad, medium, fine = (_field(crops, max(side // pixels, 2)) for pixels in (64, 24, 9))
    cloud = broad + crops.uniform(0.1, 0.5) * medium + crops.uniform(0, 0.12) * fine
    cloud = torch.lerp(cloud, cloud.relu(), crops.chance(0.4)) * crops.chance(0.65) * crops.log_uniform(0.05, 4)
    angle = crops.uniform(0, 6.283)
    height = y * angle.cos() + x * angle.sin() + crops.uniform(0, 8) * (broad + 0.4 * medium)
    ground = (height / crops.log_uniform(0.3, 3)).sigmoid() * (1 + crops.uniform(0, 0.15) * (medium + 0.5 * fine))
    scene = cloud + ground * crops.chance(0.4) * crops.log_uniform(1, 100)
    noise = NOISE * crops.log_uniform(0.02, 8).clamp(max=1) * _noise(crops)
    crops.z = torch.lerp(crops.z, scene - _background(scene, block) + noise, on)
    crops.target, crops.unsure = crops.target * (1 - on), crops.unsure * (1 - on)
    crops.weakest = torch.maximum(crops.weakest, on * NO_TARGET)


def _background(scene: Tensor, block: int) -> Tensor:
    """What `normalise` would take away."""
    blocks = F.pad(F.avg_pool2d(scene, min(block, scene.shape[-1])), (2, 2, 2, 2), "replicate")
    median = blocks.unfold(2, 5, 1).unfold(3, 5, 1).flatten(4).sort().values[..., 12]
    return F.interpolate(median, scene.shape[2:], mode="bilinear")


def _sun(crops: Crops, on: Tensor, block: int) -> None:
    """A saturated disc in a wide glare. It is no target, and may hide one."""
    distance = torch.hypot(*_grid(crops)) / crops.log_uniform(4, 30)
    glare = crops.log_uniform(0.05, 1) * distance.clamp(min=0.1) ** -crops.uniform(1.5, 3)
    sun = on * crops.log_uniform(30, 3000) * (glare + ((1 - distance) * 20).sigmoid()).clamp(max=1)
    crops.z = crops.z * (1 - on * (distance < 1)) + sun - _background(sun, block)
    dazzled = (sun > crops.weakest).float() * crops.target
    crops.target, crops.unsure = crops.target - dazzled, torch.maximum(crops.unsure, dazzled)


def _paste(crops: Crops, bank: Tensor, chance: Tensor, slots: int, cold_share: float, floor: Tensor) -> None:
    """Adds up to `slots` stamps to each crop, from barely to very visible where they land. They may cross the edge."""
    count, side, size, device = len(chance), crops.z.shape[-1], bank.shape[-1], chance.device

    def random() -> Tensor:
        return torch.rand(count, slots, 1, 1, device=device)

    stamp = bank[torch.randint(len(bank), (count, slots), device=device)].movedim(2, 0)
    stamp = torch.where(random() < 0.5, stamp.transpose(3, 4), stamp)
    lift, target, unsure = torch.where(random() < 0.5, stamp.flip(4), stamp).float()
    axis = torch.arange(size, device=device) - size // 2
    rows, columns = ((random() * (side + 8) - 4).clamp(0, side - 1).long() + own for own in (axis[:, None], axis))
    on = (random() < chance) & (rows >= 0) & (rows < side) & (columns >= 0) & (columns < side)
    index = (rows.clamp(0, side - 1) * side + columns.clamp(0, side - 1)).view(count, 1, -1)

    under = crops.z.flatten(2).gather(2, index).view_as(lift)
    if size == stamps.SMALL:  # a slope hides nothing so small
        under = under - F.avg_pool2d(under, 13, 1, 6, count_include_pad=False)
    spread = under.std((2, 3), keepdim=True).clamp(min=0.02)
    energy = lift.square().sum((2, 3), keepdim=True).sqrt()
    # In white noise a matched filter needs about 6 deviations. Clutter looks more like a target, so it takes more.
    grain = (under[..., 1:] - under[..., :-1]).std((2, 3), keepdim=True) / 1.414
    whiteness = ((grain / spread - 0.5) / 0.45).clamp(0, 1)
    in_clutter = torch.maximum(6 * spread, 1.3 * under.abs().amax((2, 3), keepdim=True))
    if size == stamps.LARGE:
        in_clutter = 4 * spread
    least = torch.lerp(in_clutter, spread * (6.5 / energy).clamp(min=2), whiteness).maximum(floor)
    above = torch.where(random() < 0.3, 3 * 70 ** random(), 5 ** random())
    gain = (least * above).clamp(max=LIMIT) * torch.where(random() < cold_share, -1.4, 1.0)

    def add(plane: Tensor, part: Tensor) -> Tensor:
        return plane.flatten(2).scatter_add(2, index, (part * on).reshape(count, 1, -1)).view_as(plane)

    crops.z = add(crops.z, lift * gain)
    crops.target, crops.unsure = add(crops.target, target).clamp(max=1), add(crops.unsure, unsure).clamp(max=1)


def _flock(crops: Crops, on: Tensor) -> None:
    """Scatters like targets, up to a thousand to a frame, so that a flock is not taken for texture."""
    points = (torch.rand_like(crops.z) < on * crops.log_uniform(2e-4, 3e-3)).float()
    blocks = F.max_pool2d(points, 3, 1, 1)
    lift = torch.lerp(blocks, F.avg_pool2d(blocks, 3, 1, 1), crops.chance(0.7) * crops.uniform(0.5, 1))
    clutter = (crops.z - crops.z.roll((2, 2), (2, 3))).std((2, 3), keepdim=True)
    crops.z = crops.z + lift * clutter * crops.log_uniform(6, 100)
    crops.target = torch.maximum(crops.target, blocks)


def _defects(crops: Crops, on: Tensor) -> None:
    """Single hot and dead pixels, and now and then a bad column."""
    draw, strength = torch.rand_like(crops.z), 0.7 * crops.log_uniform(3, 2000) ** torch.rand_like(crops.z)
    rate = on * crops.log_uniform(2e-5, 4e-4)
    pixels = ((draw < rate).float() - (draw > 1 - rate / 2).float()) * strength
    line = (draw[:, :, :1] < on * 0.001) * crops.uniform(-1, 1) * crops.log_uniform(0.3, 30)
    crops.z = crops.z + (pixels + torch.where(crops.chance(0.5) > 0, line, line.transpose(2, 3))) * (1 - crops.target)
