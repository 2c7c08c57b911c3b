"""`textsmm inspect`: how a corpus is read."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textsmm.cli.flags import PREPARING, READING, Source, validated, with_flags
from textsmm.cli.inputs import corpus_options
from textsmm.cli.terminal import plain, progress
from textsmm.corpus.options import VocabularyOptions
from textsmm.files import scratch_folder

if TYPE_CHECKING:
    from textsmm.corpus import Dataset

SHOWN_CLASSES = 30


@with_flags(READING, PREPARING)
def run(
    source: Source,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **flags: Any,
) -> None:
    from textsmm.corpus import prepare

    corpus, vocabulary = corpus_options(source, flags), validated(VocabularyOptions, flags)
    with scratch_folder() as scratch, progress("Reading") as advance:
        facts = _facts(prepare(corpus, vocabulary, scratch, progress=advance))
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, value in facts.items():
        if isinstance(value, int):
            print(f"{name.replace('_', ' '):<20}{value:>12,}")
    sizes = list(facts["class_sizes"].items())
    if sizes:
        print("\nClasses:" if len(sizes) <= SHOWN_CLASSES else f"\nThe {SHOWN_CLASSES} largest classes:")
        print(*(f"{size:>10,}  {plain(name, 60)}" for name, size in sizes[:SHOWN_CLASSES]), sep="\n")
    print("\nFirst documents:")
    for example in facts["examples"]:
        label = "" if example["label"] is None else f" [{plain(example['label'], 30)}]"
        print(f"  {plain(example['id'], 40)}{label}  {plain(example['text'] or '', 80)}")
    print("\nHow it was read:", *(f"  {plain(line)}" for line in facts["notes"]), sep="\n")


def _facts(dataset: "Dataset") -> dict[str, Any]:
    import numpy as np

    from textsmm.corpus.disk import row_blocks
    from textsmm.indexing.duplicates import count_near_duplicates

    lengths = np.concatenate([block @ np.ones(block.shape[1]) for _, block in row_blocks(dataset.counts)])
    sizes = np.bincount(dataset.labels[dataset.labels >= 0], minlength=len(dataset.classes))
    return {
        "documents": len(dataset),
        "classes": len(dataset.classes),
        "words": len(dataset.vocabulary),
        "tokens": round(lengths.sum()),
        "median_length": round(np.median(lengths)),
        "training_documents": int(dataset.train.sum()),
        "test_documents": int(dataset.test.sum()),
        "test_near_duplicates": count_near_duplicates(dataset),
        "unlabelled_documents": int((dataset.labels < 0).sum()),
        "empty_documents": int((lengths == 0).sum()),
        "class_sizes": {dataset.classes[i]: int(sizes[i]) for i in np.argsort(-sizes, kind="stable")},
        "examples": [
            {
                "id": dataset.ids[row],
                "label": dataset.classes[code] if code >= 0 else None,
                "text": None if dataset.texts is None else dataset.texts[row][:200],
            }
            for row, code in enumerate(dataset.labels[:3])
        ],
        "notes": dataset.notes,
    }
