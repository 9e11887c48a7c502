"""The error for a user's mistake, and the checks that raise it."""

from collections.abc import Collection, Iterable, Iterator


class InputError(ValueError):
    """Input or an option that cannot be used. The message names it and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    require(value in choices, f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


class DamageError(InputError):
    """Footage that is cut off or spoilt, and of which a part may still be read."""

    def __str__(self) -> str:
        return f"{self.args[0]}; pass --salvage to use what can be read"


class Guarded[Item]:
    """Items that end quietly where they would raise, so that what came before can be finished first."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items, self.count = items, 0
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Item]:
        try:
            for item in self._items:
                self.count += 1
                yield item
        except Exception as error:
            self.failure = error

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure


def describe_error(error: BaseException) -> str:
    """One line for the user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "out of memory; give a lower --memory"
    return str(error) if isinstance(error, InputError | ImportError | OSError) else f"{type(error).__name__}: {error}"
