"""Exact and near duplicates, by MinHash and locality-sensitive hashing (Broder 1997).

Two documents' similarity is the share of the longer one's pairs of neighbouring words that the other has too.
Hashing only proposes documents: each two is then compared exactly.
"""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from textsmm.corpus import words
from textsmm.corpus.arrays import DiskStore, MemoryStore, Ragged, RaggedWriter, Store, distinct, spans
from textsmm.corpus.options import DUPLICATE_THRESHOLD
from textsmm.corpus.records import batched
from textsmm.errors import InputError, option
from textsmm.vectors import Array, blocks

# Below this, hashing would miss many of the pairs.
LEAST_THRESHOLD = 0.6
# Two documents at the default threshold share one of the bands 99 times in 100.
BANDS, BAND_HASHES = 20, 3
# A document is compared with this many others of each bucket, which keeps the work linear.
BUCKET_NEIGHBOURS = 2
_N_HASHES = BANDS * BAND_HASHES
_MULTIPLIERS = np.random.RandomState(0).randint(2**32, size=_N_HASHES, dtype=np.uint32) | 1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Duplicates(NamedTuple):
    """One entry for each document.

    `group` counts from 1, largest first, and is 0 for a document without a duplicate. `similarity` is that
    of the closest one found, and `exact` says that another document has the very same text.
    """

    group: Array
    similarity: Array
    exact: Array

    @property
    def groups(self) -> list[Array]:
        """The rows of each group."""
        rows = np.argsort(self.group, kind="stable")
        return np.split(rows, np.cumsum(np.bincount(self.group, minlength=1)))[1:-1]


def group_duplicates(
    texts: Iterable[str], threshold: float = DUPLICATE_THRESHOLD, *, store: Store | None = None
) -> Duplicates:
    """Group the documents that are joined by a similarity of `threshold` or more. Empty ones join none.

    A `store` on disk takes the four bytes that are kept for each word.

    >>> group_duplicates(["the cat sat on the mat", "dogs bark", "The cat sat on the mat!"]).group.tolist()
    [1, 0, 1]
    """
    if not LEAST_THRESHOLD <= threshold <= 1:
        raise InputError(f"{option('threshold')} must lie between {LEAST_THRESHOLD} and 1, not {threshold}")
    store = store or MemoryStore()
    writer = RaggedWriter(store, "shingles")
    for batch in batched(texts, len):
        shingles, offsets = _shingles(batch)
        writer.append(shingles, np.diff(offsets))
        store.append("signatures", _signatures(shingles, offsets))
        store.append("text_keys", words.keys(batch))
    if not writer.size:
        raise InputError("there are no documents to compare")
    stored, signatures = Ragged(store, "shingles"), store["signatures"]
    everything, is_filled = np.arange(len(stored)), np.diff(stored.offsets) > 1
    _, firsts, text, copies = np.unique(
        store["text_keys"], return_index=True, return_inverse=True, return_counts=True
    )
    exact = (copies[text] > 1) & is_filled

    pairs = _proposed_pairs(signatures, np.sort(firsts[is_filled[firsts]]), threshold)
    similarities = np.concatenate([np.zeros(0), *_similarities(stored, pairs)])
    pairs, similarities = pairs[:, similarities >= threshold], similarities[similarities >= threshold]
    closest = exact.astype(np.float32)
    for side in pairs:
        np.maximum.at(closest, side, similarities)
    links = np.hstack([pairs, [everything[exact], firsts[text[exact]]]])
    return Duplicates(_groups(links, len(stored)), closest, exact)


def duplicate_groups(texts: Iterable[str], scratch: Path | None = None) -> Array:
    """`Duplicates.group` at the default threshold, for a corpus that may be larger than memory."""
    with DiskStore(scratch) as store:
        return group_duplicates(texts, store=store).group


def _shingles(texts: list[str]) -> tuple[Array, Array]:
    """A hash of each two neighbours, in which a text's start and end count as words; and the offsets."""
    found = words.read_words(texts)
    found = words.keep(found, [not words.is_pair(term) for term in found.terms])
    hashes = np.array([zlib.crc32(term.encode()) + 1 for term in found.terms], np.uint64)
    chain = np.insert(hashes[found.codes], found.offsets, 0)
    mixed = _mix(_mix(chain[:-1]) + chain[1:])
    return (mixed >> np.uint64(32)).astype(np.uint32), found.offsets + np.arange(len(texts) + 1)


def _mix(values: Array) -> Array:
    values = (values + _MIXER) * _MIXER
    return np.asarray((values ^ (values >> np.uint64(29))) * _MIXER)


def _signatures(shingles: Array, offsets: Array) -> Array:
    """Each document's least shingle under each of several orders. Sixteen bits tell two of them apart."""
    least = np.empty((_N_HASHES, len(offsets) - 1), np.uint32)
    for first, last in spans(offsets, 50_000):  # So many stay in the cache.
        part, starts = shingles[offsets[first] : offsets[last]], offsets[first:last] - offsets[first]
        for row, multiplier in zip(least, _MULTIPLIERS, strict=True):
            np.minimum.reduceat(part * multiplier, starts, out=row[first:last])
    return np.ascontiguousarray(least.T.astype(np.uint16))


def _proposed_pairs(signatures: Array, rows: Array, threshold: float) -> Array:
    """Pairs of `rows`, as (2, pairs), that share a band and much of the rest of their signatures."""
    jaccard = threshold / (2 - threshold)
    agreeing = _N_HASHES * jaccard - 3 * np.sqrt(_N_HASHES * jaccard * (1 - jaccard))
    found = np.zeros(0, np.int64)
    for band in range(BANDS):
        # One more hash orders a bucket, so that in a large one the likest documents are neighbours.
        columns = np.arange(band * BAND_HASHES, (band + 1) * BAND_HASHES + 1) % _N_HASHES
        keys = np.ascontiguousarray(signatures[:, columns[::-1]][rows], "<u2").view("<u8")[:, 0]
        order = np.argsort(keys, kind="stable")
        buckets, members, new = keys[order] >> np.uint64(16), rows[order], [found]
        for step in range(1, BUCKET_NEIGHBOURS + 1):
            shared = np.flatnonzero(buckets[step:] == buckets[:-step])
            for part in blocks(len(shared), _N_HASHES):
                left, right = np.sort([members[shared[part]], members[shared[part] + step]], axis=0)
                close = (signatures[left] == signatures[right]).sum(axis=1) >= agreeing
                new.append(left[close] * len(signatures) + right[close])
        found = distinct(np.concatenate(new))
    return np.array(np.divmod(found, len(signatures)))


def _similarities(shingles: Ragged, pairs: Array) -> Iterator[Array]:
    def tagged(rows: Array) -> Array:
        """The distinct shingles of each row, with its place in the upper bits."""
        values, sizes = shingles.gather(rows)
        return distinct(np.repeat(np.arange(len(rows)) << 32, sizes) | values)

    costs = np.diff(shingles.offsets)[pairs].sum(axis=0)
    for first, last in spans(np.concatenate([[0], np.cumsum(costs)]), 1_000_000):
        sides = [tagged(rows) for rows in pairs[:, first:last]]
        both = np.sort(np.concatenate(sides))
        common = np.bincount(both[1:][both[1:] == both[:-1]] >> 32, minlength=last - first)
        yield common / np.maximum(*(np.bincount(side >> 32) for side in sides))


def _groups(links: Array, n_documents: int) -> Array:
    graph = sparse.coo_matrix((np.ones(links.shape[1], bool), tuple(links)), (n_documents, n_documents))
    components = connected_components(graph, directed=False)[1]
    sizes = np.bincount(components)
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.asarray(np.where(sizes > 1, numbers, 0)[components])
