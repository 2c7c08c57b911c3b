"""What search and the finding of duplicates take for a word. A model's own rule for words plays no part."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
import regex

from textsmm.corpus.markup import without_html
from textsmm.corpus.tokenizer import Tokenizer, split_words
from textsmm.corpus.tokens import Tokens, read_tokens
from textsmm.vectors import Array

TOKENIZER = Tokenizer()
# Curly quotes and dashes must part words as the typewriter's do.
_PUNCTUATION = regex.compile(r"(?V1)[[\p{P}\p{Z}]--\p{ASCII}]")
# Of the signs on a keyboard, only these tell one name from another: C, C++ and C#.
_SIGNS = ("++", "#")


def read_words(texts: Iterable[str]) -> Tokens:
    """Each text's words in order. Single letters, numbers and emoji count too."""
    spaced = (text if text.isascii() else _PUNCTUATION.sub(" ", text) for text in map(without_html, texts))
    tokens = read_tokens(TOKENIZER, spaced)
    return keep(tokens, [_is_word(term) for term in tokens.terms])


def keep(tokens: Tokens, wanted: Sequence[bool]) -> Tokens:
    """Without the terms that are not `wanted`."""
    if all(wanted):
        return tokens
    mask = np.array(wanted)
    places = np.flatnonzero(mask[tokens.codes])
    terms = [term for term, is_wanted in zip(tokens.terms, wanted, strict=True) if is_wanted]
    codes = (np.cumsum(mask, dtype=np.int32) - 1)[tokens.codes[places]]
    return Tokens(terms, codes, np.searchsorted(places, tokens.offsets))


def _is_word(term: str) -> bool:
    return term.lstrip("_")[:1].isalnum() or not term.isascii() or term in _SIGNS


def is_pair(word: str) -> bool:
    """Whether it is two characters of a script without spaces, each of which is a word as well."""
    return not word.isascii() and len(split_words(word)) > 1


def keys(words: Sequence[str]) -> Array:
    """64-bit hashes, by which a word is looked up without loading the list of them."""
    digests = (blake2b(word.encode(errors="replace"), digest_size=8).digest() for word in words)
    return np.frombuffer(b"".join(digests), np.uint64)
