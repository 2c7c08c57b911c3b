"""`textsmm fit`: from a corpus to a model file, resuming if an earlier try was stopped."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from textsmm.cli.files import check_model_output, corpus_options
from textsmm.cli.flags import (
    MACHINES,
    PREPARING,
    READING,
    Machines,
    Source,
    output_option,
    validated,
    with_flags,
)
from textsmm.cli.terminal import note, progress
from textsmm.corpus.options import VocabularyOptions
from textsmm.errors import InputError, option
from textsmm.smm.options import BayesianOptions, SMMOptions, SupervisedOptions

if TYPE_CHECKING:
    from textsmm.corpus import Dataset
    from textsmm.textmodel import TextModel

SETTINGS = {"smm": SMMOptions, "bayesian_smm": BayesianOptions, "supervised_smm": SupervisedOptions}
MODEL = SMMOptions.model_fields | SupervisedOptions.model_fields


@with_flags({"Model": MODEL}, READING, PREPARING, MACHINES)
def run(
    source: Source,
    output: Annotated[Path, output_option("The model file to write, such as model.smm.")],
    kind: Annotated[Literal["smm", "bayesian_smm", "supervised_smm"], Option()] = "smm",
    **flags: Any,
) -> None:
    from textsmm.corpus import prepare
    from textsmm.models import KINDS
    from textsmm.models.recipe import Recipe
    from textsmm.textmodel import TextModel

    corpus, vocabulary = (
        corpus_options(source, {"validation_size": 0, **flags}),
        validated(VocabularyOptions, flags),
    )
    check_model_output(output, corpus, flags.get("stop_words"))
    for name in MODEL.keys() & flags.keys() - SETTINGS[kind].model_fields.keys():
        kinds = " or ".join(other for other, settings in SETTINGS.items() if name in settings.model_fields)
        if flags[name] != MODEL[name].default:
            raise InputError(f"{option(name)} is only for --kind {kinds}")
    settings = validated(KINDS[kind].settings_class, flags)
    recipe = Recipe.of(kind=kind, **dict(settings), **Machines(**flags).runtime)
    with _work_folder(output) as (scratch, checkpoint, spare):
        with progress("Reading") as advance:
            dataset = prepare(corpus, vocabulary, scratch, progress=advance)
        for line in dataset.notes:
            note(line)
        note(f"Training on {dataset.train.sum():,} documents and {len(dataset.vocabulary):,} words.")
        if checkpoint.exists():
            note("Found a stopped fit, which is resumed if its corpus and settings are the same.")
        # The estimator removes its checkpoint when it ends, which is before the model is safe.
        model = TextModel.fit_dataset(
            dataset,
            recipe,
            runtime={"checkpoint": str(checkpoint)},
            callback=lambda *_: checkpoint.exists() and checkpoint.replace(spare),
        )
        model.save(output)
        spare.unlink(missing_ok=True)
        classifier = f"a classifier of {len(model.classes):,} classes" if model.classes else "no classifier"
        print(f"Wrote {output}: {model.n_components:,} dimensions, and {classifier}.")
        _print_accuracy(model, dataset)


@contextmanager
def _work_folder(output: Path) -> Iterator[tuple[Path, Path, Path]]:
    """A folder for counts and paths for a checkpoint and its spare, beside the output, for a cluster to see.

    Only the newest checkpoint outlives the block. What a killed fit left is cleared by the next.
    """
    from filelock import FileLock, Timeout

    folder = output.absolute().with_name(f".{output.name[:60]}.fitting")
    checkpoint, spare = folder / "checkpoint", folder / "spare"
    lock = FileLock(folder / "lock", blocking=False)

    def clear() -> None:
        if spare.exists() and not checkpoint.exists():
            spare.replace(checkpoint)
        for path in set(folder.iterdir()) - {checkpoint, Path(lock.lock_file)}:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another `textsmm fit` is writing {output}: wait, or choose another name") from None
    try:
        clear()
        yield folder / "corpus", checkpoint, spare
    except OSError as error:
        # A write to a full disk fails without a file's name.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = str(output)
        raise
    finally:
        clear()
        if checkpoint.exists():
            note("The same command resumes this fit from its last checkpoint.")
        else:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _print_accuracy(model: "TextModel", dataset: "Dataset") -> None:
    from textsmm.evaluation.scorer import score

    model.estimator.set_params(cluster=None, verbose=False)
    if (result := score(model, dataset)).accuracy is not None:
        print(f"Accuracy on {len(result.truth):,} test documents: {result.accuracy:.2%}")
