"""Times the classification of 8 targets in a 640x512 frame, crops, motion and pooling included."""

import sys
import time

import numpy as np

from ir_perception.blobs import Blob
from ir_perception.bundle import Bundle
from ir_perception.classification import Classifier
from ir_perception.inference import open_backend

LENGTHS = (3, 4, 5, 6, 8, 12, 20, 40)
RATE = 30  # frames a second


def main(model: str = "fast") -> None:
    pixels = np.random.default_rng(0).integers(7000, 7100, (512, 640)).astype(np.uint16)
    blobs = [
        Blob(60 + 70 * k + n / 2, 200 + n / 4, 60 + 70 * k, 200, np.ones((n // 2, n), bool), 1)
        for k, n in enumerate(LENGTHS)
    ]
    for name in ("cpu", "onnxruntime"):
        backend = open_backend(name, threads=2)
        classifier, looks, frames = Classifier(Bundle.open(model), backend), [], []
        beliefs = [classifier.belief() for _ in blobs]
        for stamp in (frame / RATE for frame in range(60 * RATE)):
            start = time.perf_counter()
            for belief, blob in zip(beliefs, blobs, strict=True):
                belief.observe(blob, stamp, (1.0, 0.0), (pixels, blob))
            frames.append(time.perf_counter() - start)
            if beliefs[0].due(stamp):
                evidence = classifier.classify([(pixels, blob) for blob in blobs])
                for belief, own in zip(beliefs, evidence, strict=True):
                    belief.add(own, stamp)
                looks.append(time.perf_counter() - start)
        print(
            f"{backend.name}: a frame with crops, median {1000 * np.median(looks):.2f} ms, "
            f"best {1000 * min(looks[10:]):.2f} ms; one without, median {1000 * np.median(frames):.2f} ms"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
