"""Reading users' text files, and writing results so that a failure leaves earlier ones whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from ir_perception.errors import InputError

MAX_YAML_BYTES = 1 << 20


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# `ros2 launch` writes lists with this tag.
_Loader.yaml_constructors = {**_Loader.yaml_constructors, "tag:yaml.org,2002:python/tuple": _Loader.construct_yaml_seq}


def read_yaml(path: Path) -> Any:
    """The contents of a YAML file."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_YAML_BYTES >> 20} MiB for a YAML file")
        return yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = " (the file has a non-breaking space)" if b"\xc2\xa0" in path.read_bytes() else ""
        raise InputError(f"{path}: {line}{error.problem}{hint}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error
    except ValueError as error:  # a date that does not exist, or a number of thousands of digits
        raise InputError(f"{path}: {error}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not UTF-8 text ({str(error).splitlines()[0]})") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path for a file or folder, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.partial-{os.getpid()}{path.suffix}")
    try:
        yield scratch
        for file in filter(Path.is_file, (scratch, *scratch.glob("**/*"))):
            with file.open("rb") as written:  # else a power loss could keep the renaming, and lose the contents
                os.fsync(written.fileno())
        if scratch.is_dir() and path.is_dir():
            old = path.rename(scratch.with_name(f"{scratch.name}.old"))
            scratch.rename(path)
            shutil.rmtree(old)
        else:
            scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a write to a full disk names no file
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)
