"""Writes a bundle of the published network with random weights, for `ir-perception bench` to time.

usage: python -m ir_training.segmentation.untrained BUNDLE
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ir_training.export import export
from ir_training.segmentation.model import Description, Design, Model

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        checkpoint = Path(scratch, "paper.safetensors")
        Model(Description(Design())).save(checkpoint)
        export((checkpoint,), Path(sys.argv[1]), None)
