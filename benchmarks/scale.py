"""How SMM's cost grows with documents, threads and workers, and how near the hardware's limit it runs."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from benchmarks.common import Corpora, best_in_turn, in_new_process, table, timed, watching_memory
from textsmm import SMM
from textsmm.corpus import DiskCounts
from textsmm.smm import defaults
from textsmm.smm.arrays import slices
from textsmm.smm.inference import Points, Subspace
from textsmm.smm.kernels.exact import evaluate_on
from textsmm.smm.priors import StandardPrior
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import threads
from textsmm.smm.sampling import Sampler
from textsmm.smm.solvers.fast import step_vectors

DOCUMENTS_PER_VECTOR, WORDS_PER_DOCUMENT = 200, 150


def exact_pass_share(model: SMM, counts: Any) -> tuple[float, float]:
    """The GFLOP/s of one exact gradient in W and T, and those of a large float32 matrix product."""
    point, square = (
        (model.components_.T, model.intercept_, model.transform(counts)),
        np.ones((4096, 4096), np.float32),
    )

    def exact_pass() -> None:
        with threads(None) as pool:
            evaluate_on(pool, counts, *point, in_vectors=True, in_basis=True)

    seconds, peak_seconds = best_in_turn(exact_pass, lambda: square @ square)
    return 6 * counts.shape[0] * model.components_.size / seconds / 1e9, 2 * 4096**3 / peak_seconds / 1e9


def _traffic(model: SMM, counts: Any) -> tuple[float, float]:
    """The megabytes of T as sent to a worker, and of the answer for a shard of 256 documents."""
    subspace = Subspace.of(model.components_.T, model.intercept_)
    sample = Sampler(np.exp(model.intercept_), defaults.training_sample(100)).draw(0.5)
    shard = Shard(model.weighting_(counts), np.arange(256), StandardPrior(), lambda: sample)
    share = step_vectors(shard, subspace=subspace, inference=Points, stop=defaults.VISIT_AFRESH)
    return len(pickle.dumps(subspace)) / 1e6, len(pickle.dumps(share)) / 1e6


def cores(corpora: Corpora) -> str:
    data = corpora["20NG paper"]
    counts = data.counts[data.train]
    model = SMM(embedding="ivector").fit(counts)
    one, two = best_in_turn(lambda: SMM(n_jobs=1).fit(counts), lambda: SMM(n_jobs=2).fit(counts))
    reached, peak = exact_pass_share(model, counts)
    on_workers, seconds = timed(SMM(cluster=2).fit, counts)
    sent, returned = _traffic(model, counts)
    gains = on_workers.objective_history_[-1], model.objective_history_[-1]
    return table(
        ["20NG paper, K = 100", "Measured"],
        [
            ["Two threads against one", f"{one / two:.2f} times as fast ({two:.1f} s and {one:.1f} s)"],
            [
                "An exact gradient pass",
                f"{reached / peak:.0%} of the matrix-product peak ({reached:.0f} of {peak:.0f} GFLOP/s)",
            ],
            [
                "Two Dask workers: the objective reached, as a share of one process's",
                f"{gains[0] / gains[1]:.2%}, in {seconds:.0f} s with start-up",
            ],
            ["T, sent to each worker at each update", f"{sent:.1f} MB"],
            ["The answer for a shard of 256 documents", f"{returned:.1f} MB"],
        ],
    )


def _generated(model: SMM, vectors: Any, n_docs: int) -> Iterator[Any]:
    """Documents drawn from the model. Many share each vector, so that drawing costs less than fitting."""
    rng, n_words = np.random.default_rng(0), len(model.intercept_)
    starts = np.arange(DOCUMENTS_PER_VECTOR + 1) * WORDS_PER_DOCUMENT
    for part in slices(n_docs // DOCUMENTS_PER_VECTOR, 100):
        logits = model.intercept_ + rng.choice(vectors, part.stop - part.start) @ model.components_
        blocks = []
        for chances in softmax(logits.astype(np.float64), axis=1):
            words = rng.permutation(np.repeat(np.arange(n_words), rng.multinomial(starts[-1], chances)))
            blocks.append(
                sparse.csr_matrix(
                    (np.ones(len(words), np.float32), words, starts), (len(starts) - 1, n_words)
                )
            )
        block = sparse.vstack(blocks, "csr")
        block.sum_duplicates()
        yield block


def _from_disk(folder: Path, n_docs: int) -> list[Any]:
    counts = DiskCounts(folder)
    counts = counts.select(np.arange(0, counts.shape[0], counts.shape[0] // n_docs))
    SMM(5, max_iter=1).fit(counts[:300]).transform(counts[:300])
    with watching_memory() as megabytes, (folder / "vectors").open("wb") as out:
        model, fit_seconds = timed(SMM().fit, counts)
        parts = (counts.select(rows) for rows in slices(n_docs, 20_000))
        _, embed_seconds = timed(lambda: [model.transform(part).tofile(out) for part in parts])
    return [f"{n_docs:,}", model.n_iter_, f"{fit_seconds:.1f}", f"{embed_seconds:.1f}", f"{megabytes[1]:.0f}"]


def documents(corpora: Corpora) -> str:
    data = corpora["20NG paper"]
    model, folder = SMM(embedding="ivector").fit(data.counts[data.train]), corpora.scratch / "generated"
    DiskCounts.write(folder, _generated(model, model.transform(data.counts[:5000]), 1_000_000))
    rows = [in_new_process(_from_disk, folder, n_docs) for n_docs in (10_000, 100_000, 1_000_000)]
    return table(["Documents on disk", "Passes", "Fit, s", "Embed, s", "Peak, MB"], rows)
