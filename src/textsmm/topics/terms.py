"""The words and phrases that may describe a topic, and the number of each leaf's documents that have them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import regex
from scipy import sparse

from textsmm.corpus.counting import Vectorizer
from textsmm.corpus.tokenizer import UNSPACED, Tokenizer
from textsmm.vectors import Array, Matrix, one_hot

# Phrases and addresses are read from a random sample of this many characters, and this many of a document.
READ_CHARACTERS = 1_500_000
DOCUMENT_CHARACTERS = 4000
MIN_PHRASE_DOCUMENTS = 3
# Without spaces, characters are only a piece of a word if one more goes with them this often.
FRAGMENT_SHARE = 0.7
# A language's stop words apply if they are this share of all the words.
LANGUAGE_SHARE = 0.1

# What scikit-learn's English list lacks: auxiliaries, halves of contractions, bits of addresses, greetings.
_ALSO_STOPPED = """aren couldn did didn didnt does doesn doesnt doing don dont got hadn hasn haven having im
isn ive just ll said says shall shouldn ve wasn weren won wouldn com http https www
hello hi thank thanks"""
# Words of that list which mean something in a phrase: "interest rate", "operating system", "top up".
_IN_PHRASES = frozenset({"bill", "call", "fire", "interest", "name", "system", "top"})
_PARTICLES = frozenset({"up", "out", "off"})

_ADDRESS = regex.compile(r"://|www\.|\w@\w|\w\.(?:com|edu|gov|org)\b")
_UNIT = regex.compile(rf"(?V1){UNSPACED}\p{{M}}*|[\w--{UNSPACED}]+|\s(?={UNSPACED})|[^\w\s\-]")
_CHARACTER = regex.compile(rf"(?V1){UNSPACED}\p{{M}}*")
_LETTER = regex.compile(r"\p{L}")


def stop_words(vocabulary: Sequence[str], totals: Array) -> frozenset[str]:
    """Those of English, and of any other language that the corpus is written in."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from stop_words import AVAILABLE_LANGUAGES, get_stop_words

    stopped = english = frozenset({*ENGLISH_STOP_WORDS, *_ALSO_STOPPED.split()})
    tally = dict(zip(vocabulary, totals.tolist(), strict=True))
    for language in set(AVAILABLE_LANGUAGES) - {"english"}:
        words = set(get_stop_words(language))
        if sum(tally.get(word, 0) for word in words - english) > LANGUAGE_SHARE * totals.sum():
            stopped |= words
    return stopped


def is_content_term(term: str, stopped: frozenset[str]) -> bool:
    """Whether it is neither a stop word, a number nor one character, and has no such word at an end."""
    words = term.lower().split() or [""]
    return all(
        word not in stopped and (word.isascii() or not _CHARACTER.fullmatch(word)) and _LETTER.search(word)
        for word in {words[0], words[-1]}
    )


def count_terms(
    counts: Matrix,
    vocabulary: Sequence[str],
    leaves: Array,
    texts: Sequence[str],
    tokenizer: Tokenizer,
) -> tuple[list[str], sparse.csr_matrix]:
    """The terms, and their documents in each leaf. `texts` are those of the first rows, in random order."""
    present, by_leaf = sparse.csr_matrix(counts > 0, dtype=np.float32), one_hot(leaves).T
    frequencies = sparse.csc_matrix(by_leaf @ present)
    stopped = stop_words(vocabulary, np.asarray(counts.sum(axis=0)).ravel())
    seen = np.flatnonzero(np.diff(frequencies.indptr)).tolist()
    phrases, unwanted = _find_phrases(texts, stopped, tokenizer)
    unwanted |= set(phrases)
    columns = [i for i in seen if is_content_term(vocabulary[i], stopped) and vocabulary[i] not in unwanted]
    # Something must name the topics of a corpus of numbers, as when counts come without their words.
    columns = columns or seen
    # Few of a leaf's texts were read. So a phrase is counted wherever all of its words are, and that is
    # scaled by how often, in the texts that were read, those words made the phrase.
    together = _have_all_words(present, list(phrases), vocabulary, tokenizer)
    chances = np.asarray(together[: len(texts)].sum(axis=0)).ravel()
    rates = np.minimum(np.fromiter(phrases.values(), float) / np.maximum(chances, 1), 1)
    both = sparse.hstack([frequencies[:, columns], (by_leaf @ together).multiply(rates)], "csr")
    return [*(vocabulary[column] for column in columns), *phrases], both


def _have_all_words(
    present: sparse.csr_matrix, phrases: list[str], vocabulary: Sequence[str], tokenizer: Tokenizer
) -> sparse.csr_matrix:
    """Ones of shape (documents, phrases)."""
    parts = Vectorizer(tokenizer, vocabulary).transform(phrases).sign()
    # A single character is in many documents, and adds nothing to the pairs that hold it.
    parts = sparse.csr_matrix(parts.multiply(np.array([len(word) > 1 for word in vocabulary])))
    parts.eliminate_zeros()
    shared = sparse.csr_matrix(present @ parts.T)
    shared.data = (shared.data == np.diff(parts.indptr)[shared.indices]).astype(np.float32)
    return shared


def _find_phrases(
    texts: Sequence[str], stopped: frozenset[str], tokenizer: Tokenizer
) -> tuple[dict[str, int], set[str]]:
    """The recurring phrases with their numbers of texts, and the pieces of addresses and of longer words."""
    stopped |= tokenizer.stopped
    in_addresses, elsewhere = Counter[str](), Counter[str]()
    documents = []
    for text in texts:
        pieces = tokenizer.normalize(text).split()
        for place, piece in enumerate(pieces):
            if not piece.isalpha() and piece.isascii() and _ADDRESS.search(piece):
                in_addresses.update(tokenizer(piece))
                pieces[place] = "."
        documents.append(_UNIT.findall(" ".join(pieces)))
        elsewhere.update(documents[-1])
    joiners = {unit: _joiner(unit, stopped) for unit in elsewhere}
    tally = Counter(phrase for units in documents for phrase in set(_phrases(units, joiners)))
    recurring = {
        phrase for phrase, count in tally.items() if count >= MIN_PHRASE_DOCUMENTS and len(phrase) > 2
    }
    fragments = {
        part
        for phrase in recurring
        for part in (phrase[1:], phrase[:-1])
        if " " not in phrase and tally[phrase] >= FRAGMENT_SHARE * tally[part]
    }
    kept = {phrase: tally[phrase] for phrase in sorted(recurring - fragments)}
    return kept, fragments | {word for word, count in in_addresses.items() if count > elsewhere[word]}


def _joiner(unit: str, stopped: frozenset[str]) -> str | None:
    """What joins it to its neighbours in a phrase, or `None` if it ends one."""
    if _CHARACTER.fullmatch(unit):
        return ""
    if unit in _IN_PHRASES or unit in _PARTICLES or (len(unit) > 1 and is_content_term(unit, stopped)):
        return " "
    return None


def _phrases(units: list[str], joiners: dict[str, str | None]) -> Iterator[str]:
    """Two or three words in a row, or two to five characters of a script without spaces."""
    for joiner, group in groupby(units, joiners.__getitem__):
        if joiner is not None and len(run := list(group)) > 1:
            for length in (2, 3) if joiner else (2, 3, 4, 5):
                for start in range(len(run) - length + 1):
                    if run[start] not in _PARTICLES:
                        yield joiner.join(run[start : start + length])
