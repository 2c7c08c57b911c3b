"""The part of a document that matched a query."""

import unicodedata
from collections.abc import Iterator, Mapping

from textsmm.corpus.markup import without_html
from textsmm.corpus.words import TOKENIZER
from textsmm.search.defaults import PASSAGE_CHARACTERS

# Of each word, so that a book costs little more than a page.
_MOST_OCCURRENCES = 200
# A cut looks this far for a space.
_LONGEST_WORD = 25
_SPACE_OUT = bytes(c if chr(c).isalnum() else ord(" ") for c in range(256))

Matches = Mapping[str, tuple[int, float]]


def passage(text: str, matches: Matches, size: int = PASSAGE_CHARACTERS) -> str:
    """About `size` characters around the weightiest run of matching words, or else the opening.

    `matches` gives each word's stem and worth. A stem counts once.

    >>> passage("We saw Rome first. Later we went to Pompeii by train, and home.", {"pompeii": (0, 1)}, 30)
    '... we went to Pompeii by train, ...'
    """
    text = " ".join(without_html(text).split())
    if len(text) <= size:
        return text
    folded = TOKENIZER.normalize(text)
    if len(folded) != len(text):  # Places in the one must be places in the other.
        text = unicodedata.normalize("NFKC", text)
        text = text if len(text) == len(folded) else folded
    found = sorted(_occurrences(folded, matches))
    first, last = _best_run(found, size)
    start = max(0, min((first + last - size) // 2, len(text) - size))
    end = start + size
    if start and (space := text.find(" ", start - 1, min(first, start + _LONGEST_WORD))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LONGEST_WORD), end + 1)) >= 0:
        end = space
    return "... " * (start > 0) + text[start:end] + " ..." * (end < len(text))


def _occurrences(text: str, matches: Matches) -> Iterator[tuple[int, int, int, float]]:
    """The start, end, stem and worth of each. Some scripts show no bounds, so only ASCII must stand free."""
    spaced = f" {text} ".encode("ascii", "replace").translate(_SPACE_OUT).decode()
    for word, (stem, worth) in matches.items():
        within, wanted = (spaced, f" {word} ") if word.isascii() and word.isalnum() else (text, word)
        at = -1
        for _ in range(_MOST_OCCURRENCES):
            if (at := within.find(wanted, at + 1)) < 0:
                break
            yield at, at + len(word), stem, worth


def _best_run(found: list[tuple[int, int, int, float]], size: int) -> tuple[int, int]:
    """Where the run starts and ends. Of equals, the shortest wins."""
    most, run = (0.0, 0), (0, 0)
    for number, (start, *_) in enumerate(found):
        worths: dict[int, float] = {}
        total, last = 0.0, start
        for _, end, stem, worth in found[number : number + size // 2]:
            if end - start > size:
                break
            if worth > (counted := worths.get(stem, 0)):
                worths[stem], total, last = worth, total + worth - counted, end
        if (merit := (round(total, 6), start - last)) > most:
            most, run = merit, (start, last)
    return run
