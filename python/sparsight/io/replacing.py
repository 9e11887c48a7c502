"""One writer at a time in a folder, and the change from one result to the next there.

A new result is first whole in a hidden folder, with a list of its moves. Each move is a rename, and so can be undone.
Whoever next finds that list carries it out. So a kill or a failure at any step leaves one whole result.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sparsight.base.errors import InputError

RECORD = "run.json"
STAGE, _READY, _LOCK = ".sparsight-unfinished", ".sparsight-ready", ".sparsight-lock"
_MOVES, _OLD = ".moves.json", ".old"


@contextmanager
def locked(folder: Path, wait_s: float = 0) -> Iterator[None]:
    """The system lets go of it when the process dies. A thread may take its own lock again."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder.resolve() / _LOCK, is_singleton=True)
    try:
        lock.acquire(wait_s)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it, or choose another folder") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows removes it on release.
                Path(lock.lock_file).unlink()
        lock.release()


def replace_result(folder: Path, gone: Sequence[str], new: Sequence[str]) -> None:
    """With what is in its stage. run.json leaves first and comes last."""
    order = [RECORD, *(name for name in gone if name != RECORD)], [*(name for name in new if name != RECORD), RECORD]
    (folder / STAGE / _MOVES).write_text(json.dumps(order))
    shutil.rmtree(folder / _READY, ignore_errors=True)
    (folder / STAGE).replace(folder / _READY)
    try:
        _carry_out(folder)
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. The new result is safe, and takes its place once that file is free: "
            "close it, and give the same command with --resume"
        ) from None


def settle(folder: Path) -> None:
    """Finishes a change that was cut short, or else leaves the old result whole."""
    if (folder / _READY).exists():
        with locked(folder, wait_s=60), suppress(OSError):
            _carry_out(folder)


def _is_waiting(folder: Path) -> bool:
    return (folder / _READY / _MOVES).exists()


def _carry_out(folder: Path) -> None:
    ready = folder / _READY
    if _is_waiting(folder):
        gone, new = (
            [name for name in names if _is_inside(name)] for names in json.loads((ready / _MOVES).read_bytes())
        )
        coming = set(new)
        try:
            for name in gone:
                if name not in coming or os.path.lexists(f"{ready}/{name}"):
                    _move(folder, ready / _OLD, name)
            for name in new:
                _move(ready, folder, name)
        except OSError:
            for name in reversed(new):
                if not os.path.lexists(f"{ready}/{name}"):
                    _move(folder, ready, name)
            for name in reversed(gone):
                _move(ready / _OLD, folder, name)
            raise
        (ready / _MOVES).unlink()
    shutil.rmtree(ready, ignore_errors=True)


def _is_inside(name: str) -> bool:
    """A record that someone else made must not reach out of its folder."""
    return re.fullmatch(r"(\w+/)?\w[^/\\:]*", name) is not None


def _move(source: Path, target: Path, name: str) -> None:
    if os.path.lexists(path := f"{source}/{name}"):
        os.makedirs(os.path.dirname(f"{target}/{name}"), exist_ok=True)  # noqa: PTH103, PTH120
        os.replace(path, f"{target}/{name}")  # noqa: PTH105
