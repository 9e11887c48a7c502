"""Prints api.md from the docstrings: python docs/make_api.py > docs/api.md"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import sparsight

_HEAD = """# API reference

`docs/make_api.py` makes this page from the docstrings. `help()` also shows the types, and
[the Python API](python.md) how the parts fit together.
"""
_Parameter = inspect.Parameter


def call_of(name: str, function: Any, leave_out: set[str]) -> str:
    own = [each for each in inspect.signature(function).parameters.values() if each.name not in {"self", *leave_out}]
    plain = inspect.Signature([each.replace(annotation=_Parameter.empty) for each in own])
    return f"{name}{str(plain)[:-1]}{', ...' * bool(leave_out)})"


def sections(function: Any) -> dict[str, str]:
    summary, *rest = re.split(r"^([A-Z][\w ]+):\n", inspect.cleandoc(function.__doc__ or ""), flags=re.MULTILINE)
    return {"": summary} | {title: textwrap.dedent(body) for title, body in zip(rest[::2], rest[1::2], strict=True)}


def entries(body: str) -> list[tuple[str, str]]:
    found = re.findall(r"^(\S+): (.*(?:\n +.*)*)", body, re.MULTILINE)
    return [(name, " ".join(text.split())) for name, text in found]


def described(name: str, item: Any, known: dict[tuple[str, str], str]) -> Iterator[str]:
    """A keyword that many functions share is `known`, and is described with the first."""
    parts = sections(item)
    keywords = entries(parts.get("Keyword Args", ""))
    repeated = {each: known[each] for each in keywords if known.setdefault(each, name) != name}
    if callable(item) and "Attributes" not in parts and not (inspect.isclass(item) and issubclass(item, Exception)):
        yield textwrap.indent(textwrap.fill(call_of(name, item, {key for key, _ in repeated}), 116), "    ")
    for title, body in parts.items():
        if title == "Example":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in ("", "Returns", "Yields"):
            yield f"{title}: " * bool(title) + body.strip()
        elif rows := [
            f"| `{key}` | {text.replace('|', '&#124;')} |" for key, text in entries(body) if (key, text) not in repeated
        ]:
            yield "\n".join([f"| {title} | |", "|---|---|", *rows])
    for first in dict.fromkeys(repeated.values()):
        names = ", ".join(f"`{key}`" for (key, _), where in repeated.items() if where == first)
        yield f"As for [`{first}`](#{first.lower()}): {names}."


def page() -> Iterator[str]:
    items = {name: getattr(sparsight, name) for name in sparsight.__all__ if not name.startswith("_")}
    known: dict[tuple[str, str], str] = {}
    yield _HEAD.strip()
    for name in sorted(items, key=lambda name: (name not in ("detect", "segment"), inspect.isclass(items[name]), name)):
        yield f"## {name}"
        yield from described(name, items[name], known)
        for key, method in inspect.getmembers(items[name], inspect.isfunction) if inspect.isclass(items[name]) else ():
            if not key.startswith("_") and method.__doc__ and method.__module__.startswith("sparsight"):
                yield from described(f"{name}.{key}", method, known)


if __name__ == "__main__":
    print(*page(), sep="\n\n")
