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

on_first_use(__name__)  # So that `--help` can read the options without waiting for SciPy.
