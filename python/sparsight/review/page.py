"""Pages from templates, which escape all text. A page that is saved needs no other file."""

import base64
import io
from functools import cache
from typing import TYPE_CHECKING

import cv2

from sparsight.base.arrays import Array

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values).encode(errors="replace").decode()


def encode_jpeg(rgb: Array, quality: int = 85) -> bytes:
    options = [
        cv2.IMWRITE_JPEG_QUALITY,
        quality,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def inline_picture(rgb: Array) -> str:
    return _inline(encode_jpeg(rgb), "jpeg")


def inline_chart(figure: Figure) -> str:
    """As an image, so that nothing in it can act on the page."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return _inline(svg.getvalue(), "svg+xml")


def _inline(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("sparsight.review")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
