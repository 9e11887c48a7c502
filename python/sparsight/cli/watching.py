"""Prints a live run's events, and publishes them, until it ends or is told to."""

import json
import os
import signal
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sparsight.api import watch
from sparsight.cli.printing import print_warnings
from sparsight.io.broker import Broker


def print_events(job: str, source: str, output: Path | None, mqtt: str | None, keywords: dict[str, Any]) -> None:
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C does not wait.

    events = watch(job, source, output, stop=stop, **keywords)
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, ask_to_stop)
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Broker(mqtt, lambda warning: print_warnings([warning])))) if mqtt else None
        for event in events:
            line = json.dumps(event)
            try:
                print(line, flush=True)
            except BrokenPipeError:  # Its reader has gone, as `head` does.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                stop.set()
            if broker:
                broker.publish(line, must_arrive=event["event"] != "update")
