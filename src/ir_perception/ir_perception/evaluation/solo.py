"""What each camera would find without the others: the baseline that fusion has to beat."""

import logging
from dataclasses import replace

from ir_perception.config import CameraConfig, GeometryConfig
from ir_perception.geometry import Rig
from ir_perception.pipeline import Pipeline
from ir_perception.targets import Result


class Solo:
    """A second pipeline, told nothing of the geometry, so that it reports every camera on its own."""

    def __init__(self, pipeline: Pipeline, stills: bool) -> None:
        self._main, self._stills = pipeline, stills
        self._own: Pipeline | None = None

    @property
    def running(self) -> bool:
        return self._own is not None

    def process(self, result: Result) -> dict[str, Result]:
        """By camera. Until the rig first fuses anything, its own result already is each camera's."""
        layout = self._main.rig.layout()
        if self._own is None and (layout.aligned or layout.wide):
            config = self._main.config
            plain = {name: _without_geometry(config.camera(name)) for name in config.cameras}
            self._own = Pipeline(replace(config, per_camera=plain, geometry=GeometryConfig()), self._stills)
        if self._own:
            advice = logging.getLogger(Rig.__module__)  # it would say to calibrate
            advice.disabled = True
            try:
                result = self._own.process(result.frames)
            finally:
                advice.disabled = False
        return {
            frame.camera: replace(
                result,
                frames=(frame,),
                targets=[each for each in result.targets if each.views[0].camera == frame.camera],
            )
            for frame in result.frames
        }

    def close(self) -> None:
        if self._own:
            self._own.close()


def _without_geometry(camera: CameraConfig) -> CameraConfig:
    return replace(camera, homography=(), calibration="", hfov_deg=0.0, position=(), orientation=())
