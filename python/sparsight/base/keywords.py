"""Spells out a function's `**keywords` for `help` and tab completion. Type checkers read its TypedDict instead."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import wraps
from typing import Any, NamedTuple


class Keyword(NamedTuple):
    name: str
    annotation: Any
    default: Any
    meaning: str


def keywords_of(*kinds: Any) -> list[Keyword]:
    """From classes of options. Where two give a name different defaults, it shows None."""
    found: dict[str, Keyword] = {}
    for each in (each for kind in kinds for each in fields(kind)):
        keyword = Keyword(each.name, each.type, each.default, each.metadata["about"].meaning)
        if found.setdefault(each.name, keyword).default != each.default:
            found[each.name] = keyword._replace(default=None, meaning="As for the job.")
    return list(found.values())


def describe(owner: Any, keywords: Iterable[Keyword]) -> None:
    """Adds the keywords' meanings to a docstring."""
    lines = (
        textwrap.fill(f"{each.name}: {each.meaning}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for each in keywords
    )
    owner.__doc__ = "\n".join([inspect.cleandoc(owner.__doc__ or ""), "", "Keyword Args:", *lines])


def shows[**Parameters, Result](
    keywords: list[Keyword], also: Iterable[str] = ()
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """The function then shows these keywords, and refuses any that is neither among them nor named in `also`."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        signature = inspect.signature(function)
        named = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
        for name, annotation, default, _ in keywords:
            kind = inspect.Parameter.KEYWORD_ONLY
            named[name] = inspect.Parameter(name, kind, default=default, annotation=annotation)

        @wraps(function)
        def checked(*arguments: Parameters.args, **given: Parameters.kwargs) -> Result:
            for name in given.keys() - named.keys() - set(also):
                raise TypeError(f"unknown option {name!r}; the options are {', '.join(each.name for each in keywords)}")
            return function(*arguments, **given)

        vars(checked)["__signature__"] = signature.replace(parameters=list(named.values()))
        describe(checked, keywords)
        return checked

    return decorate
