"""The corpora that have a name instead of a path."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException
from tarfile import TarError
from typing import Any

from textsmm.corpus.api_docs import api_docs
from textsmm.corpus.records import Record
from textsmm.errors import InputError

_UUENCODED = re.compile(r"(?:^M[ -`]{60}\n){5}", re.M)
_SUBJECT = re.compile(r"^Subject:(?:[ \t]*re(?:\^?\d+|\[\d+\])?:)*(.*)", re.M | re.I)
_PAPER_WORD = "[a-z]{2,}"


def _newsgroups(*, paper: bool) -> Iterator[Record]:
    from sklearn.datasets import fetch_20newsgroups

    try:
        posts = fetch_20newsgroups(subset="all", shuffle=False, n_retries=1)
    except (OSError, EOFError, HTTPException, TarError) as error:
        raise InputError(
            f"20 Newsgroups could not be downloaded ({error}): connect and run again, or set "
            "SCIKIT_LEARN_DATA to a copy of ~/scikit_learn_data from a machine that has fetched it, "
            "or use the source api-docs, which needs no network"
        ) from error
    for text, file in zip(posts.data, posts.filenames, strict=True):
        folder, label, number = file.replace("\\", "/").split("/")[-3:]
        split, subject = folder.rpartition("-")[2], _SUBJECT.search(text)
        if paper:
            text = text.partition("\n\n")[2]
            if _UUENCODED.search(text) or not re.search(_PAPER_WORD, text.lower()):
                continue
        # Posts of one thread quote each other, so a validation cut between them would reward memorising.
        yield Record(f"{split}/{label}/{number}", text, label, split, subject[1] if subject else "")


@dataclass(frozen=True)
class NamedCorpus:
    """`vocabulary` and `min_total` are a protocol's rule for words; the text changes with `packages`.

    A `published_split` is cut as it always was, whatever near duplicates it has, so that scores compare.
    """

    description: str
    records: Callable[[], Iterator[Record]]
    packages: tuple[str, ...] = ()
    vocabulary: dict[str, Any] = field(default_factory=dict)
    min_total: int = 0
    published_split: bool = False


NAMED_CORPORA = {
    "api-docs": NamedCorpus(
        "The API documentation of the installed SciPy and scikit-learn, labelled by subpackage.",
        api_docs,
        packages=("scipy", "scikit-learn"),
    ),
    "20newsgroups-paper": NamedCorpus(
        "20 Newsgroups by date, under the paper's protocol: no headers, and words seen twice in the corpus.",
        partial(_newsgroups, paper=True),
        vocabulary={"pattern": _PAPER_WORD, "min_df": 1, "strip_html": False},
        min_total=2,
        published_split=True,
    ),
    "20newsgroups-full": NamedCorpus(
        "20 Newsgroups by date, under the full protocol: whole posts, with their headers.",
        partial(_newsgroups, paper=False),
        vocabulary={"ascii_only": True, "strip_html": False},
        published_split=True,
    ),
}
