"""Which words share a stem, and in what language."""

from collections.abc import Mapping, Sequence
from functools import cache

import Stemmer

from textsmm.corpus.stop_words import language_list, languages
from textsmm.corpus.tokenizer import Tokenizer
from textsmm.corpus.words import TOKENIZER
from textsmm.vectors import Array

_UNACCENTED = Tokenizer(strip_accents=True)
# Stop words make up about 40% of running text, and a tenth of titles. Less than this is chance.
_LEAST_STOP_SHARE = 0.04


def stems(words: Sequence[str], language: str) -> list[str]:
    """Snowball's stems, without accents or the underscores of _emphasis_."""
    stemmed = Stemmer.Stemmer(language, 0).stemWords([word.strip("_") for word in words])
    return [stem if stem.isascii() else _UNACCENTED.normalize(stem) for stem in stemmed]


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(map(TOKENIZER.normalize, language_list(language)))


def find_language(numbers: Mapping[str, int], totals: Array) -> str:
    """That of Snowball's languages whose stop words are commonest, or else English."""

    def share(language: str) -> float:
        found = [numbers[word] for word in stop_words(language) if len(word) > 1 and word in numbers]
        return float(totals[found].sum() / max(totals.sum(), 1))

    likeliest = max(sorted(set(languages().values()) & set(Stemmer.algorithms())), key=share)
    return likeliest if share(likeliest) >= _LEAST_STOP_SHARE else "english"
