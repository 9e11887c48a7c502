"""Options as dataclasses. A field states its default, its meaning and its range once, for the API and the commands."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from sparsight.base.errors import InputError, require, require_choice

_TRUTH_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class About(NamedTuple):
    meaning: str
    choices: Collection[object] = ()
    least: int | None = None  # Makes it a whole number.
    most: float | None = None  # Makes it a positive number.
    unset: str = "none"  # What a default of None comes to.
    flag: str | None = ""  # The command line's name and value, if they are not plain. None leaves it to --set.


def option[Value](default: Value, meaning: str, **about: Any) -> Value:
    return field(default=default, metadata={"about": About(meaning, **about)})


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for each in fields(self):
            name, value, about = each.name, getattr(self, each.name), each.metadata["about"]
            if value is None and each.default is None:
                continue
            if about.choices or isinstance(each.default, bool):
                require_choice(name, value, about.choices or (False, True))
            elif about.least is not None:
                is_valid = isinstance(value, Integral) and int(value) >= about.least
                require(is_valid, f"{name} must be a whole number of at least {about.least}, not {value!r}")
            elif about.most is not None:
                is_valid = isinstance(value, Real) and 0 < float(value) <= about.most
                require(is_valid, f"{name} must be above 0 and at most {about.most:,}, not {value!r}")
            if about.most or isinstance(each.default, int | float):  # NumPy's numbers would not go into run.json.
                kind: Any = float if about.most else type(each.default)
                object.__setattr__(self, name, kind(value))

    def idle(self) -> set[str]:
        """The options that the values of the others leave with nothing to do."""
        return set()


@dataclass(frozen=True, kw_only=True)
class MemoryOptions(Options):
    memory: float = option(2.0, "The limit in gigabytes. What does not fit waits in temporary files.", most=10**6)


def names_of(*kinds: Any) -> set[str]:
    return {each.name for kind in kinds for each in fields(kind)}


def given_for(kind: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are fields of `kind`. None counts as not given."""
    return {name: keywords[name] for name in names_of(kind) if keywords.get(name) is not None}


def pick[Settings](kind: type[Settings], keywords: Mapping[str, Any], base: Settings | None = None) -> Settings:
    """The fields of `kind` from the keywords, and else from `base`."""
    require(base is None or isinstance(base, kind), f"expected a {kind.__name__}, not {base!r}")
    return kind(**given_for(kind, vars(base) if base else {}) | given_for(kind, keywords))


def changes(options: Any, before: Any = None) -> dict[str, Any]:
    """The fields that differ from those of `before`, or from the defaults."""
    before = before or type(options)()
    return {name: value for name, value in vars(options).items() if value != getattr(before, name)}


def parse_parameters(defaults: Any, parameters: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Checks the names against a dataclass. Text from the command line takes the type of the field's default."""
    parsed = {}
    for given, value in parameters.items():
        name = given.replace("-", "_")
        require_choice(f"a parameter of {owner}", name, list(vars(defaults)))
        parsed[name] = _parsed(value, getattr(defaults, name), name) if isinstance(value, str) else value
    return parsed


def with_parameters(defaults: Any, parameters: Mapping[str, Any], owner: str) -> Any:
    return replace(defaults, **parse_parameters(defaults, parameters, owner))


def parse_assignments(texts: Collection[str]) -> dict[str, str]:
    for text in texts:
        require("=" in text, f"{text!r} must have the form NAME=VALUE")
    return dict(text.split("=", 1) for text in texts)


def require_positive(settings: Any) -> None:
    """For methods whose numbers are all sizes, counts or weights."""
    for name, value in vars(settings).items():
        if not isinstance(value, bool):
            values = value if isinstance(value, tuple | list) else [value]
            require(values and all(0 < each < 1e9 for each in values), f"{name} must be positive, not {value}")


def _parsed(text: str, default: object, name: str) -> object:
    try:
        if isinstance(default, bool):
            return _TRUTH_VALUES[text.casefold()]
        if isinstance(default, tuple):
            return tuple(int(part) for part in text.replace("+", ",").split(","))
        if default is None:
            return float(text)
        return type(default)(text) if isinstance(default, int | float) else text
    except KeyError, ValueError:
        raise InputError(f"{name} cannot be {text!r}; its default is {default}") from None
