import gzip

import numpy as np
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from textsmm.corpus import CorpusOptions, DiskCounts, prepare, read_corpus
from textsmm.errors import InputError

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 13, 0], [0, 0, 0]])
MARKET = "%%MatrixMarket matrix coordinate real general\n"
WRITTEN = {
    "a.mm": MARKET + "4 3 3   \n1 1 2.0\n1 3 1\n3 2 13",
    "docword.a.txt.gz": gzip.compress(b"4\r\n3\r\n3\r\n1 1 2\r\n1 3 1\r\n3 2 13\r\n"),
    "a.ldac": "2 0:2 2:1\n0\n1 1:13\n0\n",
    "ldac.dat": "2 0:2 2:1\n0\n1 1:13\n0\n",
    "a.svmlight": "# made by hand\n0 1:2 3:1\n0\n0 2:13 # why\n0",
    "svmlight.txt": "0 1:2 3:1\n0\n0 2:13\n0\n",
}


@pytest.mark.parametrize("name", WRITTEN)
def test_text_formats_keep_empty_documents(write, name):
    corpus = read_corpus(write(name, WRITTEN[name]))
    np.testing.assert_array_equal(corpus.counts.toarray(), COUNTS)
    assert (corpus.labels, corpus.vocabulary, corpus.texts) == ([None] * 4, ["0", "1", "2"], None)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", sparse.save_npz),
        ("a.mtx", io.mmwrite),
        ("a.svm", lambda path, counts: dump_svmlight_file(counts, [1, 2, 1, 2], path)),
        ("a", lambda path, counts: DiskCounts.write(path, [counts])),
    ],
)
def test_files_from_libraries_with_words_and_labels(write, tmp_path, name, save):
    save(str(tmp_path / name), sparse.csr_matrix(COUNTS))
    write("a.vocab", "\ufeffred\r\nnull\r\nblue\r\n\r\n")
    write("a.labels", "01\n\nx\n01\n")
    dataset = prepare(CorpusOptions(source=tmp_path / name))
    np.testing.assert_array_equal(dataset.counts.toarray(), COUNTS)
    assert (dataset.vocabulary, dataset.classes) == (["red", "null", "blue"], ["01", "x"])
    assert (dataset.labels.tolist(), dataset.tokenizer) == ([0, -1, 1, 0], None)


def test_train_and_test_agree_on_the_first_index(write):
    corpus = read_corpus(write("a.svm", "+1 0:1 2:5\n"), test_source=write("b.svm", "-1 1:7\n"))
    assert corpus.counts.toarray().tolist() == [[1, 0, 5], [0, 7, 0]]
    assert (corpus.labels, corpus.split) == (["+1", "-1"], ["train", "test"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mm", MARKET + "2 2 1\n1 1 -1\n", "not negative"),
        ("a.mm", MARKET + "2 2 1\n1 1 nan\n", "finite"),
        ("a.mm", MARKET + "2 2 2\n1 1 1\n", "not valid Matrix Market"),
        ("a.mm", MARKET + "9000000000000 2 1\n1 1 1\n", "GB of memory"),
        ("a.ldac", "1 9000000000000:1\n", "GB of memory"),
        ("a.ldac", "1 0:1\n3 0:1\n", "line 2"),
        ("a.ldac", "1 7:1\n", "2 words for 8 columns"),
        ("a.svm", "1:2 2:1\n", "start with a label"),
        ("a.npz", "junk", "not valid SciPy"),
    ],
)
def test_bad_counts_are_refused(write, name, content, message):
    write("a.vocab", "one\ntwo\n")
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mm", MARKET.replace("real", "integer") + "4 3 3\n1 1 +2\n1 3 1.0\n3 2 1.3e+01\n"),
        ("a.mm", MARKET.lower() + "% note\n\n4.0 3 3\n1.0 1 2\n1 3e+00 1\n3\t2.0\t13\n"),
        ("a.mm", MARKET + "4 3 3\n1 1.0 2\n1 3 1\n3 2 13\n"),
        ("docword.txt", "4   \n3   \n3   \n1 1 2.0\n1 3 +1\n3 2 1.3e1\n"),
        ("ldac.dat", "2\t0:2.0  2e+00:+1\n0 \n1 1.0:1.3E1\n0\n"),
        ("svm.txt", "0 qid:1 1:+2 3e+00:1.0\n0.0\n+0 2:13\n0\n"),
    ],
)
def test_numbers_in_any_spelling(write, name, content):
    corpus = read_corpus(write(name, content))
    np.testing.assert_array_equal(corpus.counts.toarray(), COUNTS)
    assert corpus.classes == []


def test_a_label_of_svmlight_is_a_number(write):
    assert read_corpus(write("a.svm", "+1 1:1\n1.0 1:1\n-1 2:1\n1 1:1\n")).labels == ["+1", "+1", "-1", "+1"]


def test_words_in_rows_are_refused(write):
    write("vocab.txt", "toner\npaper\ntray\nrefund\n")
    with pytest.raises(InputError, match=r"a word for each row of a\.mm: transpose"):
        read_corpus(write("a.mm", WRITTEN["a.mm"]))


def test_a_model_remembers_that_words_count_from_zero(write):
    reading = read_corpus(write("a.svm", "1 0:1 2:5\n")).reading
    new = CorpusOptions(source=write("b.svm", "1 1:7\n")).for_model(reading)
    assert read_corpus(new).counts.toarray().tolist() == [[0, 7]]
