"""The command line: argument parsing and printing, nothing else."""

import _thread
import gc
import logging
import os
import sys
import threading

from sparsight.base.errors import InputError, describe_error


def _interrupt_again(ignored: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that falls in a finalizer, as one often does after large arrays are freed."""
    if issubclass(ignored.exc_type, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(ignored)


def main() -> None:
    # These pools belong to the whole process, which is ours here. `--threads` is then the only bound.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[variable] = "1"
    os.environ["OPENCV_LOG_LEVEL"] = "OFF"  # What goes wrong is said once, by us.
    sys.unraisablehook = _interrupt_again
    gc.set_threshold(50_000)  # The jobs make many small objects and next to no cycles.
    logging.getLogger("tifffile").disabled = True
    from sparsight.cli.commands import app

    try:
        app(prog_name="sparsight", windows_expand_args=False)  # Globs are ours to put in order.
    except (InputError, ImportError, OSError, MemoryError) as error:
        sys.exit(f"sparsight: {describe_error(error)}")
