"""From files and named corpora to counts, a vocabulary, labels and splits."""

from textsmm.corpus.counting import Vectorizer, count_corpus
from textsmm.corpus.dataset import Dataset, Documents
from textsmm.corpus.disk import DiskCounts, DiskStrings
from textsmm.corpus.named import NAMED_CORPORA
from textsmm.corpus.options import CorpusOptions, VocabularyOptions
from textsmm.corpus.preparation import prepare
from textsmm.corpus.reader import iter_corpus, read_corpus, source_fingerprint
from textsmm.corpus.records import Corpus
from textsmm.corpus.tokenizer import Tokenizer

__all__ = [
    "NAMED_CORPORA",
    "Corpus",
    "CorpusOptions",
    "Dataset",
    "DiskCounts",
    "DiskStrings",
    "Documents",
    "Tokenizer",
    "Vectorizer",
    "VocabularyOptions",
    "count_corpus",
    "iter_corpus",
    "prepare",
    "read_corpus",
    "source_fingerprint",
]
