"""Real processes under real faults: signals, failing writes, missing permissions and a memory cap."""

import errno
import io
import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import textsmm
from textsmm.smm.running.checkpoint import Checkpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit and setpriv")


def start(*arguments, under=(), **streams):
    command = [*under, sys.executable, "-m", "textsmm", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **streams}
    # A test run in the background would pass on that it ignores Ctrl-C.
    listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    return subprocess.Popen(list(map(str, command)), preexec_fn=listen, **options)


def finish(process):
    """The exit status and what went to stderr, which is never a traceback."""
    try:
        _, err = process.communicate(timeout=300)
    finally:
        process.kill()
    assert "Traceback" not in err, err
    return process.returncode, err


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def job(request, corpus, model, tmp_path):
    """A command's arguments, and its output, which holds an earlier result."""
    output = tmp_path / request.param
    shutil.copy(model, output)
    arguments = ["fit", corpus, "-k", 30] if request.param == "fit" else ["embed", model, corpus]
    return [*arguments, "-o", output], output


# Writes fail past a size, as they do on a full disk: for `fit`, while counting and while saving.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "room"),
    [("fit", 600), ("fit", 7000), ("embed.npy", 600), ("embed.csv", 600), ("embed.parquet", 600)],
    indirect=["job"],
)
def test_a_full_disk_keeps_the_earlier_result(job, room, model):
    arguments, output = job
    status, err = finish(start(*arguments, under=["prlimit", f"--fsize={room}"]))
    assert status == 1
    assert err.endswith(f"{output}: File too large\n")
    assert (names(output.parent), output.read_bytes()) == ([output.name], model.read_bytes())


@pytest.mark.parametrize("job", ["fit", "embed.npy"], indirect=True)
def test_a_read_only_folder_is_refused_before_the_work(job, model):
    arguments, output = job
    # Root obeys permissions only without this capability.
    obedient = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )
    output.parent.chmod(0o555)
    try:
        result = finish(start(*arguments, under=obedient))
    finally:
        output.parent.chmod(0o755)
    assert result == (1, f"textsmm: error: cannot write {output}: Permission denied\n")
    assert output.read_bytes() == model.read_bytes()


@pytest.mark.slow
def test_what_cannot_fit_under_a_memory_cap_is_refused_with_its_size(write_corpus, model, tmp_path):
    capped = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "prlimit", "--as=3000000000"]
    corpus = write_corpus(tmp_path / "wide.csv", 6000, 10_000)
    status, err = finish(start("fit", corpus, "-o", tmp_path / "m.smm", "-k", 15_000, under=capped))
    assert status == 1
    assert "GB of memory" in err.splitlines()[-1]

    header, claimant = io.BytesIO(), shutil.copy(model, tmp_path / "claimant.smm")
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 2)}
    )
    with zipfile.ZipFile(claimant, "a") as archive:
        archive.writestr("estimator/more.npy", header.getvalue())
    status, err = finish(start("embed", claimant, corpus, "-o", tmp_path / "v.npy", under=capped))
    assert status == 1
    assert "needs 8.0 GB" in err
    assert names(tmp_path) == ["claimant.smm", "wide.csv"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model.smm", "vectors.csv"])
def test_a_signal_at_any_moment_leaves_the_earlier_result_or_the_new_one(write_corpus, model, tmp_path, name):
    corpus, output = write_corpus(tmp_path / "corpus.csv", 3000, 300), tmp_path / "out" / name
    arguments = ["fit", corpus, "-k", 20] if name == "model.smm" else ["embed", model, corpus]
    began = time.monotonic()
    assert finish(start(*arguments, "-o", output))[0] == 0
    usual, new, dice = time.monotonic() - began, output.read_bytes(), random.Random(0)
    stopped, earlier = 0, model.read_bytes()
    for number in [signal.SIGINT, signal.SIGTERM] * 2 + [signal.SIGKILL] * 3:
        output.write_bytes(earlier)
        process = start(*arguments, "-o", output)
        time.sleep(usual * dice.uniform(0.2, 1))
        process.send_signal(number)
        status, _ = finish(process)
        assert status in (0, 128 + number, -number)
        assert output.read_bytes() in ((earlier, new) if status else (new,))
        assert number == signal.SIGKILL or not list(output.parent.glob(".draft*"))
        stopped += bool(status)
    assert stopped
    assert finish(start(*arguments, "-o", output))[0] == 0
    assert output.read_bytes() == new


@pytest.mark.slow
def test_a_killed_fit_resumes_to_the_same_model_and_bars_a_second(run, write_corpus, tmp_path, monkeypatch):
    corpus, whole, output = (
        write_corpus(tmp_path / "c.csv", 3000, 300),
        tmp_path / "whole",
        tmp_path / "m.smm",
    )
    fit = ["fit", corpus, "-k", 20, "--max-iter", 20, "--tol", 0, "-o"]
    assert run(*fit, whole).status == 0
    # Checkpoints come at every pass instead of every so many seconds.
    eager = "import runpy, sys, textsmm.smm.running.checkpoint as c; c.SECONDS_BETWEEN_SAVES = 0; "
    eager += "del sys.argv[1:4]; "
    process = start(
        *fit, output, under=[sys.executable, "-c", f"{eager}runpy.run_module('textsmm', None, '__main__')"]
    )
    try:
        while not (tmp_path / ".m.smm.fitting" / "checkpoint").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        assert "another `textsmm fit` is writing" in run(*fit, output).err
    finally:
        process.kill()
    finish(process)
    assert not output.exists()
    loaded, load = [], Checkpoint.load
    monkeypatch.setattr(Checkpoint, "load", lambda self: loaded.append(load(self)) or loaded[-1])
    assert "Found a stopped fit" in run(*fit, output).err
    assert loaded[0] is not None
    np.testing.assert_array_equal(*(textsmm.load(path).estimator.components_ for path in (output, whole)))
    assert names(tmp_path) == ["c.csv", "m.smm", "whole"]


def test_a_fit_whose_model_cannot_be_saved_is_resumed(run, corpus, model, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("textsmm.smm.running.checkpoint.SECONDS_BETWEEN_SAVES", 0)
    fit = ["fit", corpus, "-k", 4, "-o", "m.smm"]
    with monkeypatch.context() as patch:
        patch.setattr(textsmm.TextModel, "save", full)
        result = run(*fit)
    assert result.status == 1
    assert "The same command resumes" in result.err
    monkeypatch.setattr("textsmm.smm.solvers.training.initialise", None)  # Starting afresh would fail.
    assert run(*fit).status == 0
    assert (names(tmp_path), (tmp_path / "m.smm").read_bytes()) == (["m.smm"], model.read_bytes())


def test_a_file_on_standard_input_is_not_replaced(corpus, model, tmp_path):
    copy = shutil.copyfile(corpus, tmp_path / "new.csv")
    with copy.open("rb") as piped:
        status, err = finish(start("embed", model, "-", "-o", copy, stdin=piped))
    assert (status, "also an input" in err, copy.read_bytes()) == (1, True, corpus.read_bytes())


@pytest.mark.slow
def test_a_reader_that_stops_early_is_not_an_error(corpus, model):
    process = start("classify", model, corpus)
    process.stdout.close()
    status, err = finish(process)
    assert status == 141
    assert "pipe" not in err.lower()


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_piped_results_stay_clean(corpus, model):
    screen, device = pty.openpty()
    process = start("classify", model, corpus, stderr=device, env={**os.environ, "TERM": "xterm"})
    os.close(device)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as terminal:  # noqa: PTH123
        while chunk := terminal.read(4096):
            shown += chunk
    out, _ = process.communicate()
    assert b"Classifying" in shown
    assert len(out.splitlines()) == 64
    assert "\x1b" not in out
