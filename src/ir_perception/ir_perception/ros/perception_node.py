"""The lifecycle node that runs the pipeline on camera topics. It only wires the parts together."""

import gc
import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from ir_perception.config import TUNABLE, Config
from ir_perception.errors import InferenceError, InputError
from ir_perception.health import Health
from ir_perception.live import Live
from ir_perception.parameters import NODE
from ir_perception.pipeline import Pipeline
from ir_perception.ros.diagnostics import Diagnostics
from ir_perception.ros.inputs import Inputs
from ir_perception.ros.outputs import Outputs
from ir_perception.ros.process import interruptible, run, steady_timer
from ir_perception.ros.settings import Settings, read_config, take_files
from ir_perception.tracking.assignment import solver

log = logging.getLogger(__name__)


class PerceptionNode(LifecycleNode):
    """Loads the model on configure, subscribes on activate, and frees everything on cleanup."""

    def __init__(self, files: Sequence[Path] = ()) -> None:
        super().__init__(NODE, automatically_declare_parameters_from_overrides=True)
        self._pipeline: Pipeline | None = None
        self._live: Live | None = None
        self._loaded, self._running = ExitStack(), ExitStack()
        self._failure: Exception | None = None
        self._settings = Settings(self, read_config(self, files), self._accept)
        if self._settings.config.autostart:
            self._starter = steady_timer(self, 0.001, self._start)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._load, self._unload)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._listen, self._halt)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._halt, self._halt)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._unload, self._unload)

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        self._unload()
        super().destroy_node()

    def _start(self) -> None:
        """A node that cannot start by itself exits, so that its launcher notices."""
        self.destroy_timer(self._starter)
        for trigger in (self.trigger_configure, self.trigger_activate):
            trigger()
            if self._failure:
                raise self._failure

    def _attempt(self, step: Callable[[], None], undo: Callable[[], None]) -> TransitionCallbackReturn:
        self._failure = None
        try:
            step()
        except Exception as error:  # Humble would swallow it
            log.error("%s", error, exc_info=not isinstance(error, InputError | InferenceError))
            self._failure = error
            undo()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        with interruptible():
            self._pipeline = self._loaded.enter_context(Pipeline(self._settings.config))
        self._outputs = Outputs(self, self._settings.config.cameras)
        self._loaded.callback(self._outputs.close)
        solver()
        gc.collect()
        gc.freeze()  # or a full collection walks the libraries' objects in the middle of a set
        self._loaded.callback(gc.unfreeze)

    def _listen(self) -> None:
        assert self._pipeline is not None
        self._pipeline.reset()
        self._live = live = Live(self._pipeline, self._outputs.publish)
        inputs = Inputs(self, self._settings.config, live.admit, lambda tell: live.soon(lambda each: tell(each.rig)))
        self._running.callback(inputs.close)
        health = Health(live, lambda camera: inputs.cameras[camera].explain_silence())
        self._running.callback(Diagnostics(self, health).close)
        topics = ", ".join(camera.topic for camera in inputs.cameras.values())
        log.info("Listening to %s; inference on %s.", topics, self._pipeline.backend.name)

    def _halt(self, abort: bool = False) -> None:
        self._running.close()
        if self._live:
            self._live.stop(abort)
        self._live = None

    def _unload(self) -> None:
        self._halt(abort=True)
        self._loaded.close()
        self._pipeline = None

    def _accept(self, config: Config, keys: list[str]) -> None:
        if self._pipeline is None:
            return
        if fixed := [key for key in keys if not key.startswith(TUNABLE)]:
            raise InputError(f"{fixed[0]}: can change only while the node is unconfigured")
        if self._live:
            self._live.soon(lambda pipeline: pipeline.tune(config))
        else:
            self._pipeline.tune(config)


def main() -> None:
    arguments, files = take_files(sys.argv)
    run(lambda: PerceptionNode(files), arguments)


if __name__ == "__main__":
    main()
