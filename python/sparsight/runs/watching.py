"""A job on a live source: its events as they happen."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2

from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.base.options import changes
from sparsight.counting.alerts import Alerts, Event
from sparsight.counting.query import Query
from sparsight.io.streams import Notice, open_stream
from sparsight.runs.answering import recount
from sparsight.runs.keeping import Keeper, Origin
from sparsight.runs.live import LiveRun
from sparsight.runs.outputs import Extras, WatchOutputs
from sparsight.runs.plan import Plan

_MOST_AT_THE_END = 1_000_000  # Frames. The tables of a longer run would hold up its end, and wait for `count`.


@dataclass(frozen=True)
class WatchOrder:
    plan: Plan[Any]
    header: tuple[str, ...]  # Of its rows.
    query: Query
    outputs: WatchOutputs


class Watch:
    def __init__(self, order: WatchOrder, source: str, output: Path | None) -> None:
        idle = sorted(changes(order.outputs).keys() - {"fps"}) + ["interval"] * bool(order.query.interval)
        require(output or not idle, f"{', '.join(idle)} would do nothing without a folder for the result; add -o")
        self._order, self._output, self._stream = order, output, open_stream(source, order.outputs.fps)
        self._keeper = output and Keeper(output, order.plan, order.header, order.outputs, self._stream)
        self._origin = self._keeper.origin if self._keeper else Origin()
        self._run, self._query = LiveRun(order.plan, self._origin.tracks), order.query
        self._alerts: Alerts | None = None
        self._first: Frame | None = None
        self._frames = 0

    def events(self, is_stopped: Callable[[], bool]) -> Iterator[Event]:
        """If the source fails, the open tracks are ended and the result is finished, and then its error is raised."""

        def glance() -> bool:
            if self._keeper:
                self._keeper.save_if_due()
            return is_stopped()

        with ExitStack() as ending:
            if self._keeper:
                ending.callback(self._write_tables)
                ending.callback(self._keeper.close)
            try:
                for item in self._stream.read(self._order.plan.is_grey, glance):
                    yield from self._notice(item) if isinstance(item, Notice) else self._frame(item)
            except Exception:
                yield from self._end_tracks()
                raise
            yield from self._end_tracks()
        totals = {"tracks": self._alerts.announced, "counts": dict(self._alerts.counts)} if self._alerts else {}
        yield {"event": "stopped", "frames": self._frames, "skipped": self._stream.skipped} | totals

    def _notice(self, notice: Notice) -> Iterator[Event]:
        if notice.event == "disconnected":
            yield from self._end_tracks()
        yield {"event": notice.event, **notice.details, "clock": _now()}

    def _end_tracks(self) -> Iterator[Event]:
        self._run.start_afresh()
        if self._keeper:
            self._keeper.interrupt()
        return self._alerts.end_all_but(set()) if self._alerts else iter(())

    def _frame(self, frame: Frame) -> Iterator[Event]:
        time_s = None if frame.time_s is None else frame.time_s + self._origin.time_s
        frame = replace(frame, index=frame.index + self._origin.frame, time_s=time_s)
        self._first = self._first or frame.blank()
        self._alerts = self._alerts or self._begin(frame)
        if (size := self._first.pixels.shape[1::-1]) != frame.pixels.shape[1::-1]:
            # The camera has been set anew. Lines and results keep their coordinates.
            frame = replace(frame, pixels=cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA), missing=None)
        present, self._frames = self._run.push(frame), self._frames + 1
        events = list(self._alerts.push(present))
        yield from events
        if self._keeper:
            self._keeper.add(present, is_busy=bool(events))

    def _begin(self, frame: Frame) -> Alerts:
        if self._stream.is_camera and not self._query.clock:
            self._query = replace(self._query, clock=self._origin.clock or _now())
        alerts = Alerts(self._query, frame.pixels.shape, frame.time_s is not None)
        if self._keeper:
            self._keeper.begin(frame, self._query)
        return alerts

    def _write_tables(self) -> None:
        if self._output and 0 < self._frames <= _MOST_AT_THE_END - self._origin.frame:
            recount(self._output, self._query, Extras())


def _now() -> str:
    return datetime.now().astimezone().isoformat(" ", "milliseconds")
