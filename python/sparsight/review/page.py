"""One HTML file that needs nothing else. Text is escaped unless it is wrapped in `Markup`."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import cv2

from sparsight.base.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 78rem; padding: 0 1rem; color: #1c2128 }
h1, h2, h3, figcaption, li { overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #ccd; margin-top: 2.2rem }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #e4e6ea }
th:first-child, td:first-child { text-align: left }
.row { display: flex; flex-wrap: wrap; gap: .5rem; margin: .6rem 0 }
figure { margin: 0; width: 15rem; font-size: 13px }
img { max-width: 100%; display: block }
summary { cursor: pointer; font-weight: 600; padding: .3rem 0 }
"""


class Markup(str):
    """HTML that is already safe."""


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """An attribute's trailing underscore is dropped, as in class_."""
    opening = " ".join([name, *(f'{key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())])
    inside = "".join(child if isinstance(child, Markup) else html.escape(str(child)) for child in children)
    return Markup(f"<{opening}>" if name in ("img", "meta") else f"<{opening}>{inside}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", name, scope="col") for name in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), class_="table")


def encode_jpeg(rgb: Array) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, 85, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def picture(jpeg: bytes, *caption: object) -> Markup:
    return tag("figure", image(jpeg, "jpeg", str(caption[0])), tag("figcaption", *caption))


def chart(figure: "Figure", description: str) -> Markup:
    # As an image, so that nothing in it can act on the page.
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return image(svg.getvalue(), "svg+xml", description)


def document(title: str, *body: object) -> bytes:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("style", Markup(_STYLE)),
    )
    page = tag("html", head, tag("body", tag("h1", title), *body), lang="en")
    return f"<!doctype html>\n{page}\n".encode(errors="replace")


def image(data: bytes, kind: str, description: str) -> Markup:
    return tag("img", src=f"data:image/{kind};base64,{base64.b64encode(data).decode()}", alt=description)
