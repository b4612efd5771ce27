"""The kinds of model that can be trained and exported. Each is named as its part of a bundle's manifest is."""

from importlib import import_module
from types import ModuleType

from ir_perception.errors import InputError

# Each module has `train(recipe, data, out)` and `export(checkpoint, folder)`, which returns the manifest's part.
TASKS = {"segmenter": "ir_training.segmentation.task", "classifier": "ir_training.classification.task"}


def task_module(task: object, where: object) -> ModuleType:
    if not isinstance(task, str) or task not in TASKS:
        raise InputError(f"{where}: task: expected one of {', '.join(TASKS)}, got {task!r:.60}")
    return import_module(TASKS[task])
