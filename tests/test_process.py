"""The core as a guest in a process: instruction levels, signals, threads, forks and memory."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import sparsight
from sparsight._native import LEVEL_VARIABLE, supported_levels
from sparsight.base.store import Store


def run_python(*arguments, level=""):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | {LEVEL_VARIABLE: level}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("level", supported_levels())
def test_each_level_is_the_build_it_names(level):
    assert f"instructions: {level})" in run_python("-m", "sparsight", "--version", level=level).stdout


@pytest.mark.parametrize("level", supported_levels()[:-1])
@pytest.mark.slow
def test_the_numerical_tests_pass_at_the_slower_levels(level):
    tests = [
        Path(__file__).with_name(f"test_{name}.py")
        for name in ("tensor", "rpca", "image_kernels", "tree", "superpixels", "registration")
    ]
    done = run_python("-m", "pytest", "-q", "-x", *tests, level=level)
    assert done.returncode == 0, done.stdout


def test_an_unknown_level_is_refused():
    done = run_python("-m", "sparsight", "--version", level="avx9")
    assert done.returncode != 0
    assert LEVEL_VARIABLE in done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "tensor_rpca(noise(300, 300, 20), tolerance=0, max_iterations=10**9, threads=2)",
        "matrix_rpca(noise(1500, 1500), tolerance=0, max_iterations=10**9, threads=1)",
    ],
)
def test_ctrl_c_ends_a_solve_that_would_never_end(call):
    code = f"from numpy.random import randn as noise; from sparsight import *; print(flush=True); {call}"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            errors = child.communicate(timeout=30)[1]
        finally:
            child.kill()
    assert b"solve_rpca" in errors
    assert b"KeyboardInterrupt" in errors


def test_dropping_what_a_store_holds_runs_no_code_that_could_swallow_ctrl_c():
    store, calls = Store(1000), []
    held = [store.keep("item", 300), store.stack((10, 10))]
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    held.clear()
    sys.setprofile(None)
    assert calls == []
    item = object()
    assert store.keep(item, 300)() is item  # In memory, so the room has come back.
    assert isinstance(store.stack((10, 10)), np.ndarray)


def test_the_command_line_ends_on_a_ctrl_c_that_falls_in_a_finalizer():
    code = """
import signal, time, weakref, sparsight.cli, sparsight.cli.commands
def job(**_):
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    for _ in range(2000):
        time.sleep(0.01)
sparsight.cli.commands.app = job
sparsight.cli.main()
"""
    assert run_python("-c", code).returncode == -signal.SIGINT


def test_python_runs_while_the_solver_does():
    x = np.random.default_rng(0).normal(size=(200, 200, 10))
    solver = threading.Thread(target=sparsight.tensor_rpca, args=[x], kwargs={"tolerance": 0, "max_iterations": 60})
    solver.start()
    turns = 0
    while solver.is_alive():
        solver.join(0.001)
        turns += 1
    assert turns > 10


@pytest.mark.parametrize("rows", [40_000, pytest.param(500_000, marks=pytest.mark.slow)])
def test_a_tall_matrix_needs_a_small_multiple_of_its_memory(rows):
    code = f"""
import numpy as np, resource, sys
from sparsight import matrix_rpca
x = np.random.default_rng(0).random(({rows}, 375), np.float32)
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
before = peak()
matrix_rpca(x, max_iterations=3)
print((peak() - before) / x.nbytes)
"""
    assert float(run_python("-c", code).stdout) < 4.7
