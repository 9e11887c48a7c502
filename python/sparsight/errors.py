"""The error for a user's mistake, and the checks that raise it."""

from collections.abc import Collection


class InputError(ValueError):
    """Input or an option that cannot be used. The message names it and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    require(value in choices, f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
