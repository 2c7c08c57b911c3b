"""The corpora, the scorer and the pages that every benchmark uses."""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from textsmm.corpus import CorpusOptions, Dataset, VocabularyOptions, prepare
from textsmm.evaluation import GaussianClassifier, cluster_runs, clustering_scores, postprocess
from textsmm.files import atomic_path

ROOT = Path(__file__).resolve().parents[1]
BUILT_IN = {"API docs": "api-docs", "20NG paper": "20newsgroups-paper", "20NG full": "20newsgroups-full"}
FILES = {
    "R8": "r8",
    "Stack Overflow": "stackoverflow/titles.tsv",
    "Banking77": "banking77",
    "THUCNews": "thucnews",
    "IMDB": "imdb/reviews.jsonl.xz",
    "SMS": "sms-spam/spam.csv",
    "Reuters": "reuters/stories.jsonl.xz",
    "Cranfield": "cranfield",
}


@dataclass(frozen=True)
class Corpora:
    """Prepared once each, in `scratch`. `options` are those of the command line."""

    data: Path
    scratch: Path
    options: argparse.Namespace = field(compare=False)

    def source(self, name: str) -> str:
        return BUILT_IN.get(name) or str(self.data / FILES[name])

    def __getitem__(self, name: str) -> Dataset:
        folder = self.scratch / name
        if not folder.exists():
            prepare(CorpusOptions(source=self.source(name)), VocabularyOptions(), folder)
        return Dataset.load(folder)


def run_sections(
    sections: dict[str, Callable[[Corpora], str]],
    page: str,
    description: str | None,
    add_options: Callable[[argparse.ArgumentParser], None] = lambda _: None,
) -> None:
    """Run the sections named on the command line, or all, and write each into its block of the page."""
    from tempfile import TemporaryDirectory

    from benchmarks.results_page import replace_block

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(FILES.values())}")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--print-only", action="store_true", help=f"leave docs/{page} as it is")
    add_options(parser)
    options, path = parser.parse_args(), ROOT / "docs" / page
    with TemporaryDirectory() as scratch:
        for name in options.only:
            text = sections[name](Corpora(options.data.resolve(), Path(scratch), options))
            print(text, end="\n\n", flush=True)
            if not options.print_only:
                with atomic_path(path) as draft:
                    draft.write_text(replace_block(path.read_text("utf-8"), name, text), "utf-8")


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def score(
    train: Any, train_labels: Any, test: Any, test_labels: Any, how: str = "unit", runs: int = 5
) -> Any:
    """The Gaussian classifier's accuracy in percent, and k-means NMI on both parts."""
    train, test = postprocess(train, how), postprocess(test, how)
    labels = np.concatenate([train_labels, test_labels])
    accuracy = GaussianClassifier().fit(train, train_labels).score(test, test_labels)
    clusterings = cluster_runs(np.vstack([train, test]), len(np.unique(labels)), runs=runs)
    return np.array([100 * accuracy, clustering_scores(labels, clusterings).nmi])


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - started


def best_in_turn(*functions: Callable[[], Any], rounds: int = 5) -> Any:
    """Each one's best time. They take turns, so that a slow spell of the machine favours none."""
    return np.min([[timed(function)[1] for function in functions] for _ in range(rounds)], axis=0)


def _fork_servers(dvc: psutil.Process) -> list[psutil.Process]:
    """The pipeline's server and its forks, which are no longer DVC's children."""
    if "repro" not in dvc.cmdline():
        return []
    stages = (
        each
        for each in psutil.process_iter(["cmdline"])
        if "textsmm.workflow" in (each.info["cmdline"] or ())
    )
    return [stage for stage in stages if stage.cwd() == dvc.cwd()]


@contextmanager
def watching_memory(process: psutil.Process | None = None) -> Iterator[list[float]]:
    """Yields the resident megabytes of a process and its children: at the start, and at the peak so far."""
    process, done = process or psutil.Process(), threading.Event()
    megabytes = [process.memory_info().rss / 1e6] * 2

    def watch() -> None:
        # The system's own peak for a child starts from its parent's memory.
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = {process, *process.children(recursive=True), *_fork_servers(process)}
                megabytes[1] = max(megabytes[1], sum(each.memory_info().rss for each in family) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield megabytes
    finally:
        done.set()


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that one measurement's memory is not another's."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
