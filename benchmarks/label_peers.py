"""The classifiers that a user would otherwise try, each from raw text."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

HAS_FASTTEXT = find_spec("fasttext") is not None
# A Chinese character, a word or a mark.
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w\s]")


def tfidf(texts: list[str], ngrams: int) -> TfidfVectorizer:
    """scikit-learn's default words or, for Chinese texts, each character."""
    chinese = re.search(r"[\u4e00-\u9fff]", "".join(texts[:10]))
    options = {"token_pattern": _TOKEN.pattern} if chinese else {}
    return TfidfVectorizer(ngram_range=(1, ngrams), sublinear_tf=True, **options)


def linear_svm() -> LinearSVC:
    """With LIBLINEAR's own solver and tolerance. scikit-learn's take longer, for the same accuracy."""
    return LinearSVC(dual=True, tol=0.1, random_state=0)


def fasttext_lines(texts: list[str]) -> list[str]:
    """fastText splits only at spaces."""
    return [" ".join(_TOKEN.findall(text.lower())) for text in texts]


class FastText:
    """25 epochs at a rate of 1, as its tutorial ends up with, on all cores. It takes `fasttext_lines`."""

    def __init__(self, lines: list[str], labels: Any, ngrams: int) -> None:
        import fasttext

        self.classes = sorted(set(labels))
        numbers = {name: number for number, name in enumerate(self.classes)}
        with TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            rows = (f"__label__{numbers[label]} {line}\n" for label, line in zip(labels, lines, strict=True))
            path.write_text("".join(rows), "utf-8", "replace")
            options = {"epoch": 25, "lr": 1.0, "wordNgrams": ngrams, "thread": os.cpu_count(), "verbose": 0}
            # On a small corpus, most of its time would go to filling the default two million rows for pairs.
            buckets = min(2 * (ngrams - 1) * sum(line.count(" ") + 1 for line in lines), 2_000_000)
            self.model = fasttext.train_supervised(str(path), bucket=buckets, **options)

    def predict(self, lines: list[str]) -> list[str]:
        return [
            self.classes[int(found[0].removeprefix("__label__"))] for found in self.model.predict(lines)[0]
        ]
