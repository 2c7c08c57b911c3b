import gzip
import os
import pickle
import struct

import numpy as np
import pytest

from textsmm.baselines.word_vectors import read_vectors, train_vectors
from textsmm.corpus import Tokenizer
from textsmm.errors import InputError

IDS = {"café": 1, "moon": 2, "absent": 3}
ROWS = {"Moon": (1, 2), "other": (3, 4), "café": (-0.5, 6), "moon": (7, 8)}
TEXT = ("4 2\n" + "".join(f"{word} {x} {y}\n" for word, (x, y) in ROWS.items())).encode()
BINARY = b"4 2\n" + b"".join(f"{w} ".encode() + struct.pack("<2f", *v) + b"\n" for w, v in ROWS.items())


def read(path, content):
    path.write_bytes(content)
    return {n: vector.tolist() for n, vector in read_vectors(path, IDS, Tokenizer().normalize).items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vec", TEXT),
        ("a.txt", b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n")),
        ("a.txt.gz", gzip.compress(TEXT, mtime=0)),
        ("a.BIN", BINARY),
        ("a.bin.gz", gzip.compress(BINARY, mtime=0)),
    ],
)
def test_each_form_of_a_file_gives_the_same_vectors(tmp_path, name, content):
    assert read(tmp_path / name, content) == {1: [-0.5, 6], 2: [1, 2]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "cannot read"),
        ("a.txt", TEXT[4:], "starts with the number of words"),
        ("a.txt", BINARY, r"only a \.bin file"),
        ("a.bin", BINARY[:-6], "cannot read"),
        ("a.bin.gz", gzip.compress(BINARY, mtime=0)[:30], "cannot be read"),
        ("a.model", pickle.dumps(ROWS), "cannot read"),
        ("a.txt", b"1 2\nother 1 2\n", "no word of the corpus"),
        ("a.txt", b"1 2\nmoon 1 nan\n", "not finite"),
        ("a.txt", b"2 2\nmoon 1\ncafe 1 2\n", "cannot read"),
        ("a.txt", TEXT[:-9], "cut short"),
        ("a.txt", b"1 10001\nmoon 1\n", "from 1 to 10,000"),
        ("a.txt", b"-1 2\nmoon 1 2\n", "cannot read"),
    ],
)
def test_a_bad_file_is_named_in_one_line(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path / name, content)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["a.txt", "a.bin"])
def test_a_download_that_ends_in_zeros_is_refused_where_they_begin(tmp_path, name):
    (path := tmp_path / name).write_bytes(b"5 2\n")
    os.truncate(path, 10**11)
    with pytest.raises(InputError, match="cut short or damaged"):
        read_vectors(path, IDS, str.lower)


def test_gensim_reads_the_same_vectors(tmp_path):
    from gensim.models import KeyedVectors

    words, listed = [f"w{n}" for n in range(300)], KeyedVectors(40)
    listed.add_vectors(words, np.random.default_rng(0).normal(size=(300, 40)).astype(np.float32))
    for name in ("a.txt", "a.bin"):
        listed.save_word2vec_format(str(tmp_path / name), binary=name == "a.bin")
        found = read_vectors(tmp_path / name, {word: n + 1 for n, word in enumerate(words)}, str.lower)
        np.testing.assert_allclose(list(found.values()), listed.vectors, rtol=1e-6)


def test_words_of_one_context_get_near_vectors():
    rng = np.random.default_rng(0)
    texts = [rng.integers(50 * (n % 2), 50 * (n % 2 + 1), 20).tolist() for n in range(200)]
    found = train_vectors(texts, 8, seed=0)
    vectors = np.array([found[word] / np.linalg.norm(found[word]) for word in range(100)])
    assert (vectors[:50] @ vectors[:50].T).min() > (vectors[:50] @ vectors[50:].T).max()
