import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if "SPARSIGHT_DATA" not in os.environ:
        pytest.skip("needs the labelled footage; set SPARSIGHT_DATA to its folder")
    return Path(os.environ["SPARSIGHT_DATA"])


@pytest.fixture(scope="session")
def cli():
    """Runs the command. With `fails`, it must end in one message, which is returned."""

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "sparsight", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    return run
