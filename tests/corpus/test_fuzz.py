"""Any file gives a result or an `InputError` of one line."""

import csv
import gzip
import io
import os
import random

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from textsmm.corpus import CorpusOptions, prepare, read_corpus
from textsmm.errors import InputError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
FRAME = pd.DataFrame({"id": [1, 2, 3], "label": list("aba"), "text": ['red, "blue"', "blue é", "red\nsky"]})
PIECES = [b'"', b"\n", b"\r", b",", b"\t", b"\0", b"\xff", b"-", b"9" * 12, b"[", b"{", b":", b" ", b"", b"e"]


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


SAMPLES = {
    "a.csv": lambda: saved(FRAME.to_csv),
    "a.csv.gz": lambda: gzip.compress(saved(FRAME.to_csv), mtime=0),
    "a.txt": lambda: b"x\tred blue sky\ny\tblue sky red\nx\tsky\n",
    "a.jsonl": lambda: FRAME.to_json(orient="records", lines=True).encode(),
    "a.json": lambda: FRAME.to_json(orient="records", indent=1).encode(),
    "a.parquet": lambda: saved(FRAME.to_parquet),
    "a.xlsx": lambda: saved(FRAME.to_excel),
    "a.mm": lambda: b"%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 2\n2 3 1\n",
    "a.uci": lambda: b"2\n3\n2\n1 1 2\n2 3 1\n",
    "a.ldac": lambda: b"2 0:2 2:1\n1 1:3\n",
    "a.svm": lambda: b"1 1:2 3:1\n2 2:3\n",
    "a.npz": lambda: saved(lambda file: sparse.save_npz(file, sparse.eye(3, format="csr"), compressed=False)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(write, name):
    sample, chance = SAMPLES[name](), random.Random(0)
    assert len(read_corpus(write(name, sample))) >= 2
    for _ in range(ROUNDS):
        content = bytearray(sample)
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(content) + 1)
            content[start : start + chance.choice([0, 1, 1, 1, 5, 9999])] = chance.choice(PIECES)
        try:
            dataset = prepare(CorpusOptions(source=write(name, bytes(content))))
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert dataset.counts.shape == (len(dataset.ids), len(dataset.vocabulary))


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=3 * ROUNDS,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(st.sampled_from(["01", "NA", "b"]), st.text('ab ,;|\t"\né北')), min_size=1, max_size=6
    ),
    st.sampled_from(",;\t"),
)
def test_a_well_formed_table_is_read_exactly(write, rows, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("label", "text"), *rows])
    path = write("a.csv", buffer.getvalue())
    try:
        corpus = read_corpus(path)
        said = " ".join(corpus.notes)
    except InputError as error:
        said = str(error)
    if "set quoting to true" in said:
        # Only the lines of one text can be mistaken for rows.
        assert any("\n" in text and separator in text for _, text in rows)
        corpus = read_corpus(path, quoting=True)
    assert list(zip(corpus.labels, corpus.texts, strict=True)) == rows
