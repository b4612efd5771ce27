"""What each camera would find without the others: the baseline that fusion has to beat."""

from dataclasses import replace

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
            self._own = Pipeline(self._main.config.without_geometry(), self._stills)
            self._own.rig.advises = False
        if self._own:
            result = self._own.process(result.frames)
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
