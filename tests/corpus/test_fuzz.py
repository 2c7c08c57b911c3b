"""Any file gives a result or an `InputError` of one line."""

import bz2
import csv
import gzip
import io
import lzma
import math
import os
import random
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from scipy import sparse

from textsmm.corpus import CorpusOptions, prepare, read_corpus
from textsmm.corpus.judgements import read_judgements
from textsmm.errors import InputError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
FRAME = pd.DataFrame({"id": [1, 2, 3], "label": list("aba"), "text": ['red, "blue"', "blue é", "red\nsky"]})
PIECES = [b'"', b"\n", b"\r", b",", b"\t", b"\0", b"\xff", b"-", b"9" * 12, b"[", b"{", b":", b" ", b"", b"e"]


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(name, content, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def damaged(sample, chance):
    content = bytearray(sample)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        content[start : start + chance.choice([0, 1, 1, 1, 5, 9999])] = chance.choice(PIECES)
    return bytes(content)


SAMPLES = {
    "a.csv.bz2": lambda: bz2.compress(saved(FRAME.to_csv)),
    "a.csv.xz": lambda: lzma.compress(saved(FRAME.to_csv)),
    "a.zip": lambda: zipped("a.csv", saved(FRAME.to_csv)),
    "stored.zip": lambda: zipped("a.parquet", saved(FRAME.to_parquet), zipfile.ZIP_STORED),
    "a.xls": lambda: gzip.decompress(Path(__file__).with_name("tickets.xls.gz").read_bytes()),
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
        try:
            dataset = prepare(CorpusOptions(source=write(name, damaged(sample, chance))))
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert dataset.counts.shape == (len(dataset.ids), len(dataset.vocabulary))


def test_damaged_judgements(write, tmp_path):
    files = {
        "corpus.jsonl": b'{"_id": "d1", "text": "red sky"}\n{"_id": "d2", "text": "blue sea"}\n',
        "queries.jsonl": b'{"_id": "q1", "text": "sky"}\n{"_id": "q2", "text": "sea"}\n',
        "qrels/test.tsv": b"query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t2\nq2\td1\t0\n",
    }
    chance, outcomes = random.Random(0), set()
    for _ in range(3 * ROUNDS):
        victim = chance.choice(list(files)[1:])
        for name, content in files.items():
            write(f"beir/{name}", damaged(content, chance) if name == victim else content)
        try:
            found = read_judgements(CorpusOptions(source=tmp_path / "beir"), ["d1", "d2"], [])
            outcomes.add(
                all(0 < grade < math.inf for query in found["test"] for grade in query.grades.values())
            )
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_panic_in_a_library_is_an_error_of_the_file(write, monkeypatch):
    def panic(*_):
        raise BaseException("range end index 9 out of range")

    monkeypatch.setattr("docx2txt.process", panic)
    with pytest.raises(InputError, match="not valid Word: range end"):
        read_corpus(write("a.docx", zipped("word/document.xml", "")))


def test_damaged_folders(write, tmp_path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"pdf.use14corefonts": True}):
        figure = Figure()
        figure.text(0.1, 0.5, "red sky")
        pdf = saved(lambda file: figure.savefig(file, format="pdf", metadata={"CreationDate": None}))
    files = {
        "txt": "red é sky".encode(),
        "txt.gz": gzip.compress(b"red sky", mtime=0),
        "zip": zipped("a.txt", "red sky"),
        "html": b"<html><p>red <b>sky</b>",
        "eml": b"Subject: =?utf-8?b?cmVk?=\nContent-Type: text/plain; charset=utf-8\n\nsky",
        "docx": zipped("word/document.xml", "<document>red sky</document>"),
        "pdf": pdf,
        **{name[2:]: SAMPLES[name]() for name in ("a.csv", "a.parquet", "a.svm")},
    }
    folders, chance = ["", "", "train/", "test/", "red/", "team=a/", "é b/", ".git/"], random.Random(0)
    outcomes = set()
    for number in range(3 * ROUNDS):
        for suffix in chance.choices(list(files), k=chance.randint(1, 3)):
            name = "".join(chance.choices(folders, k=2)) + chance.choice(["1", "2", "train", "test"])
            write(f"{number}/{name}.{suffix}", chance.choice([files[suffix], damaged(files[suffix], chance)]))
        try:
            outcomes.add(len(read_corpus(tmp_path / str(number))) > 0)
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.txt.gz", lambda block: gzip.compress(block) * 5000),
        ("a.csv.bz2", lambda block: bz2.compress(block) * 5000),
        ("folder/a.txt.xz", lambda block: lzma.compress(block) * 5000),
        ("a.zip", lambda block: zipped("a.txt", block * 70)),
        ("a.xlsx", lambda block: zipped("xl/workbook.xml", block * 70)),
    ],
)
def test_an_archive_that_grows_without_end_is_refused_at_its_start(write, tmp_path, name, pack):
    write(name, pack(b"\n" * 1_000_000))
    with pytest.raises(InputError, match="over 500 times its size"):
        read_corpus(tmp_path / name.partition("/")[0])


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.txt", "one line"), ("a.json", "[\n{\n"), ("a.mm", "%\n"), ("a.pdf", "%PDF\n"), ("b/a.txt", "x\n")],
)
def test_what_cannot_be_held_whole_is_refused_unread(write, tmp_path, monkeypatch, name, start):
    monkeypatch.setattr("textsmm.memory.memory_limit", lambda: 10**8)
    os.truncate(write(name, start), 10**8)
    with pytest.raises(InputError, match=r"needs 0\.4 GB of memory"):
        read_corpus(tmp_path / name.partition("/")[0])


@pytest.mark.parametrize("name", ["a.txt.gz", "a.pdf.gz", "a.parquet.gz", "folder/a.txt.gz"])
def test_a_harmless_start_does_not_let_such_an_archive_through(write, tmp_path, name):
    start = "".join(f"{random.Random(n).random()} sky\n" for n in range(8000)).encode()
    write(name, gzip.compress(start) + gzip.compress(b"a" * 1_000_000) * 5000)
    with pytest.raises(InputError, match="over 500 times its size"):
        read_corpus(tmp_path / name.partition("/")[0])


@pytest.mark.parametrize(
    ("name", "line"), [("a.txt", "red sky\n"), ("a.csv", "red sky,a\n"), ("a.jsonl", '{"text": "red"}\n')]
)
def test_a_download_that_ends_in_zeros_is_refused_near_their_start(write, name, line):
    os.truncate(path := write(name, line * 10_000), 10**12)
    with pytest.raises(InputError, match=r"needs 4,000\.0 GB of memory"):
        read_corpus(path)


def test_a_long_first_line_does_not_make_a_large_file_one_document(write, monkeypatch):
    monkeypatch.setattr("textsmm.memory.memory_limit", lambda: 10**8)
    assert len(read_corpus(write("a.txt", ("sky " * 25_000 + "\n") * 330))) == 330


def test_parquet_that_repeats_a_huge_value_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("textsmm.memory.memory_limit", lambda: 10**9)
    texts = pa.DictionaryArray.from_arrays([0] * 10_000, ["sky " * 50_000])
    parquet.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match=r"needs 1\.6 GB"):
        read_corpus(tmp_path / "a.parquet")


def test_folders_and_links_past_their_limits_are_refused(write, tmp_path):
    write("deep/" + "a/" * 101 + "1.txt", "red sky")
    with pytest.raises(InputError, match="nested over 100 deep"):
        read_corpus(tmp_path / "deep")
    for number in range(40):
        folder = write(f"links/{number}/1.txt", "red sky").parent
        for name in "ab" if number else "":
            (folder / name).symlink_to(f"../{number - 1}")
    with pytest.raises(InputError, match="over 100 times"):
        read_corpus(folder)


def test_pages_and_mail_that_would_take_for_ever_do_not(write):
    with pytest.raises(InputError, match="over 10,000 tags open"):
        read_corpus(write("a.html", "<div>" * 200_000))
    assert (
        read_corpus(write("a.html", "<p>red<br><svg/><div></div>" * 11_000)).texts[0].count("red") == 11_000
    )
    mail = write("a.eml", "Subject: " + "=?utf-8?b?cmVk?= " * 60_000 + "\n\nsky")
    assert read_corpus(mail).texts[0].endswith("\nsky")


def test_a_sheet_past_the_limit_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "far away"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cells"):
        read_corpus(tmp_path / "a.xlsx")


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
