"""Keeping footers and other passages that many documents share from deciding the topics."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

from textsmm.corpus.markup import without_html
from textsmm.vectors import sample_rows

# Boilerplate is a run of at least PASSAGE_WORDS words that is in PASSAGE_SHARE of the distinct documents.
PASSAGE_WORDS = 8
PASSAGE_SHARE = 0.005
# A shorter run, such as "sent from my phone", must end more of them.
SHORT_FOOTER_WORDS = 4
SHORT_FOOTER_SHARE = 0.04
MIN_PASSAGE_DOCUMENTS = 8
MAX_PASSAGES = 60
# A passage that mostly comes with fewer words than this is itself what its documents say.
MESSAGE_WORDS = 3
# Boilerplate is looked for in so many documents, and so far from each end.
SEARCHED_DOCUMENTS = 2000
SEARCHED_CHARACTERS = 1500
# A word with the space before it. In Thai, Japanese and Chinese, a character counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf" ?(?:[^ {_UNSPACED}]+|[{_UNSPACED}])")


def find_boilerplate(texts: Sequence[str], *, strip_html: bool = False) -> list[str]:
    """The passages that many different documents share word for word, longest first."""
    chosen = (texts[row] for row in sample_rows(len(texts), SEARCHED_DOCUMENTS).tolist())
    ends = map(_ends, map(without_html, chosen) if strip_html else chosen)
    sample = [_WORD.findall(text) for text in dict.fromkeys(ends)]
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
    kept.sort(key=lambda passage: (-len(passage), passage))
    joined = ["".join(words) for words in sample]
    return [passage for passage in kept if not _is_message(passage, joined, kept)]


def _is_message(passage: str, texts: list[str], passages: list[str]) -> bool:
    """Whether most of the texts that have it say little else, as notices from a template do."""
    is_bare = [_n_words(_without(text, passages)) < MESSAGE_WORDS for text in texts if passage in text]
    return 2 * sum(is_bare) > len(is_bare)


def strip_boilerplate(
    text: str, passages: Sequence[str], min_own_words: int = 1, *, strip_html: bool = False
) -> str:
    """The text without the passages. One that has none, or nothing else to say, is returned as it is.

    With `strip_html` the tags go first, because half of one that a passage left behind would count as words.
    """
    shown = without_html(text) if strip_html and passages else text
    # Most texts lack even a passage's longest word, which is quick to see.
    if not any(_longest_word(passage) in shown for passage in passages):
        return text
    rest = _without(whole := " ".join(shown.split()), passages)
    return rest if rest != whole and _n_words(rest) >= min_own_words else text


def _without(text: str, passages: Sequence[str]) -> str:
    for passage in passages:
        text = text.replace(passage, " ")
    return text


def _n_words(text: str) -> int:
    """Of its opening, which is enough to tell a few from many."""
    return len(_WORD.findall(text.strip()[:200]))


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
    """The stretches of common windows, parted where the count jumps: there one passage meets another.

    The words in which their windows overlap belong to the commoner one.
    """
    start, overlap = 0, PASSAGE_WORDS - 1
    for stop, (before, after) in enumerate(pairwise([*counts, 0]), 1):
        if 2 * min(before, after) <= max(before, after):
            end = stop if after > before else stop + overlap
            if before and end - start >= PASSAGE_WORDS:
                yield "".join(words[start:end]).strip()
            start = end


def _short_footers(sample: list[list[str]]) -> list[str]:
    enough = max(MIN_PASSAGE_DOCUMENTS, SHORT_FOOTER_SHARE * len(sample))
    endings = Counter(
        "".join(words[-length:]).strip()
        for words in sample
        for length in range(SHORT_FOOTER_WORDS, min(PASSAGE_WORDS, len(words)))
    )
    return [ending for ending, count in endings.items() if count >= enough]
