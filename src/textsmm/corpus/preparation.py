"""From a source to a `Dataset`, in one pass over the source and with a few batches in memory."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from textsmm.corpus.counting import TermCounter, renumber
from textsmm.corpus.dataset import MANIFEST, Dataset, kept_columns
from textsmm.corpus.disk import DiskCounts, DiskStrings, Location, row_blocks, staged
from textsmm.corpus.duplicates import duplicate_groups
from textsmm.corpus.labels import encode_labels
from textsmm.corpus.named import NAMED_CORPORA
from textsmm.corpus.options import CorpusOptions, VocabularyOptions
from textsmm.corpus.reader import iter_corpus
from textsmm.corpus.records import Corpus, same_columns
from textsmm.corpus.splits import (
    PARTS,
    content_keys,
    join_duplicates,
    link,
    make_splits,
    needs_cut,
    text_keys,
)
from textsmm.errors import option
from textsmm.files import scratch_folder

Progress = Callable[[int], object]


def prepare(
    corpus: CorpusOptions | None = None,
    vocabulary: VocabularyOptions | None = None,
    folder: Location | None = None,
    *,
    progress: Progress | None = None,
) -> Dataset:
    """Read, split and count a corpus.

    Parameters
    ----------
    corpus : CorpusOptions, optional
    vocabulary : VocabularyOptions, optional
    folder : path, optional
        Where the dataset is saved, which may then be larger than memory. `Dataset.load` opens it again.
    progress : callable, optional
        Gets the number of documents read so far.
    """
    corpus, vocabulary = corpus or CorpusOptions(), vocabulary or VocabularyOptions()
    if folder is None:
        with scratch_folder() as scratch:
            dataset = _build(corpus, vocabulary, scratch, progress)
            texts = None if dataset.texts is None else list(dataset.texts)
            columns = {name: list(cells) for name, cells in dataset.columns.items()}
            return replace(
                dataset, ids=list(dataset.ids), texts=texts, counts=dataset.counts[:], columns=columns
            )
    with staged(folder, MANIFEST) as draft:
        _build(corpus, vocabulary, draft, progress).write_metadata(draft)
    return Dataset.load(folder)


class _Recorder:
    """Writes ids and texts to disk as they pass, and keeps the few bytes a document that splitting needs."""

    def __init__(self, folder: Path, progress: Progress | None) -> None:
        self.folder, self.progress = folder, progress
        self.codes: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        self.labels, self.parts = array("i"), array("b")
        self.contents, self.groups = array("Q"), array("Q")

    def record(self, batches: Iterable[Corpus]) -> Iterator[Corpus]:
        for batch in batches:
            DiskStrings.append(self.folder / "ids", batch.ids)
            if batch.texts is not None:
                DiskStrings.append(self.folder / "texts", batch.texts)
            if batch.columns:
                rows = zip(*batch.columns.values(), strict=True)
                DiskStrings.append(self.folder / "columns", chain.from_iterable(rows))
            self.labels.extend(map(self.codes.__getitem__, batch.label_sets))
            self.parts.extend(map(PARTS.index, batch.split) if batch.split else bytes(len(batch)))
            self.contents.frombytes(content_keys(batch))
            self.groups.frombytes(text_keys(batch.groups) if batch.groups else bytes(8 * len(batch)))
            if self.progress:
                self.progress(len(self.labels))
            yield batch


def _build(
    corpus: CorpusOptions, options: VocabularyOptions, folder: Path, progress: Progress | None
) -> Dataset:
    recorder = _Recorder(folder, progress)
    rest = recorder.record(same_columns(iter_corpus(corpus)))
    first = next(rest)
    batches, notes = chain([first], rest), first.notes
    options, min_total = _protocol(corpus, options, notes)
    counter = TermCounter(options) if first.counts is None else None
    if counter:
        counts = DiskCounts.write(folder, counter.count(batch.texts or [] for batch in batches))
    else:
        counts = DiskCounts.write(folder, (batch.counts for batch in batches))
        notes.append("Ready counts keep all of their columns; the vocabulary options do not apply.")

    classes, labels, label_matrix = encode_labels(list(recorder.codes), np.asarray(recorder.labels))
    groups = link(np.asarray(recorder.contents), np.asarray(recorder.groups))
    given, duplicates, named = np.asarray(recorder.parts), None, NAMED_CORPORA.get(corpus.source)
    if counter and needs_cut(given, corpus) and not (named and named.published_split):
        duplicates = duplicate_groups(DiskStrings(folder / "texts"), folder)
        groups = join_duplicates(groups, duplicates, labels, notes)
    splits = make_splits(labels, groups, given, corpus, notes, label_matrix)
    vocabulary = first.vocabulary or []
    if counter:
        vocabulary, columns = counter.choose(counts, splits["train"], notes, min_total=min_total)
        blocks = (renumber(block, columns, len(vocabulary)) for _, block in row_blocks(counts))
        counts = DiskCounts.write(folder, blocks)
    texts, tokenizer = (DiskStrings(folder / "texts"), counter.tokenizer) if counter else (None, None)
    dataset = Dataset(
        DiskStrings(folder / "ids"),
        texts,
        labels,
        classes,
        counts,
        vocabulary,
        tokenizer,
        notes,
        **splits,
        reading=first.reading,
        label_matrix=label_matrix,
        columns=kept_columns(folder, list(first.columns)),
        duplicates=duplicates,
    )
    notes += _cautions(dataset, counts)
    return dataset


def vocabulary_in_effect(corpus: CorpusOptions, options: VocabularyOptions) -> VocabularyOptions:
    """A named corpus's own rule for words, under whatever the user set."""
    if named := NAMED_CORPORA.get(corpus.source):
        return VocabularyOptions(**named.vocabulary | options.model_dump(exclude_unset=True))
    return options


def _protocol(
    corpus: CorpusOptions, given: VocabularyOptions, notes: list[str]
) -> tuple[VocabularyOptions, int]:
    """The options in effect and the protocol's `min_total`, with a note if they are not the protocol's."""
    named, options = NAMED_CORPORA.get(corpus.source), vocabulary_in_effect(corpus, given)
    if named is None or not named.vocabulary:
        return options, 0
    protocol = dict(VocabularyOptions(**named.vocabulary))
    if departures := [option(key) for key, value in options if value != protocol[key]]:
        notes.append(
            f"The vocabulary departs from the protocol of {corpus.source} in {', '.join(departures)}."
        )
    return options, named.min_total


def _cautions(dataset: Dataset, counts: DiskCounts) -> Iterator[str]:
    """What would otherwise surprise someone who reads the scores."""
    if empty := int((counts.row_sizes() == 0).sum()):
        yield f"Documents without a known word, which keep their rows: {empty:,}."
    if not dataset.classes:
        return
    if unlabelled := int((dataset.labels < 0).sum()):
        yield f"Unlabelled documents, which are not scored: {unlabelled:,}."
    unseen = np.setdiff1d(np.arange(len(dataset.classes)), dataset.training_classes)
    if len(unseen):
        yield f"Classes without a training document: {len(unseen):,}, such as {dataset.classes[unseen[0]]!r}."
