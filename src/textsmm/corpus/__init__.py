"""From files and named corpora to counts, a vocabulary, labels and splits."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

if TYPE_CHECKING:
    from textsmm.corpus.counting import Vectorizer as Vectorizer
    from textsmm.corpus.counting import count_corpus as count_corpus
    from textsmm.corpus.dataset import Dataset as Dataset
    from textsmm.corpus.dataset import Documents as Documents
    from textsmm.corpus.disk import DiskCounts as DiskCounts
    from textsmm.corpus.disk import DiskStrings as DiskStrings
    from textsmm.corpus.named import NAMED_CORPORA as NAMED_CORPORA
    from textsmm.corpus.options import CorpusOptions as CorpusOptions
    from textsmm.corpus.options import Reading as Reading
    from textsmm.corpus.options import VocabularyOptions as VocabularyOptions
    from textsmm.corpus.preparation import prepare as prepare
    from textsmm.corpus.preparation import vocabulary_in_effect as vocabulary_in_effect
    from textsmm.corpus.reader import input_files as input_files
    from textsmm.corpus.reader import iter_corpus as iter_corpus
    from textsmm.corpus.reader import read_corpus as read_corpus
    from textsmm.corpus.reader import source_fingerprint as source_fingerprint
    from textsmm.corpus.records import Corpus as Corpus
    from textsmm.corpus.tokenizer import Tokenizer as Tokenizer

# Imported on first use, so that `--help` can read the options without waiting for SciPy.
_CONTENTS = {
    "counting": ("Vectorizer", "count_corpus"),
    "dataset": ("Dataset", "Documents"),
    "disk": ("DiskCounts", "DiskStrings"),
    "named": ("NAMED_CORPORA",),
    "options": ("CorpusOptions", "Reading", "VocabularyOptions"),
    "preparation": ("prepare", "vocabulary_in_effect"),
    "reader": ("input_files", "iter_corpus", "read_corpus", "source_fingerprint"),
    "records": ("Corpus",),
    "tokenizer": ("Tokenizer",),
}
_HOMES = {name: module for module, names in _CONTENTS.items() for name in names}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES, under=__name__)
