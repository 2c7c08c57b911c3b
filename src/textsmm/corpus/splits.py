"""Seeded, stratified splits that keep duplicates and groups together."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha1
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from textsmm.corpus.duplicates import group_duplicates
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import Corpus
from textsmm.errors import InputError, option, remedy

Mask = NDArray[np.bool_]
PARTS = ("train", "validation", "test")
# A chain of near duplicates with more documents than this, and more than this share of their classes, is
# a template. New documents will be as alike, and on one side it would leave the other without its classes.
TEMPLATE_DOCUMENTS, TEMPLATE_SHARE = 20, 0.25


def content_keys(batch: Corpus) -> bytes:
    """Eight bytes for each document, equal for those that differ only in spacing or ASCII case."""
    if batch.counts is None:
        return text_keys(batch.texts or [])
    counts = batch.counts
    entries = np.column_stack([counts.indices, counts.data])
    return b"".join(_key(entries[start:end].tobytes()) for start, end in pairwise(counts.indptr))


def text_keys(texts: list[str]) -> bytes:
    lower = bytes(range(256)).lower()
    return b"".join(_key(text.encode(errors="replace").translate(lower, b" \t\r\n")) for text in texts)


def _key(content: bytes) -> bytes:
    return sha1(content, usedforsecurity=False).digest()[:8] if content else bytes(8)


def link(*keys: NDArray[np.uint64]) -> NDArray[Any]:
    """Number the sets of documents that are joined by any shared key. The key 0 joins nothing."""
    size = len(keys[0])
    links = sparse.csr_matrix((size, size), dtype=bool)
    for key in keys:
        rows = np.flatnonzero(key)
        _, first, inverse = np.unique(key[rows], return_index=True, return_inverse=True)
        links += sparse.csr_matrix((np.ones(len(rows), bool), (rows, rows[first][inverse])), links.shape)
    return np.asarray(connected_components(links, directed=False)[1])


def join_duplicates(
    groups: NDArray[Any], duplicates: NDArray[Any], labels: NDArray[Any], notes: list[str]
) -> NDArray[Any]:
    """Join the `groups` that share a number of `duplicates`, except where that would make a template."""
    keys = (groups + 1).astype(np.uint64)
    joined, classes = link(keys, duplicates.astype(np.uint64)), labels.astype(np.int64) + 1
    _, cell, cell_sizes = np.unique(classes * len(joined) + joined, return_inverse=True, return_counts=True)
    sizes = np.bincount(joined)
    shares = np.bincount(joined, cell_sizes[cell] / np.bincount(classes)[classes]) / sizes
    is_template = ((sizes > TEMPLATE_DOCUMENTS) & (shares > TEMPLATE_SHARE))[joined]
    if parted := int((is_template & (np.bincount(groups)[groups] < sizes[joined])).sum()):
        notes.append(f"{parted:,} documents are in chains of near duplicates too large to keep together.")
    return link(keys, np.where(is_template, 0, duplicates).astype(np.uint64))


def needs_cut(given: NDArray[Any], options: CorpusOptions) -> bool:
    """Whether `make_splits` has a part to cut itself."""
    has_training, has_validation, has_test = np.bincount(given, minlength=len(PARTS)) > 0
    cuts_validation = options.validation_size and not (has_validation and has_training)
    return bool(options.folds or cuts_validation or (options.test_size and not has_test))


def text_groups(texts: list[str], labels: NDArray[Any]) -> NDArray[Any]:
    """The groups that `prepare` keeps together, of texts that are in memory."""
    groups = link(np.frombuffer(text_keys(texts), np.uint64))
    return join_duplicates(groups, group_duplicates(texts).group, labels, [])


@dataclass
class Splitter:
    """Cuts whole groups, class by class. With any labels, unlabelled documents are left to training."""

    labels: NDArray[Any]
    groups: NDArray[Any]
    random: np.random.Generator
    label_matrix: sparse.csr_matrix | None = None

    def _strata(self, among: Mask) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Each class's groups in random order, with their sizes."""
        sizes = np.bincount(self.groups[among], minlength=len(self.groups))
        classes = np.full(len(sizes), -1)
        np.maximum.at(classes, self.groups[among], self.labels[among])
        groups = self.random.permutation(np.flatnonzero(classes >= 0 if classes.max() >= 0 else sizes))
        groups = groups[np.argsort(classes[groups], kind="stable")]
        for members in np.split(groups, np.flatnonzero(np.diff(classes[groups])) + 1):
            yield members, sizes[members]

    def cut(self, among: Mask, share: float) -> Mask:
        """About `share` of each class. A class always keeps its largest group."""
        taken = np.zeros(len(self.groups), bool)
        owed = 0.0  # Rounding is carried over, so that many small classes still give their share.
        for members, sizes in self._strata(among):
            if len(members) < 2:
                continue
            owed += share * sizes.sum()
            free = (np.arange(len(members)) != sizes.argmax()) & (sizes < 2 * owed)
            chosen = free & (np.cumsum(sizes * free) - sizes / 2 < owed)
            taken[members[chosen]] = True
            owed = min(owed - sizes[chosen].sum(), 1.0)
        # Duplicates with different labels, and documents with several, can carry off a class's last ones.
        matrix = self.label_matrix
        rows, labels = (np.arange(len(among)), self.labels) if matrix is None else matrix.nonzero()
        lost = among[rows] & ~np.isin(labels, labels[(among & ~taken[self.groups])[rows]])
        taken[self.groups[rows[lost][np.unique(labels[lost], return_index=True)[1]]]] = False
        return np.asarray(among & taken[self.groups])

    def folds(self, n_folds: int) -> NDArray[np.int16]:
        """Deal each class's groups, the largest first, to the folds in turn."""
        strata = self._strata(np.ones(len(self.groups), bool))
        dealt = np.concatenate([members[np.argsort(-sizes, kind="stable")] for members, sizes in strata])
        if len(dealt) < n_folds:
            raise InputError(
                f"{option('folds')}={n_folds} needs as many distinct documents to score; "
                f"there are {len(dealt)}"
            )
        folds = np.full(len(self.groups), -1, np.int16)
        folds[dealt] = np.arange(len(dealt)) % n_folds
        return np.asarray(folds[self.groups])


def make_splits(
    labels: NDArray[Any],
    groups: NDArray[Any],
    given: NDArray[Any],
    options: CorpusOptions,
    notes: list[str],
    label_matrix: sparse.csr_matrix | None = None,
) -> dict[str, Any]:
    """The `train`, `validation`, `test` and `folds` of a dataset. `given` indexes `PARTS`."""
    splitter = Splitter(labels, groups, np.random.default_rng(options.seed), label_matrix)
    validation, test, folds = given == 1, given == 2, None
    if not (given == 0).any() and validation.any():
        notes.append("There is no training part, so the validation part is used for training.")
        validation = np.zeros_like(validation)
    if options.folds:
        pooled = "; the source's test documents are pooled with the rest" if test.any() else ""
        notes.append(f"Scored by {options.folds}-fold cross-validation{pooled}.")
        test, folds = np.zeros_like(test), splitter.folds(options.folds)
    elif test.all():
        raise InputError(
            f"every document is marked as test; {remedy('split_column', 'none')} to have them split"
        )
    elif test.any():
        notes.append("The test documents are those that the source gives.")
    elif options.test_size:
        test = splitter.cut(~np.isin(groups, groups[validation]), options.test_size)
        notes.append(
            f"Held out {test.sum():,} test documents (seed {options.seed}), with duplicates kept together."
            if test.any()
            else f"There are too few distinct documents to hold any out; {remedy('folds')} to score them."
        )
    if not validation.any():
        validation = splitter.cut(~test, options.validation_size)
    return {"train": ~test, "validation": validation, "test": test, "folds": folds}
