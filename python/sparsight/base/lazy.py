"""A value that is worked out on first use."""

from collections.abc import Callable
from typing import Any


class lazy[Value]:
    """As cached_property, but threads that race all get the same object. Callers compare these by identity."""

    def __init__(self, make: Callable[[Any], Value]) -> None:
        self._make, self.__doc__ = make, make.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        return self if instance is None else vars(instance).setdefault(self._make.__name__, self._make(instance))  # type: ignore[return-value]
