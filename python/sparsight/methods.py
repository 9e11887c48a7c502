"""Choosing a method by name, with its parameters."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from sparsight.errors import InputError, require, require_choice

Settings = TypeVar("Settings")
Method = TypeVar("Method")

_TRUTH_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def with_parameters(defaults: Settings, parameters: Mapping[str, Any], owner: str) -> Settings:
    """A dataclass with some fields changed. Text from the command line takes the type of the field's default."""
    dataclass: Any = defaults
    names, changes = [field.name for field in fields(dataclass)], {}
    for given, value in parameters.items():
        name = given.replace("-", "_")
        require_choice(f"a parameter of {owner}", name, names)
        changes[name] = _parsed(value, getattr(defaults, name), name) if isinstance(value, str) else value
    changed: Settings = replace(dataclass, **changes)
    return changed


def parse_assignments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        require("=" in text, f"{text!r} must have the form NAME=VALUE")
    return dict(text.split("=", 1) for text in texts)


def require_positive(settings: Any) -> None:
    """For methods whose numbers are all sizes, counts or weights."""
    for field in fields(settings):
        value = getattr(settings, field.name)
        if not isinstance(value, bool):
            values = value if isinstance(value, tuple | list) else [value]
            require(values and all(0 < each < 1e9 for each in values), f"{field.name} must be positive, not {value}")


def _parsed(text: str, default: object, name: str) -> object:
    try:
        if isinstance(default, bool):
            return _TRUTH_VALUES[text.casefold()]
        if isinstance(default, tuple):
            return tuple(int(part) for part in text.replace("+", ",").split(","))
        return type(default)(text) if isinstance(default, int | float) else text
    except (KeyError, ValueError):
        raise InputError(f"{name} cannot be {text!r}; its default is {default}") from None


def choose_method(
    options: Settings, own: str, methods: Mapping[str, Method], parameters: Mapping[str, Any] | None
) -> tuple[Settings, Method | None]:
    """The `parameters` go to the comparison method that the options name, or else to the options themselves."""
    name = vars(options)["method"]
    require_choice("method", name, (own, *methods))
    if name == own:
        return with_parameters(options, parameters or {}, own), None
    return options, with_parameters(methods[name], parameters or {}, name)
