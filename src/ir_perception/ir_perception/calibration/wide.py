"""Gathers what a flight's fit needs from a recording, and turns the fit into settings."""

import logging
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ir_perception.arrays import Array
from ir_perception.calibration.adjustment import Aim, in_line
from ir_perception.calibration.trails import Station, follow
from ir_perception.config import Config, GeometryConfig
from ir_perception.frames import Frame
from ir_perception.geometry import Pose, Rig
from ir_perception.pipeline import Pipeline

log = logging.getLogger(__name__)


def positions_of(rig: Rig) -> dict[str, Array]:
    """From the config, where no orientation need go with them; else from TF or a camchain."""
    given = {name: np.array(rig.config.camera(name).position) for name in rig.config.cameras}
    found = {name: pose.translation for name in rig.config.cameras if (pose := rig.pose(name))}
    return {name: each for name, each in given.items() if len(each)} or (found if len(found) > 1 else {})


def survey_flight(rig: Rig, sets: Iterable[list[Frame]]) -> dict[str, Station]:
    """Follows targets in each camera alone. Raises ValueError for a camera with no position or lens."""
    config, positions = rig.config, positions_of(rig)
    if missing := [name for name in config.cameras if name not in positions]:
        raise ValueError(f"a wide rig needs each camera's measured `position` in --config; {missing[0]} has none")
    if missing := [name for name in config.cameras if not rig.lens(name)]:
        raise ValueError(f"{missing[0]} has no lens: give it a `calibration` or `hfov_deg` in --config")
    with Pipeline(config.without_geometry()) as pipeline:
        pipeline.rig.advises = False
        paths = follow(map(pipeline.process, sets))
    stations = {}
    for name in config.cameras:
        if lens := rig.lens(name):
            # A pose that the rig has only by default says nothing of the positions' frame.
            aimed = config.camera(name).orientation or not config.camera(name).position
            rotation = pose.rotation if aimed and (pose := rig.pose(name)) else None
            stations[name] = Station(positions[name], lens, paths[name], rotation)
    return stations


def wide_settings(config: Config, stations: dict[str, Station], aims: dict[str, Aim]) -> dict[str, Any]:
    """With dotted keys."""
    first = config.cameras[0]
    if in_line(np.array([station.position for station in stations.values()])) is not None:
        level = f"is taken to be upright, with z up. For true heights, give {first} a measured `orientation`"
        kept = level if stations[first].rotation is None else "keeps the tilt that it was given"
        log.warning("The cameras stand in a line, and no flight can tell their tilt about it, so %s %s.", first, kept)
    error = max(max(aim.uncertainty, aim.residual / stations[name].lens.focal) for name, aim in aims.items())
    least = GeometryConfig.orientation_error_deg
    settings: dict[str, Any] = {"geometry.orientation_error_deg": round(max(math.degrees(error), least), 3)}
    if any(aim.zoom != 1 for aim in aims.values()):
        scales = np.array([aim.zoom for aim in aims.values()]) * (config.geometry.focal_scales or 1)
        settings["geometry.focal_scales"] = scales.round(5).tolist()
    for name, aim in aims.items():
        settings[f"{name}.position"] = stations[name].position.tolist()
        settings[f"{name}.orientation"] = [round(each, 8) for each in Pose(aim.rotation).quaternion]
        settings[f"{name}.time_offset"] = round(config.camera(name).time_offset + aim.offset, 4)
    return settings
