"""Times the classification of 8 targets in a 640x512 frame, crops and pooling included."""

import time

import numpy as np

from ir_perception.blobs import Blob
from ir_perception.bundle import Bundle
from ir_perception.classification import Classifier
from ir_perception.inference import open_backend

LENGTHS = (3, 4, 5, 6, 8, 12, 20, 40)


def main() -> None:
    pixels = np.random.default_rng(0).integers(7000, 7100, (512, 640)).astype(np.uint16)
    blobs = [Blob(60 + 70 * k, 200, 0, 0, np.ones((n // 2, n), bool), 1) for k, n in enumerate(LENGTHS)]
    for name in ("cpu", "onnxruntime"):
        backend = open_backend(name, threads=2)
        classifier, times = Classifier(Bundle.open("fast"), backend), []
        for _ in range(300):
            start = time.perf_counter()
            for evidence in classifier.classify([(pixels, blob) for blob in blobs]):
                classifier.belief().add(evidence, 0)
            times.append(1000 * (time.perf_counter() - start))
        print(f"{backend.name}: median {np.median(times):.2f} ms, best {min(times):.2f} ms")


if __name__ == "__main__":
    main()
