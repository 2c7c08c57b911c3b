"""Running a solver to its end: threads or workers, progress, checkpoints and the stopping test."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import joblib
import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats, slices
from textsmm.smm.checkpoint import Checkpoint
from textsmm.smm.cluster import workers
from textsmm.smm.fast import FastSolver, Progress, first_guess
from textsmm.smm.parallel import threads
from textsmm.smm.problem import Problem, has_converged
from textsmm.smm.schedule import Schedule, usual_passes
from textsmm.smm.weighting import READ_SIZE

NEWTON_ITERATIONS = 15


class Options(NamedTuple):
    max_iter: int | None
    thoroughness: float
    tol: float
    sample_size: int
    forgetting: float
    batch_size: int | None
    seed: int
    n_jobs: int | None
    cluster: int | str | None
    checkpoint: str | None
    verbose: bool
    callback: Callable[[int, float], None] | None

    @classmethod
    def of(cls, model: Any, seed: int, callback: Callable[[int, float], None] | None) -> "Options":
        max_iter, sample_size, batch_size = (
            None if value == "auto" else int(value)
            for value in (model.max_iter, model.sample_size, model.batch_size)
        )
        thoroughness = defaults.thoroughness(model.weighting)
        sample_size = sample_size or defaults.training_sample(model.n_components)
        forgetting = defaults.forgetting(model.weighting, model.n_components, sample_size)
        places = model.n_jobs, model.cluster, model.checkpoint
        return cls(
            max_iter,
            thoroughness,
            model.tol,
            sample_size,
            forgetting,
            batch_size,
            seed,
            *places,
            model.verbose,
            callback,
        )

    def schedule(self, n_docs: int) -> Schedule:
        return Schedule.of(
            n_docs, self.max_iter or usual_passes(n_docs, self.thoroughness), self.batch_size, self.seed
        )

    def is_last(self, history: list[float]) -> bool:
        """Report a finished iteration, and say whether the fit has converged."""
        if self.callback:
            self.callback(len(history), history[-1])
        return has_converged(history, self.tol)


@contextmanager
def _progress_bar(total: int, verbose: bool) -> Iterator[Callable[[int], None]]:
    if not verbose:
        yield lambda _: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True)) as bar:
        task = bar.add_task("Training", total=total)
        yield lambda done: bar.update(task, completed=done)
        bar.update(task, completed=total)


def _fingerprint(problem: Problem, *settings: Any) -> str:
    blocks = (problem.counts[rows] for rows in slices(problem.counts.shape[0], READ_SIZE))
    contents = [joblib.hash((block.indptr, block.indices, block.data)) for block in blocks]
    return str(joblib.hash((contents, {**vars(problem), "counts": None}, settings)))


def train_fast(problem: Problem, options: Options) -> tuple[Floats, list[float]]:
    """T, and the objective after each pass."""
    schedule, checkpoint = options.schedule(problem.counts.shape[0]), None
    if options.checkpoint:
        checkpoint = Checkpoint(options.checkpoint, _fingerprint(problem, schedule, options.sample_size))
    with (
        threads(options.n_jobs) as pool,
        workers(options.cluster, pool) as mapper,
        _progress_bar(schedule.n_steps, options.verbose) as show,
    ):
        progress = (checkpoint and checkpoint.load()) or first_guess(problem, schedule, pool)
        solver = FastSolver(
            problem, schedule, options.sample_size, pool, mapper, forgetting=options.forgetting
        )
        for resumable in solver.steps(progress):
            show(progress.step)
            if progress.step % schedule.steps_per_pass == 0 and options.is_last(
                progress.objectives[:-1].tolist()
            ):
                break
            if checkpoint and resumable:
                checkpoint.save_if_due(progress)
    if checkpoint:
        checkpoint.remove()
    return progress.basis, progress.objectives[:-1].tolist()


def nudge(problem: Problem, options: Options, basis: Floats, novelty: float) -> Floats:
    """T after learning from new documents that make up `novelty` of all those seen."""
    n_docs = problem.counts.shape[0]
    schedule = Schedule.of(n_docs, min(2, usual_passes(n_docs)), options.batch_size, options.seed)
    progress = Progress.at(basis.copy(), np.empty((1, 0, 0), np.float32), np.ones(basis.shape[1], np.float32))
    with threads(options.n_jobs) as pool, workers(options.cluster, pool) as mapper:
        for _ in FastSolver(problem, schedule, options.sample_size, pool, mapper, novelty).steps(progress):
            pass
    return progress.basis


def train_newton(problem: Problem, options: Options) -> tuple[Floats, list[float]]:
    """T, and the objective after each iteration."""
    from textsmm.smm.newton import iterate

    max_iter, history = options.max_iter or NEWTON_ITERATIONS, []
    with threads(options.n_jobs) as pool, _progress_bar(max_iter, options.verbose) as show:
        iterations = iterate(problem, np.random.default_rng(options.seed), pool)
        for done in range(1, max_iter + 1):
            basis, objective = next(iterations)
            history.append(objective)
            show(done)
            if options.is_last(history):
                break
    return basis, history
