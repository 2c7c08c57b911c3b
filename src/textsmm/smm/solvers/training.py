"""Running a solver to its end: threads or workers, progress, checkpoints and the stopping test."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from textsmm.errors import InputError
from textsmm.smm import defaults
from textsmm.smm.arrays import Floats
from textsmm.smm.objective import Problem
from textsmm.smm.options import RunOptions, SubspaceOptions, given
from textsmm.smm.running.checkpoint import Checkpoint
from textsmm.smm.running.cluster import workers
from textsmm.smm.running.threads import threads
from textsmm.smm.solvers import fast, newton
from textsmm.smm.solvers.schedule import Schedule
from textsmm.smm.solvers.sparsity import set_zeros
from textsmm.smm.solvers.start import initialise

Callback = Callable[[int, float], object]


def train_fast(
    problem: Problem, options: SubspaceOptions, run: RunOptions, seed: int, callback: Callback | None
) -> tuple[Floats, list[float]]:
    """T, and the objective after each pass."""
    schedule, checkpoint = Schedule.of(problem.counts.shape[0], options, seed), None
    if run.checkpoint:
        checkpoint = Checkpoint(run.checkpoint, problem.counts, {**vars(problem), "counts": None}, schedule)
    with (
        threads(run.n_jobs) as pool,
        workers(run.cluster, pool) as mapper,
        _progress_bar(schedule.n_steps, run) as show,
    ):
        saved = checkpoint and checkpoint.load()
        progress = fast.Progress(**saved) if saved else initialise(problem, schedule, pool)
        for resumable in fast.iterate(problem, schedule, progress, pool, mapper):
            show(progress.step)
            ends_pass = progress.step % schedule.steps_per_pass == 0
            if ends_pass and _is_last(progress.objectives[:-1].tolist(), options.tol, callback):
                break
            if checkpoint and resumable:
                checkpoint.save_if_due(vars(progress))
    if checkpoint:
        checkpoint.path.unlink(missing_ok=True)
    return progress.basis, progress.objectives[:-1].tolist()


def train_newton(
    problem: Problem, options: SubspaceOptions, run: RunOptions, seed: int, callback: Callback | None
) -> tuple[Floats, list[float]]:
    """T, and the objective after each iteration."""
    if run.cluster is not None:
        raise InputError('solver="newton" runs in one process: leave `cluster` out, or use the fast solver')
    max_iter, history = given(options.max_iter) or defaults.NEWTON_ITERATIONS, []
    with threads(run.n_jobs) as pool, _progress_bar(max_iter, run) as show:
        iterations = newton.iterate(problem, np.random.default_rng(seed), pool)
        for done in range(1, max_iter + 1):
            basis, objective = next(iterations)
            history.append(objective)
            show(done)
            if _is_last(history, options.tol, callback):
                break
    return basis, history


def finish_l1(problem: Problem, options: SubspaceOptions, run: RunOptions, seed: int, basis: Floats) -> None:
    """Give a fitted T its zeros, in place."""
    sample_size = given(options.sample_size) or defaults.extraction_sample(options.weighting, basis.shape[1])
    schedule = Schedule.of(problem.counts.shape[0], options, seed)._replace(sample_size=sample_size)
    with threads(run.n_jobs) as pool, workers(run.cluster, pool) as mapper:
        set_zeros(problem, schedule, basis, mapper)


def update(problem: Problem, options: SubspaceOptions, run: RunOptions, seed: int, basis: Floats) -> Floats:
    """T after learning from the problem's new documents."""
    n_docs = problem.counts.shape[0]
    n_passes = min(defaults.MOST_PASSES_AFRESH, defaults.passes(n_docs))
    schedule = Schedule.of(n_docs, options, seed)._replace(n_passes=n_passes)
    progress = fast.Progress.at(basis.copy(), np.empty((1, 0, 0), np.float32), np.ones_like(basis[0]))
    with threads(run.n_jobs) as pool, workers(run.cluster, pool) as mapper:
        list(fast.iterate(problem, schedule, progress, pool, mapper))
    return progress.basis


def _is_last(history: list[float], tolerance: float, callback: Callback | None) -> bool:
    """Report a finished iteration, and say whether the last three agree to within `tolerance`, relative."""
    if callback:
        callback(len(history), history[-1])
    return len(history) >= 3 and bool(np.ptp(history[-3:]) < tolerance * abs(history[-1]))


@contextmanager
def _progress_bar(total: int, run: RunOptions) -> Iterator[Callable[[int], None]]:
    if not run.verbose:
        yield lambda _: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True)) as bar:
        task = bar.add_task("Training", total=total)
        yield lambda done: bar.update(task, completed=done)
        bar.update(task, completed=total)
