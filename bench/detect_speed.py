"""Times whole `sparsight detect` processes beside the plain NumPy pipeline, on the paper's first sequence."""

import harness

# isort: split
import os
import sys

if __name__ == "__main__":
    os.environ["PYTHONPATH"] = harness.TESTS
    frames = harness.data_folder() / "infrared/hui/hui06_0000/frames"
    commands = {"NumPy reference": [sys.executable, "-m", "reference.lstt_pipeline", frames]}
    for preset in ("paper", "default"):
        for threads in (1, 2):
            ours = [sys.executable, "-m", "sparsight", "detect", frames, "--preset", preset, "--threads", threads, "-o"]
            commands[f"{preset}, {threads} thread{'s' * (threads > 1)}"] = ours
    harness.print_machine()
    harness.compare_processes(commands, len(list(frames.iterdir())), rounds=2)
