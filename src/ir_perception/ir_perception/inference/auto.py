"""The back end `auto`: TensorRT where it works, otherwise the CPU."""

import logging
from collections.abc import Callable
from pathlib import Path

from ir_perception.inference.base import Backend, Network, NetworkSpec, UnavailableError

log = logging.getLogger(__name__)


class AutoBackend(Backend):
    """A GPU back end that hands the CPU any network which it cannot build. A wrong answer stays an error."""

    def __init__(self, gpu: Backend, open_cpu: Callable[[], Backend]) -> None:
        self.name = gpu.name
        self._gpu, self._open_cpu = gpu, open_cpu
        self._cpu: Backend | None = None
        self._gpu_in_use = False

    def close(self) -> None:
        self._gpu.close()
        if self._cpu:
            self._cpu.close()

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        try:
            network = self._gpu._load(path, spec)
            self._gpu_in_use = True
        except UnavailableError as error:
            self._cpu = self._cpu or self._open_cpu()
            log.warning("Running %s on %s, because %s", spec.file, self._cpu.name, error)
            network = self._cpu._load(path, spec)
        used = (self._gpu if self._gpu_in_use else None, self._cpu)
        self.name = " and ".join(backend.name for backend in used if backend)
        return network
