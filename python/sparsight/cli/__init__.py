"""The command line: argument parsing and printing, nothing else."""

import os
import sys

from sparsight.errors import InputError


def main() -> None:
    # These pools belong to the whole process, which is ours here. `--threads` is then the only bound.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[variable] = "1"
    from sparsight.cli.commands import app

    try:
        app(prog_name="sparsight")
    except (InputError, ImportError) as error:
        sys.exit(f"sparsight: {error}")
    except OSError as error:
        sys.exit(f"sparsight: {error.filename or 'the result cannot be written'}: {error.strerror or error}")
    except MemoryError:
        sys.exit("sparsight: out of memory; use a shorter --window or fewer --threads")
