"""A model bundle: a folder of ONNX files and the manifest that says how to use them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ir_perception.classification.spec import ClassifierSpec
from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse
from ir_perception.segmentation.spec import SegmenterSpec

FORMAT = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True)
class Manifest:
    format: int
    segmenter: SegmenterSpec
    classifier: ClassifierSpec | None = None  # without one, every target is `unknown`

    def networks(self) -> list[NetworkSpec]:
        return [*self.segmenter.networks(), *(self.classifier.networks() if self.classifier else [])]

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as scratch:
            scratch.write_text(json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n", "utf-8")


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | Path) -> "Bundle":
        """A shipped bundle by name, or one in a folder, with its files checked against the manifest."""
        folder = SHIPPED / model if model in shipped() else Path(model)
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(
                f"model '{model}': neither a shipped one ({', '.join(shipped())}) nor a folder with {MANIFEST}"
            )
        try:
            data = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path}: not valid JSON ({error})") from error
        if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
            raise InputError(f"{path}: format {data['format']}, but this release reads format {FORMAT}; upgrade it")
        manifest = parse(Manifest, data, path)
        for network in manifest.networks():
            file = folder / network.file
            if not file.is_file():
                raise InputError(f"{file}: missing from the bundle")
            if digest(file) != network.sha256:
                raise InputError(f"{file}: damaged, or not the file that {MANIFEST} describes; export the bundle again")
        return cls(folder, manifest)


def shipped() -> list[str]:
    """The names of the bundles inside the package."""
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
