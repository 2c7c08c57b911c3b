"""Disks, checkpoints and workers change where the work is done, and not the model."""

import os
import socket
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest
from scipy import sparse

from textsmm import SMM, BayesianSMM
from textsmm.corpus import DiskCounts
from textsmm.errors import InputError
from textsmm.smm import defaults
from textsmm.smm.options import SMMOptions
from textsmm.smm.running import checkpoint, cluster
from textsmm.smm.solvers.schedule import Schedule

OPTIONS = {"n_components": 4, "sample_size": 50, "batch_size": 300, "max_iter": 10}


@pytest.fixture(scope="module")
def corpus(draw):
    return draw(1200, 200, length=40)


@pytest.fixture(scope="module")
def expected(corpus):
    return SMM(**OPTIONS).fit(corpus)


def test_counts_on_disk_give_the_same_model(corpus, expected, tmp_path):
    on_disk = DiskCounts.write(tmp_path / "counts", [corpus])
    model = SMM(**OPTIONS).fit(on_disk)
    np.testing.assert_array_equal(model.components_, expected.components_)
    np.testing.assert_array_equal(model.transform(on_disk), expected.transform(corpus))


def test_large_corpora_keep_no_vectors_and_have_shards_of_many_blocks(corpus, monkeypatch):
    exact = OPTIONS | {"weighting": "counts", "sample_size": 200, "max_iter": 20}
    expected = SMM(**exact).fit(corpus)
    monkeypatch.setattr(defaults, "MOST_KEPT_NUMBERS", 0)
    monkeypatch.setattr(defaults, "MOST_SHARDS", 1)
    model = SMM(**exact).fit(corpus)
    assert model.objective_history_[-1] == pytest.approx(expected.objective_history_[-1], rel=0.01)


@pytest.mark.parametrize("n_docs", [1, 2, 5, 300, 1025, 70_000])
def test_a_pass_visits_each_document_once(n_docs):
    plan = Schedule.of(n_docs, SMMOptions(max_iter=2), seed=0)
    shards = [rows for step in range(plan.steps_per_pass) for rows in plan.batch(plan.steps_per_pass + step)]
    assert all(len(rows) for rows in shards)
    np.testing.assert_array_equal(np.sort(np.concatenate(shards)), np.arange(n_docs))


KILLED_FIT = f"""
import os, signal, sys
from scipy import sparse
from textsmm import SMM
from textsmm.smm.running import checkpoint
checkpoint.SECONDS_BETWEEN_SAVES = 0
die = lambda done, _: done == 5 and os.kill(os.getpid(), signal.SIGKILL)
SMM(**{OPTIONS}, checkpoint=sys.argv[2]).fit(sparse.load_npz(sys.argv[1]), callback=die)
"""


def test_a_killed_fit_resumes_to_the_same_model(corpus, expected, tmp_path):
    sparse.save_npz(tmp_path / "counts.npz", corpus)
    path, passes = tmp_path / "fit.checkpoint", []
    assert subprocess.run([sys.executable, "-c", KILLED_FIT, tmp_path / "counts.npz", path]).returncode == -9
    model = SMM(**OPTIONS, checkpoint=path).fit(corpus, callback=lambda done, _: passes.append(done))
    assert passes[0] == 5
    np.testing.assert_array_equal(model.components_, expected.components_)
    np.testing.assert_array_equal(model.objective_history_, expected.objective_history_)
    assert not path.exists()


@pytest.mark.slow
def test_the_run_that_compiles_gives_the_same_model_as_later_ones(corpus, tmp_path):
    sparse.save_npz(tmp_path / "counts.npz", corpus)
    fit = f"SMM(**{OPTIONS}).fit_transform(scipy.sparse.load_npz('counts.npz'))"
    script = f"import joblib, scipy; from textsmm import SMM; print(joblib.hash({fit}))"
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    first, later = (subprocess.check_output([sys.executable, "-c", script], **options) for _ in range(2))
    assert first == later


def test_another_fits_checkpoint_is_not_used(corpus, expected, tmp_path, monkeypatch):
    def interrupt(done, _):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    path = tmp_path / "fit.checkpoint"
    with pytest.raises(KeyboardInterrupt):
        SMM(**OPTIONS, checkpoint=path).fit(corpus[::-1], callback=interrupt)
    assert path.exists()
    np.testing.assert_array_equal(
        SMM(**OPTIONS, checkpoint=path).fit(corpus).components_, expected.components_
    )


def test_a_file_that_is_no_checkpoint_is_left_alone(corpus, tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(InputError, match="not a checkpoint"):
        SMM(**OPTIONS, checkpoint=path).fit(corpus)
    assert path.read_text() == "my notes"


def test_missing_dask_gives_the_install_command(corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install.*\[dask\]"):
        SMM(cluster=2).fit(corpus)


def test_a_scheduler_that_does_not_answer_is_named(corpus, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "SECONDS_TO_WAIT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"):
            SMM(cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}").fit(corpus)


@pytest.mark.slow
def test_two_workers_give_the_same_model_even_if_one_is_killed(corpus, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**local) as workers:
        victim = psutil.Process(workers.workers[0].pid)

        def freeze_then_kill(done, _):
            # Frozen first, so that it holds a task when it dies.
            if done == 3:
                victim.suspend()
                threading.Timer(1, victim.kill).start()

        on_disk = DiskCounts.write(tmp_path / "counts", [corpus])
        model = SMM(**OPTIONS, cluster=workers.scheduler_address).fit(on_disk, callback=freeze_then_kill)
        assert not victim.is_running()
        np.testing.assert_array_equal(model.components_, expected.components_)
        np.testing.assert_array_equal(model.transform(corpus), expected.transform(corpus))


@pytest.mark.slow
def test_a_number_starts_local_workers(corpus, monkeypatch):
    pytest.importorskip("distributed")
    environment, send, n_workers = dict(os.environ), cluster.Workers.map, set()

    def watched(workers, *task):
        n_workers.add(len(workers.client.nthreads()))
        return send(workers, *task)

    monkeypatch.setattr(cluster.Workers, "map", watched)
    there, here = (BayesianSMM(**OPTIONS, cluster=place).fit(corpus) for place in (2, None))
    assert n_workers == {2}
    np.testing.assert_array_equal(there.components_, here.components_)
    assert os.environ.get("MALLOC_TRIM_THRESHOLD_") == environment.get("MALLOC_TRIM_THRESHOLD_")
