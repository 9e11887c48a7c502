"""The folder of a result. It is built out of sight and moved into place, with run.json last."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sparsight.base.errors import InputError, require
from sparsight.io.journal import JOURNAL, journal_files
from sparsight.io.replacing import RECORD as RECORD
from sparsight.io.replacing import STAGE, locked, replace_result, settle
from sparsight.io.tables import TableWriter

if TYPE_CHECKING:
    from sparsight.io.encoding import VideoWriter

FORMAT_VERSION = 1
CORRECTIONS = "corrections.json"
_PATIENCE_S = 10  # Of a recount, as a review may be writing its tables.


def read_record(folder: Path) -> dict[str, Any]:
    settle(folder)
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


@contextmanager
def claimed(path: Path, wait_s: float = 0) -> Iterator[None]:
    """For one writer. A folder that was made for it, and stays empty, goes again."""
    require(not path.exists() or path.is_dir(), f"{path} is a file; give a folder for the result")
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        with locked(path, wait_s):
            yield
    finally:
        if is_new:
            with suppress(OSError):
                path.rmdir()


class ResultFolder:
    """Until `finish`, an earlier result stays whole. Only files that an earlier run.json lists are ever replaced."""

    def __init__(self, path: Path, overwrite: bool, keep: Callable[[str], bool] | None = None) -> None:
        """With `keep` it is the same result, whose files that pass stay unless they are written again."""
        self.path, self._overwrite, self._is_same = path, overwrite, keep is not None
        self._keep, self._stage = keep or (lambda name: False), path / STAGE
        self._files: list[str] = []
        self._folders: set[str] = set()
        self._open, self._held = ExitStack(), ExitStack()

    def earlier_files(self) -> set[str]:
        """Those that this result would replace. It is refused if it may not."""
        settle(path := self.path)
        require(
            self._is_same or not (path / CORRECTIONS).exists(),
            f"{path} holds corrections from a review, which would not fit a new result; "
            f"choose another folder, or move {CORRECTIONS} out of this one",
        )
        if not (path / RECORD).exists():
            return set()
        require(self._overwrite, f"{path} already holds a result; choose another folder, or pass --overwrite")
        record = read_record(path)
        if self._is_same or "live" not in record:
            return {RECORD, *record["files"]}
        with locked(path / JOURNAL):  # A live run holds this one.
            return {RECORD, *record["files"], *journal_files(path)}

    def __enter__(self) -> Self:
        with ExitStack() as held:
            held.enter_context(claimed(self.path, _PATIENCE_S * self._is_same))
            self._replaced = self.earlier_files()
            shutil.rmtree(self._stage, ignore_errors=True)
            self._stage.mkdir()
            held.callback(shutil.rmtree, self._stage, ignore_errors=True)
            self._held = held.pop_all()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, OSError) and error.filename is None:
            error.filename = self.path  # A full disk is reported with no name.
        with (
            self._held,
            suppress(OSError) if error else nullcontext(),
        ):  # Closing would only fail in the same way again.
            self._open.close()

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

    def video(self, name: str, fps: float | None) -> VideoWriter:
        from sparsight.io.encoding import VideoWriter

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
        replace_result(
            self.path, sorted((self._replaced - kept) | (kept & set(self._files))), list(dict.fromkeys(self._files))
        )
