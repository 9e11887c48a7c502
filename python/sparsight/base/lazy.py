"""A value that is worked out on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Python 3.11's cached_property has one lock for all instances, which stalls threads and hangs a forked child."""

    def __init__(self, make: Callable[[Any], Value]) -> None:
        self._make, self.__doc__ = make, make.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        return self if instance is None else vars(instance).setdefault(self._make.__name__, self._make(instance))  # type: ignore[return-value]
