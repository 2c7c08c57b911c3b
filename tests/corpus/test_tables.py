import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from textsmm.corpus import iter_corpus, read_corpus
from textsmm.errors import InputError

TEXTS = ["The café served crème brûlée, twice", 'He said "no way" and left', "NA", "null", "", "=1+1 is two"]
LABELS = ["01", "02", "01", "NA", "02", "01"]
ROWS = [["label", "text"], *zip(LABELS, TEXTS, strict=True)]


def delimited(rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.csv", content)
    return buffer.getvalue()


RECORDS = [{"label": label, "text": text} for label, text in ROWS[1:]]
SAVED = {
    "plain.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "pipes.csv": delimited(delimiter="|"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.tsv": delimited(delimiter="\t"),
    "commas.txt": delimited(),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "crlf.csv": delimited(lineterminator="\r\n"),
    "cr.csv": delimited(lineterminator="\r"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "western.csv": delimited().encode("cp1252"),
    "UPPER.CSV": delimited([[" LABEL ", "Text"], *ROWS[1:]]),
    "titled.csv": "Reviews\nExported on Monday,\n\n" + delimited(),
    "titled-like-a-column.csv": "Review\n" + delimited(),
    "gaps.csv": delimited([*ROWS[:3], [], ["", ""], ROWS[0], *ROWS[3:], []]),
    "other-names.csv": delimited([["v1", "v2"], *ROWS[1:]]),
    "headless.tsv": delimited(ROWS[1:], delimiter="\t"),
    "swapped.tsv": delimited([row[::-1] for row in ROWS[1:]], delimiter="\t"),
    "a.csv.gz": gzip.compress(delimited().encode(), mtime=0),
    "a.csv.bz2": bz2.compress(delimited().encode()),
    "a.csv.xz": lzma.compress(delimited().encode()),
    "a.csv.zip": zipped(delimited()),
    "a.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "records.txt": "\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"data": RECORDS}, indent=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_documents(write, name):
    corpus = read_corpus(write(name, SAVED[name]))
    assert (corpus.texts, corpus.labels, corpus.ids) == (TEXTS, LABELS, list("123456"))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_binary_tables(tmp_path, name):
    frame, path = pd.DataFrame(RECORDS), tmp_path / name
    (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(path, index=False)
    corpus = read_corpus(path)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_sheets_are_not_guessed_and_labels_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [["My title"], [], ["text", "label"], ["some words here", 1]]:
        sheet.append(row)
    sheet["B4"].number_format = "00"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="'Sheet', 'Data'"):
        read_corpus(tmp_path / "a.xlsx")
    assert read_corpus(tmp_path / "a.xlsx", sheet="Data").labels == ["01"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Сегодня утром в городе прошёл сильный дождь и дороги были закрыты"),
        ("gb18030", "中国人民银行今天宣布下调存款准备金率，市场反应积极，股市上涨"),
        ("cp932", "今日は天気がとても良いので、公園へ散歩に行きました"),
        ("koi8-r", "Сегодня утром в городе прошёл сильный дождь и дороги были закрыты"),
        ("cp1254", "Bugün hava çok güzel değil, ışıklar söndü"),
        ("cp1252", "Le café était très bon"),
        ("utf-16-le", "Plain words without a byte-order mark"),
    ],
)
def test_encodings_are_recognised_and_named(write, encoding, text):
    corpus = read_corpus(write("a.txt", f"{text}\n{text}\n".encode(encoding)))
    assert corpus.texts == [text, text]
    assert any("set encoding" in note for note in corpus.notes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_longer_than_the_encoding_sample(write, encoding):
    line = "plain words, été 北京 " * 50
    assert set(read_corpus(write("a.txt", (f"{line}\n" * 1100).encode(encoding))).texts) == {line}


def test_ascii_with_control_characters_or_late_accents_is_utf8(write):
    assert read_corpus(write("a.txt", "a \x1b[2J b")).texts == ["a \x1b[2J b"]
    assert read_corpus(write("a.txt", "plain words\n" * 100_000 + "café\n")).texts[-1] == "café"


@pytest.mark.parametrize(
    ("header", "texts", "labels"),
    [
        (
            "本文,カテゴリー",
            ["チームが試合に勝ちました", "株価が上昇した", "野球の試合を見た"],
            ["スポーツ", "経済"],
        ),
        ("पाठ,श्रेणी", ["टीम ने मैच जीता", "शेयर बाजार में तेजी", "क्रिकेट मैच आज है"], ["खेल", "वित्त"]),
        ("ข้อความ,หมวดหมู่", ["ทีมชนะการแข่งขันฟุตบอล", "ราคาหุ้นเพิ่มขึ้นวันนี้", "ฟุตบอลสนุกมากวันนี้"], ["กีฬา", "การเงิน"]),
    ],
)
def test_a_header_in_another_script_is_not_a_document(write, header, texts, labels):
    labels = [*labels, labels[0]]
    rows = delimited(zip(texts, labels, strict=True))
    for content in (f"{header}\n{rows}", rows):
        corpus = read_corpus(write("a.csv", content))
        assert (corpus.texts, corpus.labels) == (texts, labels)
    assert len(read_corpus(write("a.csv", f"{texts[0]}{texts[1]},once\n{rows}"))) == 4


def test_a_late_foreign_byte_is_read_in_its_code_page(write):
    path = write("a.txt", b"plain words\n" * 100_000 + b"caf\xe9\n")
    assert read_corpus(path).texts == ["plain words"] * 100_000 + ["café"]
    with pytest.raises(InputError, match="line 100001"):
        read_corpus(path, encoding="utf-8")


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize("stray", ['"never closed at all', '"Quoted" and then more', 'a 5" disk drive'])
def test_a_stray_quote_swallows_nothing(write, name, separator, stray):
    texts = ["first of the texts", stray, "third of the texts", 'with "inner" quotes', "the last one"]
    lines = ["label,text", *(f"{label},{text}" for label, text in zip("ababa", texts, strict=True))]
    assert read_corpus(write(name, "\n".join(lines).replace(",", separator))).texts == texts


def test_two_stray_quotes_that_pair_up(write):
    content = 'label,text\na,"opens here\nb,in between\na,closes here"\nb,the end\n'
    assert len(read_corpus(write("a.tsv", content.replace(",", "\t")))) == 4
    path = write("a.csv", content)
    with pytest.raises(InputError, match="line 2 runs to line 4"):
        read_corpus(path)
    assert [len(read_corpus(path, quoting=quoting)) for quoting in (True, False)] == [2, 4]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_long_and_multiline_fields(write, separator):
    texts = ["word " * 100_000, "Dear all,\n\nsee below, please\nThanks, Ann", "a\x0cb\u2028c\x00"]
    rows = [["text", "label"], *zip(texts, "aba", strict=True)]
    assert read_corpus(write("a.csv", delimited(rows, delimiter=separator))).texts == texts


def test_lines_that_end_in_a_comma_are_not_rows(write):
    texts = ["Dear all,\nthe first line,\nthe second line,\nthe end", "Hello,\nthe end"] * 5
    rows = [["id", "text", "label"], *zip(range(10), texts, "ab" * 5, strict=True)]
    assert read_corpus(write("a.csv", delimited(rows))).texts == texts


def test_text_that_spills_is_joined(write):
    corpus = read_corpus(write("a.csv", "label,text,,\na,one, two, three\nb,four five,,\n"))
    assert corpus.texts == ["one, two, three", "four five"]


@pytest.mark.parametrize(("name", "top"), [("a.txt", ""), ("a.csv", "text\n")])
def test_blank_lines_between_documents_keep_their_rows(write, name, top):
    texts = ["Well, this is one", "", "So, another one, too", "word"]
    assert read_corpus(write(name, top + "\n".join(texts) + "\n")).texts == texts


def test_columns_are_chosen_and_reported(write):
    path = write("a.csv", "Doc ID,title,Body,Category,split\nx,T one,B one,p,Train\ny,T two,B two,,dev\n")
    corpus = read_corpus(path)
    assert (corpus.ids, corpus.labels, corpus.split) == (["x", "y"], ["p", None], ["train", "validation"])
    assert "text from 'Body'" in corpus.notes[-1]
    assert "not used: 'title'" in corpus.notes[-1]
    chosen = read_corpus(path, text_column=["title", 3], label_column="none")
    assert (chosen.texts[0], chosen.labels) == ("T one\nB one", [None, None])


def test_columns_typed_with_a_comma_are_told_how_to_name_several(write):
    with pytest.raises(InputError, match="repeat the flag or give a list"):
        read_corpus(write("a.csv", "title,body\nOne,The first text\n"), text_column="title,body")


def test_names_with_their_addresses_are_not_the_text(write):
    rows = [(f"The Help Desk {n} <desk{n}@lists.example.org>", f"printer {n} is stuck") for n in range(30)]
    path = write("a.csv", "From,Description\n" + "\n".join(map(",".join, rows)))
    assert read_corpus(path).texts == [text for _, text in rows]


def test_a_cell_may_read_like_its_header(write):
    corpus = read_corpus(write("a.csv", "label,text\nlabel,hello there\nb,text\n"))
    assert (corpus.labels, corpus.texts) == (["label", "b"], ["hello there", "text"])


def test_json_values(write):
    lines = ['{"text": null, "label": 1.0}', '{"text": "half \\ud83d", "label": NaN}', '{"label": true}']
    corpus = read_corpus(write("a.jsonl", "\n".join(lines)))
    assert (corpus.texts, corpus.labels) == (["", "half \ufffd", ""], ["1", None, "True"])


def test_a_label_that_first_appears_late_is_not_lost(write):
    path = write("a.jsonl", '{"text": "one"}\n' * 12_000 + '{"text": "two", "label": "x"}\n')
    with pytest.raises(InputError, match="record 12001"):
        read_corpus(path)
    batches = list(iter_corpus(path, label_column="label"))
    assert ([len(batch) for batch in batches], batches[-1].labels[-1]) == ([10_000, 2001], "x")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "ask,reply\nhow are you,I am fine\nwho is it,it is me\n", {}, "could be 'ask', 'reply'"),
        ("a.csv", "text,topic,sentiment\nsome words,a,b\n", {}, "could be 'topic', 'sentiment'"),
        ("a.csv", "v1,v2\nham,\nham,\nspam,\n", {}, "set text_column"),
        ("a.csv", delimited(), {"text_column": "txet"}, "no column of 'label', 'text'"),
        ("a.csv", "text,label\nfine,a\none, two,b\n", {}, "line 3 has more than 2 cells"),
        ("a.csv", "label,text\na,a broken\nline\n", {}, "line 3 has 1 of 2"),
        ("a.csv", 'label,text\na,"cut in\nthe middle', {}, "line 2 is not closed"),
        ("a.csv", "text,split\nsome words,holdout\n", {}, "'holdout'"),
        ("a.tsv", "My report\t\n" + delimited(ROWS[1:], delimiter="\t"), {}, "looks like a title"),
        ("a.csv", "label,text\n", {}, "no documents"),
        ("a.csv", "", {}, "no documents"),
        ("a.csv", delimited(), {"encoding": "klingon"}, "not a text encoding"),
        ("a.csv", delimited(), {"txt_column": "text"}, "txt_column: .* did you mean text_column"),
        ("a.txt", "just some words\n", {"label_column": "y"}, "no columns"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "line 2"),
        ("a.jsonl", '{"text": ["x", "y"], "label": "a"}\n', {"text_column": "text"}, "record 1 has a list"),
        ("a.csv.gz", SAVED["a.csv.gz"][:-20], {}, "cannot be read"),
        ("a.xlsx", "not a workbook", {}, "not valid xlsx"),
        ("a.parquet", "not parquet", {}, "not valid Parquet"),
        ("a.pdf", "%PDF-1.4", {}, "save it as text"),
        ("a.txt", bytes(range(256)) * 4, {}, "not look like text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_unclear_gets_a_message(write, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, content), **options)


def test_quotes_that_join_the_lines_of_one_column_are_never_silent(write):
    lines = ["text", '"we met at noon', "it rained all day", 'the screen is 24"', "the shop was shut"]
    corpus = read_corpus(write("tidy.csv", "\n".join(lines)))
    assert any("first on line 2" in note for note in corpus.notes)
    typed = write("typed.csv", "\n".join([*lines, "late again, as ever"]))
    with pytest.raises(InputError, match="line 2 joins several lines"):
        read_corpus(typed)
    assert read_corpus(typed, quoting=False).texts == [*lines[1:], "late again, as ever"]
