"""Runs the classifier's network on crops of targets."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ir_perception.classification.belief import Belief, Evidence
from ir_perception.classification.crops import crop, window
from ir_perception.classification.trail import Sighting
from ir_perception.errors import InferenceError
from ir_perception.inference import Backend

if TYPE_CHECKING:  # a bundle's manifest is declared with this package's spec
    from ir_perception.bundle import Bundle


class Classifier:
    """The classifier of a bundle. With a bundle that has none, every target is `unknown`."""

    def __init__(self, bundle: Bundle, backend: Backend) -> None:
        self._spec = bundle.manifest.classifier
        self._network = backend.load(bundle.folder, self._spec.network) if self._spec else None
        self.labels: tuple[str, ...] = self._spec.labels if self._spec else ()  # besides `unknown`
        self.network_seconds = 0.0  # in the last call of `classify`

    def classify(self, sightings: Sequence[Sighting]) -> list[Evidence]:
        """Evidence on each target, given with its whole white-hot picture at any gain and offset."""
        self.network_seconds = 0.0
        if self._spec is None or self._network is None or not sightings:
            return [Evidence(np.zeros(0), 0, np.zeros(0), 0) for _ in sightings]
        batch = np.stack([crop(pixels, blob, self._spec.crop) for pixels, blob in sightings])[:, None]
        start = time.perf_counter()
        logits = self._network(batch)
        self.network_seconds = time.perf_counter() - start
        if logits.shape[1] != len(self.labels) + 1:
            raise InferenceError(
                f"{self._spec.network.file} has {logits.shape[1] - 1} classes, but the manifest has {len(self.labels)}"
            )
        return [
            Evidence(row, int(np.count_nonzero(blob.mask)), cells[0], window(blob, self._spec.crop))
            for row, cells, (_, blob) in zip(logits, batch, sightings, strict=True)
        ]

    def belief(self) -> Belief:
        """An empty belief, for one track or one lone detection."""
        return Belief(self._spec)
