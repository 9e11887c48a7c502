"""No result is lost or mixed with another: by a failure, a second run, a resume or a spreadsheet."""

import contextlib
import csv
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from sparsight.io.results import ResultFolder, read_record
from sparsight.io.tables import TableWriter
from test_counting import SCENE
from test_frames import write_images
from test_long_runs import running, wait_for

LINE = ["64,0,64,95"]
OLD, NEW = ({"a.csv": age, "masks/b.png": age, f"{age}.txt": age} for age in ("old", "new"))


class Kill(BaseException):
    pass


def write_result(path, files):
    with ResultFolder(path, True) as folder:
        for name, text in files.items():
            folder.file(name).write_text(text)
        folder.finish({})


@pytest.mark.parametrize(("failure", "lasts"), [(PermissionError, False), (KeyboardInterrupt, False), (Kill, True)])
def test_one_whole_result_is_left_whichever_operation_fails(tmp_path, monkeypatch, failure, lasts):
    outcomes = []
    for failing in itertools.count():
        write_result(out := tmp_path / str(failing), OLD)
        calls = itertools.count()

        def faulty(real, calls=calls, failing=failing):
            def call(path, *arguments, **keywords):
                # After a kill nothing more happens, except that the system frees the lock.
                if "lock" not in str(path) and ((number := next(calls)) == failing or (lasts and number > failing)):
                    raise failure(13, "refused", str(path))
                return real(path, *arguments, **keywords)

            return call

        with monkeypatch.context() as patch:
            for name in ("replace", "unlink", "mkdir", "rmdir"):
                patch.setattr(os, name, faulty(getattr(os, name)))
            with contextlib.suppress(failure, sparsight.InputError):
                write_result(out, NEW)
        outcomes.append({name: (out / name).read_text() for name in read_record(out)["files"]})
        assert outcomes[-1] in (OLD, NEW)
        assert len(list(out.glob("*.txt"))) == 1
        write_result(out, NEW)
        if next(calls) <= failing:
            break
    assert (outcomes[0], outcomes[-1], len(outcomes) > 15) == (NEW if failure is PermissionError else OLD, NEW, True)


def test_a_file_that_is_held_open_loses_neither_result(tmp_path, monkeypatch):
    write_result(tmp_path, OLD)

    def replace(source, target, real=os.replace):
        if Path(source) == tmp_path / "masks/b.png":
            raise PermissionError(13, "in use", source)
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        with pytest.raises(sparsight.InputError, match=r"b\.png: in use"):
            write_result(tmp_path, NEW)
        assert {name: (tmp_path / name).read_text() for name in read_record(tmp_path)["files"]} == OLD
    assert {name: (tmp_path / name).read_text() for name in read_record(tmp_path)["files"]} == NEW


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    np.save(path := tmp_path_factory.mktemp("results") / "bär.npy", list(SCENE))
    return path


@pytest.fixture(scope="module")
def original(recording):
    return sparsight.detect_to_folder(recording, recording.with_name("out"), fps=25).path


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def test_a_second_run_into_one_folder_is_refused(cli, recording, tmp_path):
    messages = []

    def meanwhile(*_):
        messages[:] = messages or [cli("detect", recording, "-o", tmp_path, "--overwrite", fails=True)]

    assert sparsight.detect_to_folder(recording, tmp_path, progress=meanwhile).tracks == 3
    assert "another run" in messages[0]


def test_resume_knows_its_own_input_and_options(cli, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    write_images(frames, list(SCENE)[:20])
    for command in (["detect"], ["batch", "detect"]):
        command += [frames, "-o", tmp_path / command[0], "--resume"]
        cli(*command)
        cli(*command)
        assert "other input or options" in cli(*command, "--line", *LINE, fails=True)
        write_images(frames, list(SCENE)[30:31])
        assert "other input or options" in cli(*command, fails=True)


def resave(path, change, **dialect):
    header, *rows = csv.reader(path.read_text().splitlines())
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *change(rows)])


@pytest.mark.parametrize("query", [{}, {"min_area": 1, "clock": "2027-01-01"}])
def test_tables_that_a_spreadsheet_sorted_and_saved_give_the_same_count(out, query):
    expected = sparsight.count(out, lines=LINE, **query)
    for name in ("detections.csv", "frames.csv"):
        resave(out / name, lambda rows: sorted([cell.replace(".", ",") for cell in row] for row in rows), delimiter=";")
    for _ in range(2):
        assert sparsight.count(out, lines=LINE, **query).crossings == expected.crossings


def test_an_edit_to_a_filtered_table_counts_and_loses_no_hidden_row(out):
    sparsight.count(out, exclude=["0,70,127,95"])
    resave(out / "detections.csv", lambda rows: [row for row in rows if row[6] != "2"])
    assert [track.track for track in sparsight.count(out).tracks] == [1, 3]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("detections", lambda text: text.encode("cp1252"), "not UTF-8"),
        ("frames", lambda text: text.partition("\n")[0].encode(), "no rows"),
        ("frames", lambda text: text.replace(",0.04,", ",inf,").encode(), "line 3: time_s is 'inf'"),
        ("frames", lambda text: (text + text.splitlines()[1]).encode(), "each frame once"),
        ("frames", lambda text: "\n".join(text.splitlines()[:9]).encode(), "does not list"),
    ],
)
def test_a_table_that_cannot_be_used_is_named_with_the_cause(out, name, change, message):
    (out / f"{name}.csv").write_bytes(change((out / f"{name}.csv").read_text()))
    with pytest.raises(sparsight.InputError, match=message):
        sparsight.count(out)


@given(st.text('=+-@\uff1d;,\t\r\n" a1', max_size=8))
def test_no_text_becomes_a_formula_under_any_separator(text):
    TableWriter(file := io.StringIO(), None).write([1, text, 2])
    for separator in ",;\t":
        [cells] = csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator)
        assert not any(cell.strip().startswith(tuple("=+-@\uff1d")) for cell in cells)


@pytest.mark.parametrize("name", ["basis", "variance", "gain"])
def test_a_saved_background_of_nans_is_refused(tmp_path, name):
    sparsight.fit_background(list(SCENE)[:10]).save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as stored:
        np.savez(tmp_path / "b.npz", **dict(stored) | {name: stored[name] * np.nan})
    with pytest.raises(sparsight.InputError, match="damaged"):
        sparsight.BackgroundModel.load(tmp_path / "b.npz")


def workers_of(parent):
    found = subprocess.run(["pgrep", "-P", str(parent.pid), "-f", "spawn_main"], capture_output=True, check=False)
    return list(map(int, found.stdout.split()))


def is_running(pid):
    return Path(f"/proc/{pid}/stat").exists() and ") Z" not in Path(f"/proc/{pid}/stat").read_text()


@pytest.mark.parametrize("victim", ["worker", "batch"])
def test_a_batch_outlives_a_worker_and_no_worker_outlives_it(recording, tmp_path, victim):
    command = "batch", "detect", recording, "-o", tmp_path, "--workers", 1, "--part", 100
    with running(sys.executable, "-m", "sparsight", *command) as batch:
        wait_for(lambda: list(tmp_path.glob("*/.sparsight-parts/*/.sparsight-unfinished")))
        [worker] = workers_of(batch)
        os.kill(worker if victim == "worker" else batch.pid, signal.SIGKILL)
        assert (batch.wait(60) == 0) == (victim == "worker")
        wait_for(lambda: not is_running(worker))
    assert victim == "batch" or sparsight.FolderResult(tmp_path / "bär").tracks == 3


def test_a_cluster_with_no_workers_is_named(recording, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("sparsight.runs.pools._WAIT_FOR_WORKERS_S", 0.3)
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, pytest.raises(sparsight.InputError, match="no workers"):
        sparsight.batch("detect", [recording], tmp_path, scheduler=cluster.scheduler_address)


FORKS = """
import os, threading, numpy as np, sparsight
from sparsight.motion.phase import phase_correlate
x = np.random.default_rng(0).random((64, 64, 5), np.float32)
def work():
    phase_correlate(x[..., 0], x[..., 1]), sparsight.tensor_rpca(x, max_iterations=1, threads=1)
def busy():
    while True:
        work()
work()
threading.Thread(target=busy, daemon=True).start()
for _ in range(60):
    if not (child := os.fork()):
        work(), os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
os._exit(0)
"""


def test_a_child_works_whatever_other_threads_did_at_the_fork():
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", FORKS], env=environment, timeout=60, check=True)
