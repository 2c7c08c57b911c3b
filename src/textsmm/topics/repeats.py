"""Keeping repeated text from deciding the topics: footers and other boilerplate, and copies of a document."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from textsmm.topics import defaults
from textsmm.vectors import Array, Matrix, blocks, sample_rows

# Boilerplate is a run of at least PASSAGE_WORDS words that is in PASSAGE_SHARE of the distinct documents.
PASSAGE_WORDS = 8
PASSAGE_SHARE = 0.005
# A shorter run, such as "sent from my phone", must end more of them.
SHORT_FOOTER_WORDS = 4
SHORT_FOOTER_SHARE = 0.04
MIN_PASSAGE_DOCUMENTS = 8
MAX_PASSAGES = 60
# It is looked for in so many documents, and so far from each end.
SEARCHED_DOCUMENTS = 2000
SEARCHED_CHARACTERS = 1500
# A word with the space before it. In Thai, Japanese and Chinese, a character counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf" ?(?:[^ {_UNSPACED}]+|[{_UNSPACED}])")

# Where boilerplate and copies are this share of a corpus's words, they have shaped the vectors fitted on it.
SHAPING_SHARE = 0.2

# Near copies have this cosine between their sets of words. A few of each are kept, because a corpus of
# short texts can repeat itself honestly.
COPY_COSINE = 0.8
KEPT_COPIES = 10
N_PROBES = 200


def find_boilerplate(texts: Sequence[str]) -> list[str]:
    """The passages that many different documents share word for word, longest first."""
    rows = sample_rows(len(texts), SEARCHED_DOCUMENTS)
    sample = [_WORD.findall(text) for text in dict.fromkeys(_ends(texts[row]) for row in rows.tolist())]
    enough = max(MIN_PASSAGE_DOCUMENTS, PASSAGE_SHARE * len(sample))
    windows = [_windows(words) for words in sample]
    tally = Counter(chain.from_iterable(map(set, windows)))
    common = {window: count for window, count in tally.items() if count >= enough}
    passages = Counter(
        passage
        for words, found in zip(sample, windows, strict=True)
        if not common.keys().isdisjoint(found)
        for passage in dict.fromkeys(_runs(words, [common.get(window, 0) for window in found]))
    )
    kept = [passage for passage, count in passages.most_common(MAX_PASSAGES) if count >= enough / 2]
    kept += [footer for footer in _short_footers(sample) if not any(footer in passage for passage in kept)]
    return sorted(kept, key=lambda passage: (-len(passage), passage))


def strip_boilerplate(text: str, passages: Sequence[str]) -> str:
    """The text without the passages. One that has none, or nothing else to say, is returned as it is."""
    # Most texts lack even a passage's longest word, which is quick to see.
    if not any(_longest_word(passage) in text for passage in passages):
        return text
    rest = whole = " ".join(text.split())
    for passage in passages:
        rest = rest.replace(passage, " ")
    return rest if rest != whole and len(_WORD.findall(rest.strip()[:200])) >= 3 else text


@lru_cache(4 * MAX_PASSAGES)
def _longest_word(passage: str) -> str:
    return max(passage.split(" "), key=len)


def _ends(text: str) -> str:
    if len(text) > 2 * SEARCHED_CHARACTERS:
        text = f"{text[:SEARCHED_CHARACTERS]} {text[-SEARCHED_CHARACTERS:]}"
    return " " + " ".join(text.split())


def _windows(words: list[str]) -> list[int]:
    """A hash of each run of PASSAGE_WORDS words."""
    return list(map(hash, zip(*(words[start:] for start in range(PASSAGE_WORDS)), strict=False)))


def _runs(words: list[str], counts: list[int]) -> Iterator[str]:
    """The stretches of common windows, parted where the count jumps: there one passage meets another."""
    start = 0
    for stop, (before, after) in enumerate(pairwise([*counts, 0]), 1):
        if 2 * min(before, after) <= max(before, after):
            if before:
                yield "".join(words[start : stop + PASSAGE_WORDS - 1]).strip()
            start = stop


def _short_footers(sample: list[list[str]]) -> list[str]:
    enough = max(MIN_PASSAGE_DOCUMENTS, SHORT_FOOTER_SHARE * len(sample))
    endings = Counter(
        "".join(words[-length:]).strip()
        for words in sample
        for length in range(SHORT_FOOTER_WORDS, min(PASSAGE_WORDS, len(words)))
    )
    return [ending for ending, count in endings.items() if count >= enough]


def distinct_texts(texts: Sequence[str]) -> Array:
    """The row of one of each set of equal texts."""
    return np.sort(np.fromiter({text: row for row, text in enumerate(texts)}.values(), int))


def distinct_rows(points: Array) -> Array:
    """A bounded sample of the rows that are not zero, with one of each set of equal rows."""
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    keys = np.concatenate([(points[rows] * direction).sum(axis=1) for rows in blocks(*points.shape)])
    rows = np.unique(keys, return_index=True)[1]
    # The sample is the same for every seed, so that only the clustering is left to chance.
    return sample_rows(np.sort(rows[keys[rows] != 0]), defaults.MAX_DOCUMENTS)


def without_near_copies(points: Array, counts: Matrix) -> Array:
    """The rows left when each large set of near copies is thinned to a few.

    Such a set is sure to hold one of some random probes, and that is then its members' nearest probe.
    """
    present = sparse.csr_matrix(counts > 0, dtype=np.float32)
    lengths, rows = np.sqrt(np.diff(present.indptr)), np.arange(len(points))
    while len(rows) > N_PROBES:
        probes = sample_rows(rows, min(N_PROBES, len(rows) // (4 * KEPT_COPIES)), len(rows))
        nearest = probes[(points[rows] @ points[probes].T).argmax(axis=1)]
        shared = np.asarray(present[rows].multiply(present[nearest]).sum(axis=1)).ravel()
        copies = np.flatnonzero(shared >= COPY_COSINE * lengths[rows] * lengths[nearest])
        copies = copies[np.argsort(nearest[copies], kind="stable")]
        places = np.arange(len(copies)) - np.searchsorted(nearest[copies], nearest[copies])
        surplus = copies[places >= KEPT_COPIES]
        rows = np.delete(rows, surplus)
        if len(surplus) < 0.005 * len(rows):
            break
    return rows
