"""The folder of a result. It is built out of sight and moved into place, with run.json last."""

import json
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sparsight.base.errors import InputError, require
from sparsight.io.journal import journal_files
from sparsight.io.tables import TableWriter

if TYPE_CHECKING:
    from sparsight.io.video import VideoWriter

FORMAT_VERSION = 1
RECORD, CORRECTIONS = "run.json", "corrections.json"
_STAGE = ".sparsight-unfinished"


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    require(path.is_file(), f"{folder} holds no finished result: {RECORD} is missing")
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int) or "files" not in record:
        raise InputError(f"{path} was not written by Sparsight, or is damaged")
    require(record["format"] <= FORMAT_VERSION, f"{path} was written by a later Sparsight; upgrade to read it")
    return record


class ResultFolder:
    """Until `finish`, an earlier result stays whole. Only files that an earlier run.json lists are ever replaced."""

    def __init__(self, path: Path, overwrite: bool, keep: Callable[[str], bool] | None = None) -> None:
        """With `keep` it is the same result, whose files that pass stay unless they are written again."""
        self.path, self._keep = path, keep or (lambda name: False)
        require(
            keep or not (path / CORRECTIONS).exists(),
            f"{path} holds corrections from a review, which would not fit a new result; "
            f"choose another folder, or move {CORRECTIONS} out of this one",
        )
        require(not path.exists() or path.is_dir(), f"{path} is a file; give a folder for the result")
        self._replaced: set[str] = set()
        if (path / RECORD).exists():
            require(overwrite, f"{path} already holds a result; choose another folder, or pass --overwrite")
            record = read_record(path)
            self._replaced = {RECORD, *record["files"], *(journal_files(path) if "live" in record and not keep else ())}
        self._stage = path / _STAGE
        self._files: list[str] = []
        self._folders: set[str] = set()
        self._open = ExitStack()

    def __enter__(self) -> Self:
        self._made_folder = not self.path.exists()
        shutil.rmtree(self._stage, ignore_errors=True)
        self._stage.mkdir(parents=True)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, OSError) and error.filename is None:
            error.filename = self.path  # A full disk is reported with no name.
        try:
            with suppress(OSError) if error else nullcontext():  # Closing would only fail in the same way again.
                self._open.close()
        finally:
            shutil.rmtree(self._stage)
            if self._made_folder and not any(self.path.iterdir()):
                self.path.rmdir()

    def file(self, name: str) -> Path:
        """Where to write the file that will be `name` in the result."""
        # In plain strings where it can be, as this runs for every mask.
        final, folder = f"{self.path}/{name}", name.rpartition("/")[0]
        is_free = name in self._replaced or not os.access(final, os.F_OK)
        require(is_free, f"{final} is in the way; move it, or choose another folder")
        self._files.append(name)
        if folder not in self._folders:
            (self._stage / folder).mkdir(exist_ok=True)
            self._folders.add(folder)
        return self._stage / name

    def table(self, name: str, header: Sequence[str]) -> TableWriter:
        file = self.file(name).open("w", encoding="utf-8", errors="replace", newline="")
        return TableWriter(self._open.enter_context(file), header)

    def video(self, name: str, fps: float | None) -> "VideoWriter":
        from sparsight.io.video import VideoWriter

        writer = VideoWriter(self.file(name), fps)
        self._open.callback(writer.close)
        return writer

    def close_files(self) -> None:
        self._open.close()

    def current(self, name: str) -> Path:
        """The file as this run has written it, or else as the earlier result has it."""
        return (self._stage if (self._stage / name).exists() else self.path) / name

    def holds(self, name: str) -> bool:
        return (self._stage / name).exists() or (name in self._replaced and self._keep(name))

    def files(self) -> set[str]:
        """All that the result will have, so far."""
        return {*filter(self._keep, self._replaced - {RECORD}), *self._files}

    def finish(self, record: Mapping[str, Any]) -> None:
        self._open.close()
        kept = set(filter(self._keep, self._replaced - {RECORD}))
        whole = {**record, "format": FORMAT_VERSION, "files": sorted(self.files())}
        self.file(RECORD).write_text(json.dumps(whole, indent=2) + "\n")
        inside = self.path.resolve()
        for name in sorted(self._replaced - kept - ({RECORD} if kept else set()), key=lambda name: name != RECORD):
            if (self.path / name).parent.resolve().is_relative_to(inside):
                (self.path / name).unlink(missing_ok=True)
        for folder in self._folders:
            (self.path / folder).mkdir(exist_ok=True)
        for name in self._files:
            os.replace(f"{self._stage}/{name}", f"{self.path}/{name}")  # noqa: PTH105
