"""Serves a review, and keeps the result's files in step with its corrections."""

import secrets
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from logging import ERROR, getLogger
from pathlib import Path

from waitress.server import create_server

from sparsight.base.errors import InputError, describe_error, require
from sparsight.counting.answers import answers_of
from sparsight.counting.corrections import digest
from sparsight.io.frames import open_frames
from sparsight.io.results import ResultFolder, read_record
from sparsight.io.source import FrameSource
from sparsight.review.desk import Desk
from sparsight.review.footage import Footage
from sparsight.review.server import make_app
from sparsight.runs.answering import GATE_TABLES, write_pictures, write_tables
from sparsight.runs.outputs import Extras
from sparsight.runs.reopening import brought_up_to_date, footage_of, stand_in

_PAUSE_S = 0.5  # After the last edit, before the tables are written.


class Scribe:
    """The tables follow in each pause of the work. The pictures and the report are slower, and wait for its end."""

    def __init__(self, desk: Desk, footage: FrameSource | None) -> None:
        self._desk, self._footage = desk, footage
        self._timer: threading.Timer | None = None
        self._is_behind = False

    def note_change(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._is_behind = threading.Timer(_PAUSE_S, self._write_tables), True
        self._timer.start()

    def catch_up(self) -> None:
        if self._timer:
            self._timer.cancel()
        with self._desk.held() as desk:
            if self._is_behind or desk.record.get("corrections") != digest(desk.edits):
                self._write(pictures=True)

    def report(self) -> bytes:
        with self._desk.held() as desk:
            self._write(pictures=True, report=True)
            return (desk.result / "report.html").read_bytes()

    def _write_tables(self) -> None:
        try:
            with self._desk.held():
                self._write(pictures=False)
        except (InputError, OSError) as error:  # As when a spreadsheet holds one open. The edits are safe.
            print(f"sparsight: warning: the tables are not up to date: {describe_error(error)}", file=sys.stderr)

    def _write(self, pictures: bool, report: bool = False) -> None:
        desk, files = self._desk, self._desk.record["files"]
        answers = answers_of(desk.census, desk.edits)
        has_other_events = [each[:3] for each in answers.events] != [each[:3] for each in answers.automatic.events]
        extras = Extras(
            report=report or "report.html" in files,
            mot="mot.txt" in files,
            clips=pictures and has_other_events and any(name.startswith("clips/") for name in files),
        )
        renewed = GATE_TABLES + ("clips/",) * (extras.clips and self._footage is not None)
        with ResultFolder(desk.result, True, lambda name: not name.startswith(renewed)) as folder:
            record = desk.record | write_tables(folder, answers, desk.census.query) | {"corrections": "in part"}
            if pictures:
                record |= write_pictures(folder, record, desk.census, desk.edits, answers, extras, self._footage)
            folder.finish(record)
        desk.record, self._is_behind = read_record(desk.result), not pictures
        desk.note_own_writing()


def serve_review(
    result: Path, moved_to: Sequence[str], port: int, announce: Callable[[str, list[str]], object]
) -> None:
    """Until Ctrl-C or SIGTERM. `announce` gets the address and any warnings."""
    brought_up_to_date(result)
    desk, token = Desk(result), secrets.token_urlsafe(24)
    source = open_frames(list(moved_to), **desk.record["reading"]) if moved_to else footage_of(result, desk.record)
    if source:
        shape = next(iter(source)).pixels.shape[:2]
        require(
            shape == desk.census.seen.shape, f"{source.name} is not this result's footage: its frames are another size"
        )
    missing = f"the footage is not at {desk.record['input']}, so the scene stands in for it; give --footage"
    scribe = Scribe(desk, source)
    scribe.catch_up()
    desk.on_change = scribe.note_change
    getLogger("waitress").setLevel(ERROR)
    app = make_app(
        desk, Footage(source or stand_in(result, desk.record), desk.record["job"] == "detect"), token, scribe.report
    )
    server = create_server(app, host="127.0.0.1", port=port, threads=6)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{server.effective_port}/{token}/", [] if source else [missing])  # type: ignore[union-attr]
        server.run()
    server.close()
    scribe.catch_up()
