"""The estimators work in whatever process they find themselves, and leave it as it was."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import textsmm
from textsmm import SMM
from textsmm.smm.solvers import fast

COUNTS = [[9, 8, 0, 1], [7, 9, 1, 0], [0, 1, 8, 9], [1, 0, 9, 7]]


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    """Set by a thread that then ends, since a living one would keep others from changing it."""

    def set_to(limits):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(threadpool_limits, limits, "blas").result()

    before = max(blas_threads())
    set_to(2)
    yield
    set_to(before)


def test_overlapping_transforms_leave_blas_as_it_was(counts, two_blas_threads, monkeypatch):
    model, extract = SMM(3, embedding="ivector").fit(counts), fast.extract
    inside, may_leave, seen = {1: Event(), 2: Event()}, {1: Event(), 2: Event()}, []

    def held(shard, **options):
        inside[len(shard.rows)].set()
        assert may_leave[len(shard.rows)].wait(30)
        seen.append(blas_threads())
        return extract(shard, **options)

    monkeypatch.setattr(fast, "extract", held)
    with ThreadPoolExecutor(2) as pool:
        calls = {}
        for n_docs in (1, 2):
            calls[n_docs] = pool.submit(model.transform, counts[:n_docs])
            assert inside[n_docs].wait(30)
        # The first in is the first out, so the second has never seen the true setting.
        for n_docs in (1, 2):
            may_leave[n_docs].set()
            calls[n_docs].result()
        assert blas_threads() == {2}
    assert seen[0] == {1}


def test_a_blas_that_is_loaded_late_is_limited_too():
    script = """
from threadpoolctl import threadpool_info, threadpool_limits
from textsmm.smm.running.threads import single_threaded_blas
with single_threaded_blas():
    pass
import scipy.linalg
threadpool_limits(2, "blas")
with single_threaded_blas():
    print({library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{1}\n"


@pytest.mark.slow
def test_an_install_with_nowhere_to_write_runs(tmp_path):
    package = tmp_path / "textsmm"
    shutil.copytree(Path(textsmm.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions would not stop root, but a file where a folder is wanted stops everyone.
    for folder in {source.parent for source in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(tmp_path), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    script = f"import textsmm.baselines.kernels.plsa; print(textsmm.SMM(2).fit_transform({COUNTS}).shape)"
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(4, 2)\n", "")
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.slow
def test_a_script_without_a_main_guard_can_start_workers(tmp_path):
    pytest.importorskip("distributed")
    fit = f"textsmm.SMM(2, cluster=1).fit({COUNTS}).n_features_in_"
    (script := tmp_path / "fit.py").write_text(f"import textsmm\nprint('once')\nprint({fit}, __spec__)")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.stderr) == ("once\n4 None\n", "")
