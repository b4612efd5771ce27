"""Checks plain data (a config, a manifest, a recipe) against a dataclass, which is the one place that declares it."""

import dataclasses
import difflib
import math
import re
import types
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import voluptuous as vol

from ir_perception.errors import InputError

T = TypeVar("T")


def setting(default: T, help: str, low: float | None = None, high: float | None = None) -> T:
    """A dataclass field with its description and, for a number, its range."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high})


def parse(cls: type[T], data: Any, where: object, prefix: str = "") -> T:
    """`data` as an instance of the dataclass, or an InputError that names `where` and the first key at fault.

    Fields may be bool, int, float, str, Literal, tuple[X, ...], dict[str, X], X | None or further dataclasses.
    A ValueError from `__post_init__` is reported in the same way.
    """
    try:
        return _schema(cast(Any, cls))(data)
    except vol.Invalid as error:
        key = ".".join(filter(None, [prefix, *map(str, error.path)]))
        raise InputError(": ".join(filter(None, [str(where), key, error.msg]))) from error


@cache
def _schema(cls: type) -> vol.Schema:
    return vol.Schema(_validator(cls))


def _validator(hint: Any) -> Any:
    origin, args = get_origin(hint), get_args(hint)
    if dataclasses.is_dataclass(hint):
        return _record(hint)
    if origin in (Union, types.UnionType):
        (inner,) = (vol.Schema(_validator(arg)) for arg in args if arg is not type(None))
        return lambda value: None if value is None else inner(value)
    if origin is Literal:
        return _expect(lambda value: value in args, "one of " + ", ".join(map(str, args)))
    if origin is tuple:
        is_list = _expect(lambda value: isinstance(value, list | tuple), "a list in square brackets")
        return vol.All(is_list, vol.Coerce(list), [_validator(args[0])], vol.Coerce(tuple))
    if origin is dict:
        return {str: _validator(args[1])}
    return _SCALARS[hint]


def _record(cls: Any) -> Callable[[Any], Any]:
    hints, keys = get_type_hints(cls), {}
    for field in dataclasses.fields(cls):
        required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        key = vol.Required(field.name, "is missing") if required else vol.Optional(field.name)
        low, high = field.metadata.get("low"), field.metadata.get("high")
        keys[key] = vol.All(_validator(hints[field.name]), _within(low, high))
    schema = vol.Schema(keys)

    def build(data: Any) -> Any:
        data = {} if data is None else data
        _expect(lambda value: isinstance(value, dict), "keys with values")(data)
        for key in data:
            if key not in hints:
                near = difflib.get_close_matches(str(key), hints, 1)
                advice = f"did you mean '{near[0]}'?" if near else "expected one of " + ", ".join(hints)
                raise vol.Invalid(f"unknown key; {advice}", [key])
        try:
            return cls(**schema(data))
        except ValueError as error:
            raise vol.Invalid(str(error)) from error

    return build


def _expect(test: Callable[[Any], bool], wanted: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not test(value):
            shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else f"{value!r:.60}"
            raise vol.Invalid(f"expected {wanted}, got {shown}")
        return value

    return check


def _within(low: float | None, high: float | None) -> Callable[[Any], Any]:
    wanted = " and ".join(
        f"{word} {limit}" for word, limit in (("at least", low), ("at most", high)) if limit is not None
    )
    return _expect(lambda v: v is None or ((low is None or v >= low) and (high is None or v <= high)), wanted)


def _number(value: Any) -> float:
    """Also takes text, because PyYAML reads `1e-3` as text where ROS reads a number."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    _expect(lambda _: math.isfinite(number), "a number")(value)
    return number


def _is_whole(value: Any) -> bool:
    if isinstance(value, str):
        return re.fullmatch("[-+]?[0-9]{1,18}", value) is not None
    return type(value) is int or (type(value) is float and value.is_integer())


_SCALARS: dict[type, Any] = {
    bool: _expect(lambda value: isinstance(value, bool), "true or false"),
    int: vol.All(_expect(_is_whole, "a whole number"), vol.Coerce(int)),
    float: _number,
    str: _expect(lambda value: isinstance(value, str), "text"),
}
