"""A finished result's rows and query, read back from its folder."""

from collections.abc import Mapping
from typing import Any

from sparsight.base.errors import require

ROW_TABLES = {"detect": "detections.csv", "segment": "objects.csv"}


def require_tracks(record: Mapping[str, Any], result: object) -> None:
    require("to_scene" in record, f"{result} holds no tracks; run detect, or segment with --objects")
