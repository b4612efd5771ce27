"""Calibrates cameras that stand apart at measured positions, from targets that they saw together."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from ir_perception.arrays import Array
from ir_perception.calibration.adjustment import Aim, adjust
from ir_perception.calibration.relative import Relative, relate
from ir_perception.calibration.trails import Station, Trail
from ir_perception.geometry.pose import unit

MAX_UNCERTAINTY = math.radians(0.5)
MAX_RESIDUAL = 3.0  # px
ADVICE = "Fly one target all over the shared view, near and far"


def fit_flight(stations: dict[str, Station], max_offset: float = 1.0) -> dict[str, Aim]:
    """Offsets are from the first camera's clock. Raises ValueError, with the cause, if the flight does not fix them."""
    names, cameras = list(stations), list(stations.values())
    if blind := [name for name in names if not stations[name].trails]:
        raise ValueError(f"{', '.join(blind)} followed no moving target. {ADVICE}")
    edges = _connect(cameras, max_offset)
    if apart := [name for k, name in enumerate(names) if k and k not in edges]:
        raise ValueError(
            f"no flight in {', '.join(apart)} matches one in {names[0]}. {ADVICE}; "
            f"and if the clocks differ by more than {max_offset:g} s, raise --max-offset"
        )
    rotations, offsets = _first_estimate(cameras, edges)
    aims = dict(zip(names, adjust(cameras, _flights(cameras, edges), rotations, offsets), strict=True))
    for name, aim in aims.items():
        if not aim.residual <= MAX_RESIDUAL:
            raise ValueError(
                f"{name} still misses the target by {aim.residual:.1f} px; check the lenses, and that no two "
                "positions are swapped"
            )
        if not aim.uncertainty <= MAX_UNCERTAINTY:
            raise ValueError(
                f"the flight leaves {name} uncertain by {math.degrees(aim.uncertainty):.1f} degrees. {ADVICE}"
            )
    return aims


def _connect(cameras: list[Station], max_offset: float) -> dict[int, tuple[int, Relative]]:
    """For each camera but the first, an earlier one in the result and how the two relate."""
    edges: dict[int, tuple[int, Relative]] = {}
    reached = [0]
    for known in reached:
        for k in [k for k in range(len(cameras)) if k not in reached]:
            if relative := relate(cameras[known], cameras[k], max_offset):
                edges[k] = (known, relative)
                reached.append(k)
    return edges


def _first_estimate(cameras: list[Station], edges: dict[int, tuple[int, Relative]]) -> tuple[Array, Array]:
    """Chains the cameras' turns, and turns them all so that the baselines lie as measured."""
    rotations, offsets, measured, seen = np.tile(np.eye(3), (len(cameras), 1, 1)), np.zeros(len(cameras)), [], []
    for k, (known, relative) in edges.items():
        rotations[k], offsets[k] = rotations[known] @ relative.rotation, offsets[known] + relative.offset
        measured.append(unit(cameras[k].position - cameras[known].position))
        seen.append(rotations[known] @ relative.direction)
    # About a line of cameras only the first one's given orientation can decide; without it, that one is upright.
    given = cameras[0].rotation
    hints = ([np.array([0, 0, -1.0])], [np.eye(3)[1]]) if given is None else (list(given.T), list(np.eye(3)))
    weights = [1.0] * len(seen) + [1e-4] * len(hints[0])
    return Rotation.align_vectors(measured + hints[0], seen + hints[1], weights)[0].as_matrix() @ rotations, offsets


def _flights(cameras: list[Station], edges: dict[int, tuple[int, Relative]]) -> list[dict[int, Trail]]:
    """Joins linked trails, best link first, but never two that one camera saw at once."""
    groups = {(k, i): [(k, i)] for k, camera in enumerate(cameras) for i in range(len(camera.trails))}
    links = [(merit, (known, i), (k, j)) for k, (known, relative) in edges.items() for merit, i, j in relative.links]
    for _, a, b in sorted(links, reverse=True):
        clash = any(
            cameras[k].trails[i].covers(cameras[k].trails[j].times).any()
            for k, i in groups[a]
            for other, j in groups[b]
            if k == other
        )
        if not clash:
            joined = groups[a] + groups[b]
            groups.update(dict.fromkeys(joined, joined))
    flights = []
    for members in (members for key, members in groups.items() if len(members) > 1 and key == members[0]):
        flight = {}
        for k in {k for k, _ in members}:
            parts = [cameras[k].trails[i] for other, i in members if other == k]
            times, first = np.unique(np.concatenate([part.times for part in parts]), return_index=True)
            flight[k] = Trail(times, np.concatenate([part.pixels for part in parts])[first])
        flights.append(flight)
    return flights
